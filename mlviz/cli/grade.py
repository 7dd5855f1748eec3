"""`mlviz grade` marks answer files."""

import argparse
import sys
from pathlib import Path

from mlviz.cli.shared import Commands
from mlviz.errors import InputError


def declare(commands: Commands) -> None:
    grading = commands.add_parser("grade", help="mark students' answer files")
    grading.add_argument("files", nargs="+", metavar="FILES", help="files, or folders of them")
    grading.add_argument("--assignment", metavar="ASSIGNMENT.toml", help="default: the lab")
    grading.add_argument("--out", metavar="FILE.csv", help="default: standard output")
    grading.set_defaults(action=_grade)


def _grade(arguments: argparse.Namespace) -> None:
    import glob

    from threadpoolctl import threadpool_limits
    from tqdm import tqdm

    from mlviz.classroom.answers import grade
    from mlviz.classroom.assignment import read_assignment
    from mlviz.classroom.datafile import read_bytes
    from mlviz.classroom.reports import gradebook
    from mlviz.export.place import check_writable, write_whole
    from mlviz.export.tables import csv
    from mlviz.words import counted

    assignment, paths, files, unread = read_assignment(arguments.assignment), [], [], []
    for given in map(Path, arguments.files):
        # Windows leaves patterns to the program.
        matches = [] if given.exists() else map(Path, glob.glob(str(given)))  # noqa: PTH207
        paths += sorted(given.rglob("*.json") if given.is_dir() else matches) or [given]
    for path in paths:
        try:
            files.append((str(path), read_bytes(path)))
        except InputError as error:
            unread.append(str(error))
    if arguments.out is not None:
        check_writable(arguments.out, [name for name, _ in files])
    with threadpool_limits(1):
        grading = grade(assignment, tqdm(files, unit="file", leave=False, disable=None))
    for kind, problems in (
        ("Damaged", unread + grading.damaged),
        ("Duplicate", grading.duplicates),
    ):
        for problem in problems:
            print(f"{kind}: {problem}", file=sys.stderr)
    if not grading.graded:
        raise InputError("No file could be graded.")
    table = csv(gradebook(assignment, grading.graded))
    if arguments.out is None:
        sys.stdout.buffer.write(table)
    else:
        write_whole(arguments.out, table)
    print(
        f"Graded {counted(len(grading.graded), 'student')} from {counted(len(paths), 'file')}.",
        file=sys.stderr,
    )
