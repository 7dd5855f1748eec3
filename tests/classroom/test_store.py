import sqlite3
import time
from contextlib import closing

import pytest
from msgspec import structs

from mlviz.classroom.answers import read_answers, write_answers
from mlviz.classroom.assignment import Task, read_assignment
from mlviz.classroom.progress import Event, Progress
from mlviz.classroom.reports import debrief, gradebook
from mlviz.classroom.store import Store
from mlviz.errors import InputError

LAB = read_assignment()
RIGHT, ROOT = {"line": "sum((L @ (x - z))**2)"}, {"line": "norm(L @ (x - z))"}


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "class.sqlite", LAB)) as store:
        yield store


def test_two_of_one_name_stay_apart_and_survive_a_restart(store):
    first, second = store.join("Ana"), store.join(" Ana\u202e ")
    store.record(first, "distance", "answer", RIGHT)
    store.override(second, "ship", 0.5)
    with closing(Store(store.path, LAB)) as again:
        assert [(w.student.label, w.points) for w in again.everyone()] == [
            ("Ana (no. 1)", 1),
            ("Ana (no. 2)", 0.5),
        ]
        assert again.find(first.code.lower().replace("-", " ")) == first
        assert again.is_teacher(store.teacher_key)
    for guess in ("", "%", "' OR 1=1 --", first.code[:-1], first.id, "é"):
        assert store.find(guess) is None and not store.is_teacher(guess)
    store.override(second, "ship", None)
    assert store.work(second).points == 0


def test_a_prediction_locks_and_tuning_does_not(store):
    student = store.join("A")
    nearest = LAB.variant(LAB.tasks["nearest"], 1).exercise
    with pytest.raises(InputError, match="needs an answer"):
        store.record(student, "nearest", "answer", nearest.defaults)
    store.record(student, "nearest", "answer", nearest.wrong_answers["inverse"])
    with pytest.raises(InputError, match="finished"):
        store.record(student, "nearest", "answer", nearest.solution)
    for answer in (ROOT, ROOT, RIGHT):
        store.record(student, "distance", "answer", answer)
    progress = store.work(student).progress
    assert (progress["nearest"].points, progress["distance"].points) == (0, 1)


def test_marking_no_impostor_costs_no_try(store):
    student = store.join("A")
    with pytest.raises(InputError, match="needs an answer"):
        store.record(student, "impostors", "answer", {"points": []})
    assert store.work(student).events == []


@pytest.mark.parametrize("points", [2, -0.5, float("nan")])
def test_an_override_out_of_range_saves_nothing(store, points):
    store.override(student := store.join("A"), "ship", 0.5)
    with pytest.raises(InputError, match="from 0 to 1"):
        store.override(student, "ship", points)
    assert store.work(student).points == 0.5


def test_hints_are_free_but_the_solution_is_not(store):
    helped, shown = store.join("A"), store.join("B")
    for kind in ("hint", "hint", "hint"):
        store.record(helped, "distance", kind)
    store.record(helped, "distance", "answer", RIGHT)
    store.record(shown, "distance", "solution")
    with pytest.raises(InputError, match="finished"):
        store.record(shown, "distance", "answer", RIGHT)
    header, *lines = gradebook(LAB, store.everyone())
    columns = [header.index(name) for name in ("total", "hints", "solutions")]
    assert [[line[at] for at in columns] for line in lines] == [[1, 2, 0], [0, 0, 1]]


def test_the_debrief_counts_students_and_finds_the_stuck(store):
    trying, slow, done = (store.join(name) for name in "ABC")
    for student, answers in ((trying, [ROOT] * 3), (done, [ROOT, RIGHT])):
        for answer in answers:
            store.record(student, "distance", "answer", answer)
    store.record(slow, "distance", "opened")
    now, later = (list(debrief(LAB, store.everyone(), time.time() + s))[1] for s in (0, 13 * 60))
    assert now[1:] == (2, 1, 1, [("No square", 2)]) and later.stuck == 2


def test_new_terms_apply_to_earlier_work(store):
    student = store.join("A")
    for answer in (ROOT, RIGHT):
        store.record(student, "distance", "answer", answer)
    for task, points in (
        (Task("distance", 3), 3),
        (Task("distance", attempts=1), 0),
        (Task("ship"), 0),
    ):
        with closing(Store(store.path, structs.replace(LAB, exercises=(task,)))) as other:
            assert other.work(student).points == points


def test_another_file_is_refused_and_left_as_it_was(store, tmp_path):
    (text := tmp_path / "notes.txt").write_text(
        "Not a database, but long enough to be read as one."
    )
    with closing(sqlite3.connect(foreign := tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE things (name)")
    (later := tmp_path / "later.sqlite").write_bytes(store.path.read_bytes())
    with closing(sqlite3.connect(later)) as db:
        db.execute("PRAGMA user_version = 99")
    for path, assignment, cause in (
        (text, LAB, "not a database"),
        (foreign, LAB, "not the database of an mlviz class"),
        (later, LAB, "later mlviz"),
        (store.path, structs.replace(LAB, id="other"), "--database"),
    ):
        before = path.read_bytes()
        with pytest.raises(InputError, match=cause):
            Store(path, assignment)
        assert path.read_bytes() == before


@pytest.mark.parametrize("before", [None, ("angle",)])
def test_locking_or_unlocking_a_control_leaves_earlier_answers_as_they_were(tmp_path, before):
    first, second = (
        structs.replace(LAB, exercises=(Task("ellipse", controls=controls),))
        for controls in (before, None if before else ("angle",))
    )
    with closing(Store(tmp_path / "c.sqlite", first)) as store:
        student, exercise = store.join("A"), first.variant(first.exercises[0], 1).exercise
        store.record(student, "ellipse", "answer", exercise.wrong_answers["round"])
    with closing(Store(store.path, second)) as store:
        work = store.work(student)
    graded = read_answers(second, "a.json", write_answers(second, work))
    assert work.points == graded.points == bool(before)


@pytest.mark.parametrize(
    ("ask_for", "typed", "kept"),
    [
        ("name", "anything", ""),
        ("id", " 00\u200b17 ", "0017"),
        ("id", "\uff10\uff11\uff17", "017"),
        ("id", " - ", None),
        ("id", "1" * 255, None),
        ("email", "<S17@example.edu>", "S17@example.edu"),
        ("email", "s17@example", None),
        ("email", "s17@example.edu, s18@example.edu", None),
    ],
)
def test_joining_takes_what_the_assignment_asks_for(ask_for, typed, kept):
    store = Store(None, structs.replace(LAB, ask_for=ask_for))
    if kept is None:
        with pytest.raises(InputError):
            store.join("A", identifier=typed)
        assert store.everyone() == []
    else:
        assert store.find(store.join("A", identifier=typed).code).identifier == kept


def test_a_corrected_id_keeps_the_work_and_travels_in_the_answer_file():
    asking = structs.replace(LAB, ask_for="id")
    here, there = (Store(None, asking, practice=True) for _ in range(2))
    here.record(student := here.join("A", identifier="0071"), "distance", "answer", RIGHT)
    for identifier in ("0071", "0017"):
        here.correct(student, "A", identifier)
        there.take_in(read_answers(asking, "a", write_answers(asking, here.work(student))))
        assert [(w.student.identifier, w.points) for w in there.everyone()] == [(identifier, 1)]
    with pytest.raises(InputError, match="is needed"):
        here.correct(student, "A", "")
    assert here.find(student.code).identifier == "0017"


def test_an_outdated_solution_leaves_an_outdated_answer_unsettled():
    progress = Progress(task := read_assignment().exercises[0])
    progress.add(Event(task.id, 0, "answer", 1, outdated=True))
    progress.add(Event(task.id, 0, "solution", 2, outdated=True))
    assert progress.unsettled
