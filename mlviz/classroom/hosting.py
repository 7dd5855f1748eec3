"""The class that this server holds. The command line passes it on through the environment."""

import os
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from mlviz.classroom.assignment import Assignment, read_assignment
from mlviz.classroom.course_data import ASSIGNMENT as ASSIGNMENT
from mlviz.classroom.course_file import CourseFile
from mlviz.classroom.lessons import course
from mlviz.classroom.store import Store
from mlviz.classroom.story import stories
from mlviz.datasets.downloads import data_home
from mlviz.errors import InputError

DATABASE, ADDRESS = "MLVIZ_CLASS_DATABASE", "MLVIZ_CLASS_ADDRESS"
SEATS_AHEAD = 30

_opening = threading.Lock()


class Hosted(NamedTuple):
    store: Store
    address: str  # the server's, as students reach it; empty if they work alone


def hosted() -> Hosted:
    with _opening:
        return _open()


@cache
def hosted_assignment() -> Assignment:
    return read_assignment(os.environ.get(ASSIGNMENT))


@cache
def _open() -> Hosted:
    assignment = hosted_assignment()
    if database := os.environ.get(DATABASE):
        return Hosted(Store(Path(database), assignment), os.environ.get(ADDRESS, "/"))
    try:
        data_home().mkdir(parents=True, exist_ok=True)
        path = data_home() / f"practice-{assignment.id}.sqlite"
        return Hosted(Store(path, assignment, practice=True), "")
    except (OSError, InputError):  # the page then says that work lasts only as long as the server
        return Hosted(Store(None, assignment, practice=True), "")


def work_ahead() -> Iterator[Callable[[], object]]:
    """For a class: jobs that measure the lessons and find the variants before anyone asks."""
    if not os.environ.get(DATABASE):
        return
    assignment, seats = hosted_assignment(), range(1, SEATS_AHEAD + 1)
    files: list[CourseFile[Any]] = [*stories().values(), *course().values()]
    yield from (file.measure_ahead for file in files)
    yield from (partial(assignment.variant, t, s) for t in assignment.exercises for s in seats)
