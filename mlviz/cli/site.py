"""`mlviz site` writes a static site."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mlviz.cli.serve import pass_on_course
from mlviz.cli.shared import Commands, say
from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.classroom.assignment import Assignment


def declare(commands: Commands) -> None:
    words = "write a site that needs no server, with live solvers"
    parser = commands.add_parser("site", help=words, description=f"{words.capitalize()}.")
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument(
        "--lessons", metavar="FOLDER", default=argparse.SUPPRESS, help="lessons of your own"
    )
    parser.add_argument(
        "--assignment",
        metavar="FILE.toml",
        default=argparse.SUPPRESS,
        help="publish it as homework",
    )
    parser.add_argument(
        "--runtime", metavar="FOLDER", type=Path,
        help="take Pyodide and the other packages from here, and use no network",
    )  # fmt: skip
    parser.set_defaults(action=_build)


def homework_summary(assignment: "Assignment", obstacles: dict[str, str]) -> str:
    count, tasks = len(assignment.exercises), assignment.tasks
    lines = [f"{count - len(obstacles)} of {count} exercises run on the site, in exercises/."]
    lines += [f"  {id} needs the app, and the site says so. {why}" for id, why in obstacles.items()]
    if costly := [id for id in obstacles if tasks[id].points]:
        total = assignment.points
        reached = total - sum(tasks[id].points for id in costly)
        lines.append(
            f"On the site a student can reach only {reached:g} of the {total:g} points. Remove "
            f"{' and '.join(costly)} from the assignment, or set points = 0 there, and build again."
        )
    return "\n".join(lines)


def _build(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.classroom.course_data import served_data
    from mlviz.datasets.downloads import data_home
    from mlviz.site import folder, runtime
    from mlviz.site.build import page_files, site_files
    from mlviz.site.course import Course
    from mlviz.words import listed, size

    pass_on_course(arguments)
    course, packages = Course.named(), arguments.runtime or data_home() / "site-runtime"
    course.check()
    try:
        folder.check_free(arguments.folder, dict.fromkeys(page_files(course).values(), b""))
        (runtime.check if arguments.runtime else runtime.fetch)(packages)
        say(f"The runtime is in {packages}. Recording the lessons and showcases…")
        files = site_files(
            packages, course, lambda parts, n: tqdm(parts, total=n, leave=False, disable=None)
        )
        folder.write(arguments.folder, files)
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from None
    if course.assignment:
        say(homework_summary(course.assignment, course.obstacles))
    if data := list(served_data()):
        say(f"Anyone who can open the site can read the rows of {listed(data)}.")
    say(
        f"Wrote {size(sum(map(len, files.values())))} to {arguments.folder}. Copy that folder to "
        f'any web host. To try it first: python -m http.server -b 127.0.0.1 -d "{arguments.folder}"'
    )
