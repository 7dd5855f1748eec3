"""Writes the lab notebook: the teacher's from the tasks, and from that, by nbgrader, the student's.

Run `python -m mlviz.programming.lab data/notebooks` after changing a task.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlviz.programming.task import Task
from mlviz.programming.tasks import TASKS

NAME = "programming.ipynb"
POINTS = 1  # for each task
INTRODUCTION = """\
# Write the algorithm, and watch it run

Each of the six tasks is one function in plain NumPy. Loops are fine. A task has three cells:

1. **Write** your function in place of `raise NotImplementedError()`, and run the cell.
2. **Check** it. `mlviz.check` tries it on random cases and edge cases, and shows the smallest one
   that fails. A task earns its mark when this cell runs without an error.
3. **Watch** it. `mlviz.watch` plays a solver that uses your function, on the left, beside the same
   solver with a right one. Press Play. Once yours is right, break it on purpose, and watch again.

You need mlviz with its `notebook` extra. Before you hand in, restart the kernel, and run all the
cells once more."""


def solution(task: Task) -> str:
    """The reference's source, with its body marked for nbgrader to remove."""
    body = inspect.getsource(task.reference).split('"""\n', 1)[1]
    return f"{task.header}    ### BEGIN SOLUTION\n{body}    ### END SOLUTION"


def teacher_notebook() -> dict[str, Any]:
    cells = [
        _cell("markdown", "introduction", INTRODUCTION),
        _cell("code", "imports", "import numpy as np\n\nimport mlviz"),
    ]
    for place, task in enumerate(TASKS.values(), 1):
        given = f'"{task.id}", {task.function_name}'
        heading = f"## {place}. {task.title}\n\n*This follows mlviz's lesson `{task.lesson}`.*"
        tests = (
            f"assert mlviz.check({given})\n### BEGIN HIDDEN TESTS\n"
            f"assert mlviz.check({given}, seed=1)  # other random cases\n### END HIDDEN TESTS"
        )
        cells += [
            _cell("markdown", f"{task.id}-statement", f"{heading}\n\n{task.statement}"),
            _cell("code", f"{task.id}-answer", solution(task), solution=True, locked=False),
            _cell("code", task.id, tests, grade=True, points=POINTS),
            _cell("code", f"{task.id}-watch", f"mlviz.watch({given})", locked=False),
        ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def _cell(kind: str, name: str, source: str, **roles: Any) -> dict[str, Any]:
    usual = {"grade": False, "solution": False, "locked": True, "task": False}
    nbgrader = {"schema_version": 3, "grade_id": name, **usual, **roles}
    cell = {"cell_type": kind, "id": name, "metadata": {"nbgrader": nbgrader}}
    code: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return cell | code | {"source": source.splitlines(keepends=True)}


def write_notebooks(folder: Path) -> None:
    teacher, student = (folder / version / NAME for version in ("teacher", "student"))
    for path in (teacher, student):
        path.parent.mkdir(parents=True, exist_ok=True)
    teacher.write_text(json.dumps(teacher_notebook(), indent=1) + "\n", "utf-8")
    with TemporaryDirectory() as course:
        shutil.copytree(teacher.parent, Path(course, "source", "lab"))
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", "lab", "--quiet"]
        # nbgrader calls alembic by name, which only an activated environment finds.
        search = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        subprocess.run(command, cwd=course, env=os.environ | {"PATH": search}, check=True)
        shutil.copyfile(Path(course, "release", "lab", NAME), student)


if __name__ == "__main__":
    write_notebooks(Path(sys.argv[1]))
