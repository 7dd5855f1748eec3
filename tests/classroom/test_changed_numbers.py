"""A teacher edits what an exercise's numbers come from, after students have answered."""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from mlviz.classroom.answers import read_answers
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.course_bundle import ASSIGNMENT_FILE, course_files
from mlviz.classroom.course_data import read_data
from mlviz.classroom.exercises.from_toml.basis import _contents
from mlviz.classroom.gradebooks.filling import Choices, fill, read_roster
from mlviz.classroom.gradebooks.grading import Grading
from mlviz.classroom.homework import entries_of
from mlviz.classroom.store import Store
from mlviz.cli import main
from mlviz.pages.exercise_words import last_verdict
from tests.classroom.gradebooks import importers
from tests.classroom.gradebooks.course import sample
from tests.classroom.test_toml_exercises import BEANS, CHOICE, NUMBER, dealt, handed_in

DATA = "data/beans.csv"


@pytest.fixture(scope="module")
def file():
    return json.dumps(json.loads(handed_in(BEANS)) | {"name": "Student Abc"}).encode()


def drop_a_line(mine):
    before = (mine / DATA).read_bytes()
    (mine / DATA).write_bytes(b"".join(before.splitlines(keepends=True)[:-1]))
    return before


def unsettled(course, file):
    return read_answers(read_assignment(course), "a.json", file).unsettled


def test_no_mark_is_written_until_the_data_are_as_they_were(mine, file, tmp_path, capsys):
    (tmp_path / "a.json").write_bytes(file)
    (tmp_path / "r.csv").write_bytes(sample("canvas.csv"))
    grade = ["grade", str(tmp_path / "a.json"), "--assignment", str(mine / "beans.toml")]
    into = ["--roster", str(tmp_path / "r.csv"), "--column", "Homework 2"]

    def mark():
        assert main([*grade, *into, "--out", str(tmp_path / "out.csv")]) == 0
        return importers.canvas((tmp_path / "out.csv").read_bytes())[0][902][101]

    before = drop_a_line(mine)
    assert mark() is None
    err = capsys.readouterr().err
    assert "Changed: The data, a link or a variable of 'beans-number'" in err
    assert "Withheld: 'Ábc, Student'" in err and "Marked 0 of" in err
    assert main(grade) == 0 and '"Student Abc",1,"","","","",' in capsys.readouterr().out
    (mine / DATA).write_bytes(before)
    assert mark() == 20


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        (NUMBER, "method=lmnn", "method=nca", ["beans-number"]),
        (NUMBER, "[1, 3, 5]", "[2, 4, 6]", ["beans-number"]),
        (CHOICE, "[10, 20, 30]", "[11, 21, 31]", ["beans-choice"]),
        (NUMBER, "data=beans&method=lmnn&k=<<k>>&x=0", "method=lmnn&k=<<k>>&data=beans&x=2", []),
        (NUMBER, "[[runs]]", '[[runs]]\nname="b"\nlink="data=iris&method=nca"\n[[runs]]', []),
        (NUMBER, "[vary]", "[vary]\nanother = [1, 2]", []),
        (NUMBER, "tolerance = 1 ", "tolerance = 2 ", []),
        (DATA, "variety\n", "variety\r\n", []),
    ],
)
def test_only_an_edit_of_the_numbers_unsettles_a_mark(mine, edit, file, name, old, new, expected):
    edit(name, old, new)
    assert unsettled(mine, file) == expected


def test_the_sites_parsed_copy_has_the_same_fingerprint(mine, file, tmp_path):
    for name, data in course_files(mine, None).items():
        (path := tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    assert all(event["basis"] for event in json.loads(file)["events"])
    assert unsettled(tmp_path / "site" / ASSIGNMENT_FILE, file) == []


def test_the_fingerprint_ignores_how_a_machine_holds_the_rows(mine):
    def of(X):
        return _contents(replace(read_data(mine)["beans"].dataset, X=X))

    X = np.array([[0.1, np.nan], [0.0, 3.0]])
    assert of(X) == of(np.array([[np.nextafter(0.1, 1), -np.nan], [-0.0, 3]], order="F")) != of(X.T)
    stored = ([1.0, 2.0], [0, 1]), ([2.0, 1.0], [1, 0]), ([2.0, 1.0], [0, 1])
    first, same, other = (of(sparse.csr_array((*each, [0, 2]))) for each in stored)
    assert first == same != other


def test_built_in_exercises_write_no_fingerprint():
    with closing(Store(None, read_assignment())) as store:
        student = store.join("Student 1", 2)
        for id in ("nearest", "stopping"):
            store.record(student, id, "opened")
        assert [event.basis for event in store.work(student).events] == ["", ""]


def test_in_a_class_an_override_or_the_earlier_data_settle_it(mine, file):
    def mark(store):
        roster, grading = read_roster("r.csv", sample("canvas.csv")), Grading(entries_of(store))
        filled = fill(roster, store.assignment, grading, Choices("Homework 2"), {})
        return importers.canvas(filled.data)[0][902][101]

    drop_a_line(mine)
    with closing(Store(None, edited := read_assignment(mine))) as store:
        student = store.take_in(read_answers(edited, "a.json", file))
        assert mark(store) is None
        for points, expected in ((0.5, 10), (None, None)):
            for id in edited.tasks:
                store.override(student, id, points)
            assert mark(store) == expected
        store.take_in(read_answers(BEANS, "a.json", file))
        assert mark(store) == 20 and len(store.work(student).events) == 3


def test_a_mark_given_in_class_stays_and_is_shown_as_it_was(mine, edit):
    with closing(Store(None, BEANS)) as store:
        student = store.join("Student 1")
        store.record(student, "beans-number", "answer", dealt("beans-number").solution)
        edit(NUMBER, "method=lmnn", "method=euclidean")
        store.assignment = edited = read_assignment(mine)
        progress = store.work(student).progress["beans-number"]
    verdict = last_verdict(edited.variant(progress.task, 1, progress.draw), progress)
    assert progress.points == 1 and verdict.correct and "has changed" in verdict.words


def test_two_variants_that_both_stand_damage_no_file(file):
    content = json.loads(file)
    answer = content["events"][1]
    other = BEANS.variant(BEANS.tasks["beans-number"], 1, answer["draw"] + 1)
    opened = {"kind": "opened", "time": 1, "draw": other.draw, "basis": other.exercise.basis}
    content["events"].insert(0, answer | opened)
    assert read_answers(BEANS, "a.json", json.dumps(content).encode()).points == 3
