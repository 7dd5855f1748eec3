"""A teacher's course as a site publishes it, and what of it a browser cannot run."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mlviz.classroom.assignment import Assignment, Task, read_assignment
from mlviz.classroom.course_bundle import course_files
from mlviz.classroom.course_data import ASSIGNMENT, LESSONS
from mlviz.errors import InputError
from mlviz.methods.own_file import OWN_METHOD
from mlviz.site import published
from mlviz.site.live import check_live, check_repeatable

SEATS_TRIED = 3


@dataclass(frozen=True)
class Course:
    """Each part is a path, or None."""

    assignment_file: str | None = None
    lessons: str | None = None
    own_method: str | None = None

    @classmethod
    def named(cls) -> "Course":
        """By the command line."""
        return cls(*(os.environ.get(name) or None for name in (ASSIGNMENT, LESSONS, OWN_METHOD)))

    @cached_property
    def assignment(self) -> Assignment | None:
        return read_assignment(self.assignment_file) if self.assignment_file else None

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """Why an exercise needs the app, by its id."""
        if (assignment := self.assignment) is None:
            return {}
        reasons = {task.id: _obstacle(assignment, task) for task in assignment.exercises}
        return {id: reason for id, reason in reasons.items() if reason}

    def check(self) -> None:
        """Raises InputError if the site would be of no use."""
        if self.own_method:
            _check_own_method(self.own_method)
        if self.assignment and len(self.obstacles) == len(self.assignment.exercises):
            reasons = " ".join(f"{id}: {reason}" for id, reason in self.obstacles.items())
            raise InputError(f"No exercise of this assignment can run in a browser. {reasons}")

    def files(self) -> dict[str, bytes]:
        """By their names in `published.PREPARED`."""
        own = course_files(self.assignment_file, self.lessons)
        files = {f"{published.COURSE}/{name}": data for name, data in own.items()}
        if self.own_method:
            files[published.OWN_METHOD] = Path(self.own_method).read_bytes()
        stamp = hashlib.sha256(b"".join(data for _, data in sorted(files.items()))).hexdigest()
        homework = {"obstacles": self.obstacles, "stamp": stamp}
        return files | {published.HOMEWORK: json.dumps(homework).encode()}


def _obstacle(assignment: Assignment, task: Task) -> str:
    variants = [assignment.variant(task, seat) for seat in range(1, SEATS_TRIED + 1)]
    try:
        for experiment in (each for variant in variants for each in variant.exercise.experiments()):
            check_live(experiment)
            check_repeatable(experiment)
    except InputError as error:
        return str(error)
    return ""


def _check_own_method(path: str) -> None:
    """One import that a browser lacks would stop all of the site's Python."""
    command = [sys.executable, "-m", "mlviz.site.rehearsal"]
    tried = subprocess.run(command, env=os.environ | {OWN_METHOD: path}, capture_output=True)
    if tried.returncode:
        cause = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"{Path(path).name} cannot run in a browser, which has NumPy and little else. {cause}"
        )
