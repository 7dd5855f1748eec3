"""A new task or exercise is one file and one line. Each test adds one to a copy of the package."""

import shutil
import subprocess
import sys

import pytest

from mlviz.paths import DATA, PACKAGE

TASK = """
from mlviz.figures.tasks.base import Task


class Blank(Task):
    summary = "Three empty panels."

    def panels(self):
        return tuple(self.spaces.original_panel(title) for title in "ABC")

    def frames(self, moment):
        return ({"traces": [], "caption": "Nothing to see."},) * 3, []
"""
SHOW_TASK = """
from mlviz.player.scene import Scene
from mlviz.runs.link import read_link
from mlviz.runs.run import Run

link = read_link({"data": "iris", "method": "whitening", "task": "blank"})
assert not link.notices and link.query()["task"] == "blank"
run = Run(link.experiment)
assert "Nothing to see." in str(Scene(run, link.view).frame(run.step(0), None))
"""
EXERCISE = """
from mlviz.classroom.exercises.base import Exercise, Field, Verdict
from mlviz.figures.report import Chart


class Square(Exercise):
    id, kind, title, minutes, lesson = "square", "predict", "Square it", 1, "budget"
    fields, hints, mistakes = (Field("d", "d squared", "number"),), ("Multiply.", "By d."), {}
    solution, worked, wrong_answers = None, "Multiply d by itself.", {}

    def __init__(self, rng):
        d = int(rng.randint(2, 9))
        self.question, self.solution = f"d is {d}.", {"d": d * d}

    def flaw(self):
        return ""

    def _mark(self, answer):
        return Verdict(answer == self.solution, "Marked.")

    def charts(self, shown):
        return [Chart("The square", "", [], {})]
"""
SET_EXERCISE = """
from pathlib import Path

from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.exercises.base import Shown

Path("own.toml").write_text('version = 1\\nid = "own"\\n[[exercises]]\\nid = "square"')
assignment = read_assignment("own.toml")
variant = assignment.variant(assignment.tasks["square"], 1)
assert variant.mark(variant.exercise.solution).correct and not variant.mark({"d": 0}).correct
assert variant.exercise.picture(Shown({}, "", True)).charts[0].title == "The square"
"""


@pytest.fixture
def package(tmp_path):
    """With its compiled kernels, which would take long to make again."""
    copy = shutil.copytree(PACKAGE, tmp_path / "mlviz", ignore=shutil.ignore_patterns("*.tmp*"))
    shutil.copytree(DATA, copy / "_site" / "data")
    return copy


def add_line(path, line, before):
    path.write_text(path.read_text("utf-8").replace(before, f"{line}\n{before}", 1), "utf-8")


def run(package, code):
    subprocess.run([sys.executable, "-c", code], cwd=package.parent, check=True)


def test_a_new_task_opens_from_a_link(package):
    (package / "figures/tasks/blank.py").write_text(TASK)
    add_line(package / "runs/view.py", '("blank", "Blank"),', before='("manifold"')
    run(package, SHOW_TASK)


def test_a_new_exercise_can_be_set_marked_and_drawn(package):
    (package / "classroom/exercises/square.py").write_text(EXERCISE)
    add_line(package / "classroom/exercises/__init__.py", '"square:Square",', before='"budget:')
    run(package, SET_EXERCISE)
