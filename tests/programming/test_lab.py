"""The lab notebook, marked by the real nbgrader with the commands of docs/programming.md."""

import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig

import nbformat
import pytest

from mlviz.paths import DATA
from mlviz.programming import TASKS
from mlviz.programming.lab import NAME, solution, teacher_notebook
from tests.support.jupyter import own_settings
from tests.support.solutions import LOOPS

TEACHER, STUDENT = (DATA / "notebooks" / version / NAME for version in ("teacher", "student"))
STALE = "run `python -m mlviz.programming.lab data/notebooks`"
SLIPS = {
    "mahalanobis": ("L.T @ L", "L @ L.T"),
    "psd": ("    A += A.T.copy()\n    A /= 2\n", ""),
    "lmnn": ("margin + ", ""),
    "itml": ("gamma / (gamma + 1)", "0.5"),
    "frank-wolfe": ("(1, -1)", "(1,)"),
    "infonce": ("wanted) / temperature", "wanted)"),
}
WARNING = "):\n    __import__('warnings').warn('mine')\n"
HANDED_IN = {
    "solution": {task.id: solution(task) for task in TASKS.values()},
    "blank": {},
    "wrong": {task: LOOPS[task].replace(*SLIPS[task]) for task in TASKS},
    "half": {task: LOOPS[task].replace("):\n", WARNING, 1) for task in ("psd", "lmnn", "infonce")},
}


def nbgrader(course, *arguments):
    search = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course, env=own_settings(course) | {"PATH": search}, capture_output=True, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr.decode()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    shutil.copytree(TEACHER.parent, course / "source" / "lab")
    nbgrader(course, "generate_assignment", "lab")
    return course


def test_the_teachers_version_is_current():
    assert json.loads(TEACHER.read_text("utf-8")) == teacher_notebook(), STALE


def test_the_students_version_is_what_nbgrader_releases_and_holds_no_solution(course):
    released = nbformat.read(course / "release" / "lab" / NAME, 4)
    assert nbformat.read(STUDENT, 4).cells == released.cells, STALE
    answers = [cell.source for cell in released.cells if cell.metadata.nbgrader.solution]
    stub = "    # YOUR CODE HERE\n    raise NotImplementedError()"
    assert answers == [task.header + stub for task in TASKS.values()]


def test_nbgrader_gives_the_solution_full_marks_and_the_blank_and_the_wrong_none(course):
    for student, answers in HANDED_IN.items():
        notebook = nbformat.read(STUDENT, 4)
        for cell in notebook.cells:
            if cell.id.endswith("-answer"):
                cell.source = answers.get(cell.id.removesuffix("-answer"), cell.source)
            elif student == "wrong" and cell.id in TASKS:
                cell.source = "pass"  # nbgrader puts the test back
        (folder := course / "submitted" / student / "lab").mkdir(parents=True)
        nbformat.write(notebook, folder / NAME)
    nbgrader(course, "autograde", "lab")
    nbgrader(course, "export")
    with (course / "grades.csv").open() as file:
        marks = {r["student_id"]: (r["score"], r["max_score"]) for r in csv.DictReader(file)}
    expected = {"solution": "6.0", "blank": "0.0", "wrong": "0.0", "half": "3.0"}
    assert marks == {student: (score, "6.0") for student, score in expected.items()}

    def outputs(student):
        cells = nbformat.read(course / "autograded" / student / "lab" / NAME, 4).cells
        return [output for cell in cells for output in cell.get("outputs", [])]

    assert not [output for output in outputs("solution") if output.output_type == "error"]
    assert "The margin is missing" in str(outputs("wrong"))
    assert "Line 4, in project_psd: raise NotImplementedError()" in str(outputs("blank"))
