"""`mlviz class` and `mlviz grade`, and the files that earlier releases wrote."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from mlviz.classroom.answers import read_answers
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.exercises import EXERCISES
from mlviz.classroom.lessons import read_lesson
from mlviz.classroom.store import Store
from mlviz.cli import main
from mlviz.errors import InputError
from mlviz.paths import PACKAGE
from tests.support.app_driver import MLVIZ, free_port, wait_for
from tests.support.wire_client import Tab

SAMPLES = Path(__file__).parent / "samples"
ANSWERS = (SAMPLES / "v1-answers.json").read_bytes()
LAB = read_assignment()


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


def assignment(folder, body):
    (path := folder / "hw.toml").write_text(f'version = 1\nid = "hw"\n[[exercises]]\n{body}')
    return path


def test_files_of_version_1_open_whole(tmp_path):
    """The answers hold every exercise's solution, so this also pins the variants."""
    work = read_answers(LAB, "a.json", ANSWERS)
    assert (work.points, work.progress["distance"].hints, work.student.seat) == (12, 1, 1)
    assert read_lesson(SAMPLES / "v1-lesson.toml").link("random").pinned
    assert read_assignment(SAMPLES / "v1-assignment.toml").tasks["ellipse"].locked == ("stretch",)
    with closing(Store(Path(shutil.copy(SAMPLES / "v1-class.sqlite", tmp_path)), LAB)) as store:
        first, second = store.everyone()
        assert (first.events, first.points, second.points) == (work.events, 12, 0.5)
        assert store.take_in(work) == first.student and store.everyone()[0].events == work.events


def test_grading_believes_only_raw_answers_and_lists_what_it_left_out(run, tmp_path):
    def save(file, **changes):
        (tmp_path / file).write_text(json.dumps(json.loads(ANSWERS) | changes), "utf-8")

    events = json.loads(ANSWERS)["events"]
    boast = [e | {"answer": {"line": "1"}, "correct": True} for e in events if "line" in str(e)]
    save("a.json", events=events[:2] + events[8:])
    save("earlier.json", events=events[:9])
    save("copied.json", name="Another", events=[])
    save("boast.json", student="0" * 16, name="=SUM(A1)", events=boast, score=12)
    save("later.json", version=2)
    save("other.json", assignment="hw")
    (tmp_path / "cut.json").write_bytes(ANSWERS[:300])
    status, out, err = run("grade", tmp_path, tmp_path / "absent.json")
    rows = list(csv.DictReader(io.StringIO(out.lstrip("\ufeff"))))
    assert status == 0 and [float(row["total"]) for row in rows] == [12, 0]
    assert rows[1]["name"] == "'=SUM(A1)" and "Graded 2 students from 8 files" in err
    listed = {name: kind for kind, name in re.findall(r"(?m)^(\w+): .*?(\w+)\.json", err)}
    damaged = dict.fromkeys(["absent", "cut", "later", "other"], "Damaged")
    assert listed == damaged | dict.fromkeys(["earlier", "copied"], "Duplicate")
    assert run("grade", tmp_path / "cut.json")[0] == 2
    assert "overwrite" in run("grade", tmp_path, "--out", tmp_path / "a.json")[2]


@given(st.integers(0, len(ANSWERS)), st.binary(max_size=3) | st.sampled_from([b"NaN", b"\\ud800"]))
def test_damage_gives_at_worst_a_message_that_names_the_file(at, other):
    try:
        assert read_answers(LAB, "a.json", ANSWERS[:at] + other + ANSWERS[at + 1 :]).points <= 12
    except InputError as error:
        assert "a.json" in str(error)


def test_the_check_passes_a_copy_of_the_lab(run, tmp_path):
    assert run("class", "copy", tmp_path)[0] == 0 and run("class", "copy", tmp_path)[0] == 2
    status, out, _ = run("class", "check", tmp_path / "lab.toml", "--students", 3)
    assert status == 0 and out.count("3 of 3 fair") == 14 + 3
    for lesson in (tmp_path / "lessons").rglob("*.toml"):  # the built-in ones have their own tests
        if "beans" not in lesson.name:
            lesson.unlink()
    (tmp_path / "lab.toml").write_text('version = 1\nid = "a"\n[[exercises]]\nid = "beans-tune"')
    status, out, _ = run("class", "check", tmp_path, "--students", 2)
    assert status == 0 and "22-beans.toml: 0 faults" in out and "the column 'variety'" in out


@pytest.mark.parametrize(
    ("member", "value", "fault"),
    [
        ("flaw", lambda _: "a near tie", "a near tie"),
        ("defaults", property(lambda exercise: exercise.solution), "the defaults pass"),
        ("solution", {"points": 1, "steadier": "random pairs"}, "its solution does not pass"),
    ],
)
def test_the_check_fails_on_an_unfair_exercise(capsys, tmp_path, monkeypatch, member, value, fault):
    monkeypatch.setattr(EXERCISES["budget"], member, value)
    monkeypatch.setattr(EXERCISES["budget"], "max_draws", 2)
    with pytest.raises(SystemExit, match="2 faults"):
        main(["class", "check", str(assignment(tmp_path, 'id = "budget"')), "--students", "2"])
    assert f"seat 2: {fault}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('id = "nearst"', "no. 1.id: It must be one of nearest"),
        ('id = "ship"\n[[exercises]]\nid = "ship"', "no. 2.id: 'ship' is set twice"),
        ('id = "ship"\npoints = -1', "no. 1.points"),
        ('id = "ship"\ntries = 2', "unknown field `tries`"),
        ('id = "ship"\ncontrols = ["run"]', "no controls"),
        ('id = "ellipse"\ncontrols = []', "at least one of angle, stretch"),
    ],
)
def test_a_mistake_in_an_assignment_names_its_field(run, tmp_path, body, message):
    status, _, err = run("class", "serve", assignment(tmp_path, body))
    assert status == 2 and "hw.toml, field exercises" in err and message in err


def test_a_broken_lesson_gives_its_error_before_any_database_or_link(run, tmp_path, monkeypatch):
    (tmp_path / "broken.toml").write_text("version = 1\ntitle =")
    monkeypatch.chdir(tmp_path)
    status, out, err = run("class", "serve", "--lessons", tmp_path)
    assert (status, out) == (2, "") and err.startswith("mlviz: broken.toml")
    assert [path.name for path in tmp_path.iterdir()] == ["broken.toml"]


def test_a_killed_server_loses_no_acknowledged_answer(tmp_path):
    path, port = assignment(tmp_path, 'id = "distance"'), free_port()
    address, acknowledged = f"http://127.0.0.1:{port}", {}
    joined = threading.Barrier(30, timeout=300)

    def submit(number):
        with Tab(address) as student:
            student.open("exercises").click("Join", {"Your name": "Sam"})
            lines = acknowledged[re.search(r"Your code: `(.*)`", student.words)[1]] = []
            joined.wait()
            with suppress(ConnectionClosed, requests.RequestException):
                while True:
                    student.click("Check", {"d² =": (line := f"{number} + {len(lines)}")})
                    assert f"Try {len(lines) + 1} is saved" in student.words
                    lines.append(line)

    command = [*MLVIZ, "class", "serve", path, "--port", str(port)]
    env = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}  # this mlviz, from another folder
    with (
        subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.DEVNULL) as server,
        ThreadPoolExecutor(30) as pool,
    ):
        try:
            wait_for(server, port)
            students = [pool.submit(submit, number) for number in range(30)]
            while len(acknowledged) < 30 or min(map(len, acknowledged.values())) < 2:
                assert not [student.result() for student in students if student.done()]
                time.sleep(0.02)
        finally:
            server.kill()
            joined.abort()
    assert [student.result() for student in students] == [None] * 30
    with closing(Store(tmp_path / "mlviz-class-hw.sqlite", read_assignment(path))) as store:
        assert sorted(work.student.seat for work in store.everyone()) == list(range(1, 31))
        for code, lines in acknowledged.items():
            answers = store.work(store.find(code)).progress["distance"].answers
            assert [a.answer["line"] for a in answers][: len(lines)] == lines
            assert len(answers) <= len(lines) + 1
