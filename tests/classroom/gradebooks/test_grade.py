"""`mlviz grade --roster`, and a class that takes the same files."""

import re
import subprocess
import sys
from contextlib import closing

import pytest

from mlviz.classroom.answers import read_answers, write_answers
from mlviz.classroom.gradebooks.filling import Choices, fill, read_roster
from mlviz.classroom.gradebooks.grading import Grading
from mlviz.classroom.homework import add_homework, entries_of
from mlviz.classroom.store import Store
from mlviz.cli import main
from tests.classroom.gradebooks import importers
from tests.classroom.gradebooks.course import HOMEWORK, TOML, answers, graded, sample, zipped

DOWNLOAD = {
    "abcstudent_101_1_a.json": answers(1, "Student Abc", "00017", 1.5),
    "defstudent_102_2_a.json": answers(1, "Student Def", "00018", 4),
    "twinstudent_104_3_a.json": answers(3, "=Twin", "00020", 2.5),
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hw.toml").write_text(TOML)
    (tmp_path / "canvas.csv").write_bytes(sample("canvas.csv"))
    (tmp_path / "s.zip").write_bytes(zipped(DOWNLOAD))

    def run(options, files="s.zip"):
        status = main(["grade", files, "--assignment", "hw.toml", *options.split()])
        return status, *capsys.readouterr()

    return run


def test_the_teacher_settles_what_is_doubtful(run, tmp_path):
    def marks(more=""):
        status, _, err = run(f"--roster canvas.csv --out marked.csv {more}")
        assert status == 0
        found = importers.canvas((tmp_path / "marked.csv").read_bytes())[0][902]
        return [found[user] for user in (101, 102, 104)], re.findall(r"Doubtful: \[(\w+)]", err)

    before, (own, copy) = marks()
    assert before == [None, None, 12.5]
    assert marks(f"--match {own}=00017") == ([7.5, None, 12.5], [copy])
    assert marks(f"--match {own}=line4 --match {copy}=none") == ([7.5, None, 12.5], [])
    pair = f"--match {own}=none --match {copy}=101 --match {copy}=s18@example.edu"
    assert marks(pair) == ([20, 20, 12.5], [])
    assert "more than one" in run(f"--roster canvas.csv --match {own}=101 --match {copy}=101")[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--roster canvas.csv --out canvas.csv", "overwrite"),
        ("--roster canvas.csv --out s.zip", "overwrite"),
        ("--roster absent.csv", "Cannot read absent.csv"),
        ("--overwrite", "needs --roster"),
        ("--roster canvas.csv --match abcdef", "TAG=STUDENT"),
        ("--roster canvas.csv --match abcdef=00017", "No work has the tag"),
        ("--roster canvas.csv --match abcdef=99", "is nobody in canvas.csv"),
        ("--roster canvas.csv --match abcdef=Twin,Student", "line 7.* or .*line 8"),
    ],
)
def test_a_mistaken_command_writes_nothing(run, tmp_path, options, cause):
    status, out, err = run(options)
    assert (status, out) == (2, "") and re.search(cause, err)
    assert (tmp_path / "canvas.csv").read_bytes() == sample("canvas.csv")


def test_without_a_roster_the_table_has_the_ids_as_text(run):
    status, out, _ = run("", files=".")
    rows = [row[:4] for row in importers.table(out.encode(), ",")]
    assert status == 0 and rows[0] == ["name", "student ID", "seat", "total"]
    assert rows[3] == ["'=Twin", "00020", "1", "2.5"]


def test_other_processes_give_the_same_marks_and_import_no_student_s_file(tmp_path):
    points = [(0, 1.5, 2.5, 4)[n % 4] for n in range(24)]
    for n, earned in enumerate(points):
        (tmp_path / f"{n:02}.json").write_bytes(answers(n, f"Student {n}", points=earned))
    for module in ("joblib", "random", "multiprocessing"):
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')")
    (tmp_path / "hw.toml").write_text(TOML)
    # As the installed command does, -P keeps the folder out of the first process's path.
    command = [sys.executable, "-P", "-m", "mlviz", "grade", ".", "--assignment", "hw.toml"]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert [float(row[3]) for row in importers.table(out, ",")[1:]] == points
    assert not (tmp_path / "ran").exists()


def test_a_class_keeps_a_copy_apart_and_remembers_who_sent_what(tmp_path):
    with closing(Store(tmp_path / "c.sqlite", HOMEWORK)) as store:
        for name, data in [*DOWNLOAD.items()] * 2:
            assert add_homework(store, graded({name: data})) == (1, [])
        store.override(store.everyone()[2].student, "distance", 1)
    with closing(Store(store.path, HOMEWORK)) as store:
        entries = entries_of(store)
    assert [entry.work.points for entry in entries] == [1.5, 4, 3.5]
    assert [entry.tag for entry in entries] == [entry.tag for entry in graded(DOWNLOAD).entries]
    assert read_answers(HOMEWORK, "a", write_answers(HOMEWORK, entries[1].work)).points == 4
    grading = Grading(entries)
    result = fill(read_roster("r.csv", sample("canvas.csv")), HOMEWORK, grading, Choices(), {})
    assert [each.entry for each in result.unsettled] == entries[:2]
    assert importers.canvas(result.data)[0][902][104] == 17.5


@pytest.mark.parametrize("batches", [["ab"], ["a", "b"]])
def test_a_class_doubts_a_renamed_copy_until_the_teacher_says_whose_it_is(batches):
    store, roster = Store(None, HOMEWORK), read_roster("r.csv", sample("canvas.csv"))
    files = {"a": answers(1, "Student Abc", "00017"), "b": answers(1, "Student Def", "00018")}

    def marked():
        data = fill(roster, HOMEWORK, Grading(entries_of(store)), Choices(), {}).data
        return [user for user, mark in importers.canvas(data)[0][902].items() if mark == 20]

    for batch in batches:
        add_homework(store, graded({name: files[name] for name in batch}))
    assert marked() == []
    store.correct(store.everyone()[0].student, "Student Def", "00018")
    assert marked() == [102]


def test_a_file_added_again_does_not_undo_the_teacher_s_correction():
    store, files = Store(None, HOMEWORK), {"a.json": answers(1, "Student Abc", "00071")}
    add_homework(store, graded(files))
    store.correct(store.everyone()[0].student, "Student Abc", "00017")
    assert [kind for kind, _ in add_homework(store, graded(files))[1]] == ["Check"]
    assert [work.student.identifier for work in store.everyone()] == ["00017"]
