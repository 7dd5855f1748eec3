"""The options that name a course's folder, and the file of its own method."""

import argparse
import os
from pathlib import Path

from mlviz.environment import OWN_METHOD
from mlviz.errors import InputError


def add_course(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--course", metavar="FOLDER", type=Path, default=argparse.SUPPRESS,
        help="take the assignment, the lessons and the data from this folder",
    )  # fmt: skip


def add_own_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--own-method", metavar="FILE.py", default=argparse.SUPPRESS,
        help="run this file, and add the methods that it defines",
    )  # fmt: skip


def open_course(arguments: argparse.Namespace) -> None:
    """Sets `assignment` and `lessons` from the course's folder, unless they were given."""
    if (given := getattr(arguments, "file", None)) and os.path.isdir(given):  # noqa: PTH112
        arguments.course = Path(given)
    elif given:
        arguments.assignment = given
    if (course := arguments.course) is None:
        return
    from mlviz.classroom.course_folder import assignment_in, assignments_in, lessons_in

    lessons, has_assignment = lessons_in(course), bool(assignments_in(course))
    if not (lessons or has_assignment):
        raise InputError(f"{course} is no course: it holds no assignment, and no folder lessons.")
    if arguments.lessons is None and lessons:
        arguments.lessons = str(lessons)
    if has_assignment and not (arguments.assignment or "every_assignment" in arguments):
        arguments.assignment = str(assignment_in(course))


def pass_on_own_method(given: str | None) -> None:
    """To this process and its children. It must come before the methods are first imported."""
    if given is None:
        return
    os.environ[OWN_METHOD] = str(Path(given).absolute())
    from mlviz.datasets import DATASETS
    from mlviz.knobs import knobs_of
    from mlviz.methods import METHODS
    from mlviz.methods.own_file import MODULE
    from mlviz.runs.link import OTHER_KEYS

    if not (own := [method for method in METHODS.values() if method.__module__ == MODULE]):
        raise InputError(f"The methods were listed before {given} was named. Set {OWN_METHOD}.")
    taken = {*OTHER_KEYS, *(name for source in DATASETS.values() for name in knobs_of(source))}
    for method in own:
        where = f"{Path(given).name}, class {method.__name__}"
        if method.about.showcase not in DATASETS:
            raise InputError(f"{where}: Its showcase must be one of {', '.join(DATASETS)}.")
        if clashing := taken & set(knobs_of(method)):
            raise InputError(f"{where}: A link has another use for {min(clashing)!r}. Rename it.")
