"""The static site's homework, without a browser."""

import base64
import json
from pathlib import Path

import msgspec
import pytest
from msgspec import structs

from mlviz.classroom.answers import read_answers
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import Store
from mlviz.cli.site import homework_summary
from mlviz.knobs import spell
from mlviz.player.wire import encode
from mlviz.site.homework import Request
from mlviz.site.homework_page import respond

LAB = read_assignment()
SAMPLES = Path(__file__).parents[1] / "classroom" / "samples"
STORED_V1 = Path(__file__).parent / "v1-homework.json"


class Browser:
    def __init__(self, assignment=LAB, obstacles=None, stored=""):
        self.assignment, self.obstacles, self.stored = assignment, obstacles or {}, stored

    def send(self, action="", **more):
        text = json.dumps({"stored": self.stored, "action": action, **more})
        published = {"obstacles": self.obstacles, "stamp": str(hash(self.assignment))}
        reply = respond(self.assignment, published, msgspec.json.decode(text, type=Request))
        self.reply, self.stored = json.loads(encode(reply)), reply["stored"]
        self.shown = json.dumps(self.reply["slots"], ensure_ascii=False)
        return self

    def start(self, name="Student 1", seat=7, **more):
        self.send("details", details={"name": name, **more})
        stored = json.loads(self.stored)
        self.stored = json.dumps(
            stored | {"student": stored["student"] | {"seat": seat}, "events": []}
        )
        return self

    def answer(self, exercise, answer):
        typed = {k: v if isinstance(v, list | str) else spell(v) for k, v in answer.items()}
        return self.send("answer", exercise=exercise, answer=typed)

    def open(self, data):
        return self.send("file", file_name="mine.json", file=base64.b64encode(data).decode())

    def file(self):
        return self.send("download").reply["file"]["text"].encode()

    def work(self):
        return read_answers(self.assignment, "mine.json", self.file())


def exercise_of(id, seat=7):
    return LAB.variant(LAB.tasks[id], seat).exercise


@pytest.mark.parametrize("id", LAB.tasks)
def test_the_site_records_what_the_app_would(id):
    browser, store = Browser().start(), Store(None, LAB)
    student, exercise = store.join("Student 1", 7), exercise_of(id)
    wrong = [answer for answer in exercise.wrong_answers.values() if [] not in answer.values()]
    for answer in (*wrong[: LAB.tasks[id].tries == 0], exercise.solution):
        browser.answer(id, answer)
        store.record(student, id, "answer", answer)
    ours, theirs = (work.progress[id] for work in (browser.work(), store.work(student)))
    assert ours.passed and "Right." in browser.send(exercise=id).shown
    assert [structs.replace(event, time=0) for event in ours.answers] == [
        structs.replace(event, time=0) for event in theirs.answers
    ]


def test_what_is_no_answer_costs_no_try_and_a_finished_exercise_takes_no_more():
    browser, exercise = Browser().start(), exercise_of("temperature")
    (name,) = exercise.solution
    for typed in ("", "nan", "1e999", "a half"):
        assert '"warning"' in browser.answer("temperature", {name: typed}).shown
    assert browser.work().progress["temperature"].answers == []
    browser.answer("temperature", {name: "-5"})
    assert "is finished" in browser.answer("temperature", exercise.solution).shown
    assert not browser.work().progress["temperature"].passed


def test_a_line_that_cannot_be_read_hides_the_verdict_on_the_one_before():
    browser = Browser().start()
    (name,) = exercise_of("distance").solution
    assert '"wrong"' in browser.answer("distance", {name: "sum(x - z)"}).shown
    shown = browser.answer("distance", {name: "sum((x - z)^2)"}).shown
    assert '"warning"' in shown and "Not right" not in shown


def test_the_solution_is_not_sent_before_its_time():
    browser = Browser().start()
    for action in ("", "hint", "hint", "hint"):
        assert "Worked solution" not in browser.send(action, exercise="distance").shown
    assert "Hint 2." in browser.shown and "Hint 3." not in browser.shown
    assert "Worked solution" in browser.send("solution", exercise="distance").shown
    assert browser.work().points == 0


def test_work_in_two_places_is_joined_and_another_students_is_refused():
    home = Browser().start().answer("nearest", exercise_of("nearest").solution)
    lab = Browser().open(home.file()).answer("distance", exercise_of("distance").solution)
    home.answer("matrices", exercise_of("matrices").solution)
    assert home.open(lab.file()).open(lab.file()).work().points == 3
    before = home.stored
    assert "is the work of Student 2" in home.open(Browser().start("Student 2").file()).shown
    assert "not whole JSON" in home.open(b"{").shown and home.stored == before
    assert "is empty" in home.open(b"\n").shown and home.stored == before
    assert "is not an answer file" in home.open(b"a,b\n1,2").shown and home.stored == before


def test_a_mark_in_an_answer_file_is_not_believed():
    file = json.loads(Browser().start().answer("distance", {"line": "1"}).file())
    file["events"] = [event | {"correct": True} for event in file["events"]]
    assert "0 of 12 points" in Browser().open(json.dumps(file).encode()).shown


def test_an_identifier_is_asked_for_and_can_be_corrected():
    browser = Browser(structs.replace(LAB, ask_for="id"))
    assert "Your student ID is needed" in browser.send("details", details={"name": "A"}).shown
    assert browser.stored == ""
    first = browser.start("<b>A</b>", identifier="0041").work().student
    second = browser.send("details", details={"identifier": " 0042 "}).work().student
    assert (second.id, second.name, second.identifier) == (first.id, "<b>A</b>", "0042")


def test_answers_to_an_exercise_that_needs_the_app_are_kept():
    data = Browser().start().answer("nearest", exercise_of("nearest").solution).file()
    browser = Browser(obstacles={"nearest": "It is too large."}).open(data)
    assert "0 of 11 points here" in browser.shown
    assert "Exercises that give no points: 2" in browser.shown
    assert "It is too large." in browser.send(exercise="nearest").shown
    assert browser.work().points == 1


def test_an_answer_file_of_version_1_opens_with_its_marks():
    assignment = read_assignment(SAMPLES / "v1-assignment.toml")
    data = (SAMPLES / "v1-answers.json").read_bytes()
    assignment = assignment if json.loads(data)["assignment"] == assignment.id else LAB
    expected = read_answers(assignment, "sample", data).points
    assert expected > 0 and Browser(assignment).open(data).work().points == expected


def test_stored_work_of_version_1_opens():
    browser = Browser(stored=STORED_V1.read_text("utf-8")).send()
    assert "1 of 12 points" in browser.shown and browser.work().points == 1


@pytest.mark.parametrize("stored", ["{", "[]", '{"version": 1}', '{"version": 2}'])
def test_stored_work_that_cannot_be_read_is_left_as_it_is(stored):
    browser = Browser(stored=stored).send("details", details={"name": "A"})
    assert browser.stored == stored and "It has not been changed" in browser.shown


NUMBER = """version = 1
kind = "number"
title = "A number"
question = "What is <<a>>?"
answer = "{answer}"
tolerance = 0.1
worked = "It is <<a>>."
{more}
[vary]
a = [3]
[[runs]]
name = "run"
link = "data=iris&method=euclidean"
{tables}"""


def own(folder, answer="a", more="", tables=""):
    (folder / "exercises").mkdir(exist_ok=True)
    text = NUMBER.format(answer=answer, more=more, tables=tables)
    (folder / "exercises" / "n.toml").write_text(text)
    (folder / "a.toml").write_text('version=1\nid="a"\n[[exercises]]\nid="n"\nattempts=2')
    return read_assignment(folder / "a.toml")


def give(browser, number):
    (field,) = browser.assignment.variant(browser.assignment.tasks["n"], 7).fields
    return browser.answer("n", {field.name: number})


def test_a_corrected_answer_gives_back_the_remaining_try(tmp_path):
    browser = give(Browser(own(tmp_path, "a + 1")).start(), 4)
    assert "1 of 1 points" in browser.shown
    browser.assignment = own(tmp_path)
    assert "0 of 1 points" in browser.send().shown
    assert give(browser, 3).work().points == 1


def test_a_student_is_told_of_new_numbers_and_can_answer_them(tmp_path):
    browser = give(give(Browser(own(tmp_path)).start(), 1), 3)
    earlier, path = browser.file(), tmp_path / "exercises/n.toml"
    path.write_text(path.read_text().replace("a = [3]", "a = [5]"))
    browser.assignment = read_assignment(tmp_path / "a.toml")
    assert "changed the numbers of 'A number'" in browser.send().shown
    assert browser.work().unsettled == ["n"]
    assert "changed the numbers" not in give(give(browser, 3), 5).open(earlier).shown
    assert (browser.work().points, browser.work().unsettled) == (1, [])


def test_a_decimal_comma_is_read_and_a_doubtful_number_costs_no_try(tmp_path):
    browser = Browser(own(tmp_path, "-12.5")).start()
    for typed in ("1,250", "12.5%", "12.5 cm"):
        assert "This cost no try" in give(browser, typed).shown
    (event,) = give(browser, "− 12,5").work().progress["n"].answers
    assert event.correct and event.answer == {"number": -12.5}


def test_the_teacher_and_the_student_learn_what_to_do_about_an_exercise_that_needs_the_app():
    obstacles = {"stopping": "It rounds."}
    assert "only 11 of the 12 points. Remove stopping" in homework_summary(LAB, obstacles)
    assert "Ask your teacher" in Browser(LAB, obstacles).start().send(exercise="stopping").shown
    tasks = (structs.replace(t, points=t.points * (t.id != "stopping")) for t in LAB.exercises)
    free = structs.replace(LAB, exercises=tuple(tasks))
    assert "Remove" not in homework_summary(free, obstacles)
    assert "can skip it" in Browser(free, obstacles).start().send(exercise="stopping").shown


def test_ones_own_earlier_file_adds_no_try_after_an_edit(tmp_path):
    browser = give(Browser(own(tmp_path)).start(), -3)
    earlier = browser.file()
    sign = '[[mistakes]]\nid = "sign"\nname = "Sign"\nadvice = "Turn it."\nanswer = "-a"'
    browser.assignment = own(tmp_path, tables=sign)
    assert give(browser, 3).open(earlier).work().points == 1


def test_work_on_two_draws_of_one_exercise_stays_a_readable_file():
    browser = Browser().start().answer("distance", exercise_of("distance").solution)
    file = json.loads(browser.file())
    file["events"] = [e | {"draw": e["draw"] + 1, "time": e["time"] + 9} for e in file["events"]]
    assert "in two places" in browser.open(json.dumps(file).encode()).shown
    assert browser.work().points == 1


def test_a_chart_that_fails_does_not_cost_the_answer(tmp_path):
    bars = '[[charts]]\nshows = "bars"\nafter = true\nbars = [{label = "x", value = "1/(a-3)"}]'
    browser = Browser(own(tmp_path)).start().send(exercise="n")
    browser.assignment = own(tmp_path, tables=bars)  # with it, no variant would have been dealt
    browser.answer("n", {"number": 3})
    assert "Right." in browser.shown and browser.work().points == 1


def test_a_student_sees_how_many_tries_are_left(tmp_path):
    browser = Browser(own(tmp_path)).start()
    assert "· 2 tries" in browser.shown
    assert "· 1 of 2 tries left" in give(browser, 99).shown
