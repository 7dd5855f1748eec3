"""`mlviz grade` marks answer files, into a table of its own or into an exported gradebook."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mlviz.cli.shared import Commands
from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.classroom.gradebooks.filling import Filled
    from mlviz.classroom.gradebooks.grading import Entry
    from mlviz.classroom.gradebooks.roster import Person, Roster

NOBODY = "none"
WITH_ROSTER = ("column", "new_column", "out_of", "overwrite", "match")


def declare(commands: Commands) -> None:
    grading = commands.add_parser("grade", help="mark students' answer files")
    grading.add_argument(
        "files", nargs="+", metavar="FILES", help="files, folders, or zips from Canvas or Moodle"
    )
    grading.add_argument("--assignment", metavar="ASSIGNMENT.toml", help="default: the lab")
    grading.add_argument("--out", metavar="FILE.csv", help="default: standard output")
    grading.add_argument(
        "--roster", metavar="FILE.csv", help="a gradebook from Canvas or Moodle, to fill in"
    )
    column = grading.add_mutually_exclusive_group()
    column.add_argument(
        "--column", metavar="NAME",
        help="the roster's column; default: the one named as the assignment is, or a new one",
    )  # fmt: skip
    column.add_argument("--new-column", metavar="NAME", help="add a column to the roster")
    grading.add_argument(
        "--out-of", type=float, metavar="POINTS",
        help="scale the marks; default: the column's points, or else the assignment's",
    )  # fmt: skip
    grading.add_argument(
        "--overwrite", action="store_true", default=None, help="replace marks that the roster has"
    )
    grading.add_argument(
        "--match", action="append", metavar="TAG=STUDENT",
        help=f"settle whose work it is, by an ID, a name, line7 or {NOBODY}; may be repeated",
    )  # fmt: skip
    grading.set_defaults(action=_grade)


def _grade(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.classroom.assignment import read_assignment
    from mlviz.classroom.gradebooks.filling import Choices, choose_target, fill
    from mlviz.classroom.gradebooks.grading import grade
    from mlviz.classroom.gradebooks.hand_ins import HandIns
    from mlviz.classroom.gradebooks.parallel import mark_files
    from mlviz.classroom.reports import gradebook
    from mlviz.export.place import check_writable
    from mlviz.export.tables import csv
    from mlviz.words import counted

    assignment, roster, found = read_assignment(arguments.assignment), _roster(arguments), HandIns()
    columns = arguments.column or "", arguments.new_column or ""
    choices = Choices(*columns, arguments.out_of, bool(arguments.overwrite))
    if roster:  # so that a mistake is told before the wait
        choose_target(roster, assignment, choices)
    chosen = _chosen(roster, arguments.match or []) if roster else []
    found.add_paths(arguments.files)
    if arguments.out is not None:
        check_writable(arguments.out, found.opened + [arguments.roster] * bool(roster))
    marked = mark_files(assignment, found.files)
    progress = tqdm(marked, total=len(found.files), unit="file", leave=False, disable=None)
    grading = grade(assignment, found, progress)
    _tell(f"{kind}: {words}" for kind, words in grading.remarks)
    if not grading.entries:
        other = " For other work than the built-in lab, give --course or --assignment."
        raise InputError("No file could be graded." + other * (arguments.assignment is None))
    files = counted(len(found.files) + len(found.damaged), "file")
    graded = f"Graded {counted(len(grading.entries), 'student')} from {files}."
    if roster is None:
        _write(arguments.out, csv(gradebook(assignment, [e.work for e in grading.entries])))
        _tell([graded])
        return
    filled = fill(roster, assignment, grading, choices, _settled(chosen, grading.entries))
    _write(arguments.out, filled.data)
    _report(filled, f"{graded} {roster.sheet.name} is {roster.kind}.")


def _roster(arguments: argparse.Namespace) -> "Roster | None":
    from mlviz.classroom.gradebooks.filling import read_roster
    from mlviz.classroom.gradebooks.sheet import MAX_SHEET_BYTES

    if arguments.roster is None:
        if given := [name for name in WITH_ROSTER if getattr(arguments, name) is not None]:
            raise InputError(f"--{given[0].replace('_', '-')} needs --roster.")
        return None
    try:
        with (path := Path(arguments.roster)).open("rb") as file:
            data = file.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return read_roster(path.name, data)


def _chosen(roster: "Roster", texts: Sequence[str]) -> "list[tuple[str, Person | None]]":
    from mlviz.classroom.gradebooks.matching import Directory

    directory, chosen = Directory(roster), []
    for text in texts:
        tag, equals, whose = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"--match takes TAG=STUDENT, not {text!r}.")
        chosen.append((tag.strip("[]"), None if whose.lower() == NOBODY else directory.one(whose)))
    return chosen


def _settled(
    chosen: "list[tuple[str, Person | None]]", entries: "list[Entry]"
) -> "dict[str, list[Person]]":
    """A tag that is given twice gives its mark to both, as for work done in pairs."""
    settled: dict[str, list[Person]] = {}
    tags = [entry.tag for entry in entries]
    for tag, person in chosen:
        if tag not in tags:
            raise InputError(f"No work has the tag {tag!r}. Tags are listed in square brackets.")
        people = settled.setdefault(tag, [])
        if person and person not in people:
            people.append(person)
    return settled


def _report(filled: "Filled", graded: str) -> None:
    _tell(f"{kind}: {words}" for kind, words in filled.remarks)
    _tell([graded, *filled.notes, filled.summary])
    if filled.unsettled:
        tag = filled.unsettled[0].entry.tag
        _tell([f"To settle one, add --match {tag}=ID, with the student's ID or with {NOBODY}."])
    if any(remark.kind == "Kept" for remark in filled.remarks):
        _tell(["Marks that were there are kept. --overwrite replaces those that are numbers."])
    _tell(filled.advice)


def _tell(lines: Iterable[str]) -> None:
    for line in lines:  # with no control character from anybody's file
        print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)


def _write(out: str | None, table: bytes) -> None:
    from mlviz.export.place import write_whole

    if out is None:
        sys.stdout.buffer.write(table)
    else:
        write_whole(out, table)
