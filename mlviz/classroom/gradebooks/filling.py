"""Writes the marks into an exported gradebook, and says what it could not settle."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mlviz.classroom.assignment import Assignment
from mlviz.classroom.gradebooks import canvas, moodle
from mlviz.classroom.gradebooks.grading import Grading, Remark, in_points
from mlviz.classroom.gradebooks.hand_ins import sender_of
from mlviz.classroom.gradebooks.matching import (
    Directory,
    Match,
    Settled,
    has_other_ids,
    match,
    some,
)
from mlviz.classroom.gradebooks.names import folded
from mlviz.classroom.gradebooks.roster import Column, Person, Roster
from mlviz.classroom.gradebooks.sheet import AGAIN, Sheet, number_in, read_sheet
from mlviz.classroom.student import visible
from mlviz.errors import InputError
from mlviz.words import counted, listed

KINDS = ("Withheld", "Doubtful", "Unmatched", "Kept", "Replaced", "Check", "Missing", "Left out")
MAX_POINTS = 1_000_000
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")  # a long number, once a spreadsheet has saved it


def read_roster(name: str, data: bytes) -> Roster:
    sheet = read_sheet(name, data)
    if not sheet.rows:
        raise InputError(f"{name} has no students.")
    roster: Roster
    if canvas.is_canvas(sheet):
        roster = canvas.Canvas(sheet)
    elif moodle.is_worksheet(sheet):
        roster = moodle.Worksheet(sheet)
    elif moodle.is_grade_export(sheet):
        roster = moodle.GradeExport(sheet)
    else:
        raise InputError(
            f"{name} is not a gradebook as Canvas or Moodle exports it. Its columns are "
            f"{listed(sheet.header)}."
        )
    if not roster.people:
        raise InputError(f"{name} has no students.")
    if rounded := [id for person in roster.people for id in person.ids if ROUNDED.fullmatch(id)]:
        sheet.notes.append(f"A spreadsheet has rounded IDs, such as {rounded[0]}. {AGAIN}")
    return roster


@dataclass(frozen=True)
class Choices:
    """The teacher's. By default the column is the one named as the assignment is, or a new one."""

    column: str = ""
    new_column: str = ""
    out_of: float | None = None  # by default the column's points, or else the assignment's
    overwrite: bool = False


@dataclass(frozen=True)
class Target:
    """Where the marks go, in a copy of the roster's sheet."""

    sheet: Sheet
    column: Column
    out_of: float
    scale: float
    notes: list[str]
    advice: list[str]


def choose_target(roster: Roster, assignment: Assignment, choices: Choices) -> Target:
    sheet = replace(roster.sheet, header=[*roster.sheet.header])
    sheet.rows, notes = [[*row] for row in sheet.rows], [*sheet.notes]
    column, headers = _existing(roster, assignment, choices), [c.header for c in roster.columns]
    total = assignment.points
    if choices.out_of is not None and not 0 < choices.out_of <= MAX_POINTS:
        raise InputError(f"The marks can be out of more than 0, and up to {MAX_POINTS:,} points.")
    out_of = choices.out_of or (column and column.points) or total
    if new := column is None:
        title = visible(choices.new_column or assignment.title) or assignment.id
        if title[0] in "=+-@":
            raise InputError(
                f"A spreadsheet would take {title!r} for a formula. Rename the column."
            )
        roster.add_column(sheet, title, out_of)
        if folded(title) in map(folded, roster.sheet.header) or roster.named([title]):
            raise InputError(f"{sheet.name} has a column {title!r}. Give the new one another name.")
        if headers and not choices.new_column:
            notes.append(
                f"No column is named {title!r}, so it is new. There are {listed(headers)}. To fill "
                "one of those, choose it (on the command line, with --column)."
            )
    column = column or Column(len(sheet.header) - 1, sheet.header[-1], (), out_of)
    if total and not math.isclose(out_of, total):
        verb = "was" if total == 1 else "were"
        notes.append(f"The assignment's {in_points(total)} {verb} scaled to {out_of:g}.")
    advice = roster.advice(column, out_of, new=new)
    return Target(sheet, column, out_of, out_of / total if total else 0, notes, advice)


def usual_column(roster: Roster, assignment: Assignment) -> Column | None:
    names = assignment.title, assignment.id
    return roster.named(names) if roster.takes_new_column else roster.columns[0]


def _existing(roster: Roster, assignment: Assignment, choices: Choices) -> Column | None:
    if choices.new_column:
        return None
    if not choices.column:
        return usual_column(roster, assignment)
    if column := roster.named([choices.column]):
        return column
    others = listed([column.header for column in roster.columns], 30) or "none"
    raise InputError(
        f"{roster.sheet.name} has no column {choices.column!r} that takes marks. It has {others}."
    )


@dataclass
class Filled:
    data: bytes
    summary: str
    notes: list[str]
    advice: list[str]
    remarks: list[Remark]
    unsettled: list[Match] = field(default_factory=list)  # the doubtful and the unmatched


def fill(
    roster: Roster, assignment: Assignment, grading: Grading, choices: Choices, settled: Settled
) -> Filled:
    """No cell changes but those of the one column, and none of those is emptied."""
    target, directory = choose_target(roster, assignment, choices), Directory(roster)
    matches, remarks = match(directory, grading.entries, settled), list[Remark]()
    if has_other_ids(directory, grading.entries):
        target.notes.append("The gradebook has none of the IDs that the students gave.")
    placed = Counter[str]()
    for each in matches:
        remarks += _about(each, each.entry.tag in settled)
        for person in each.people:
            if changed := each.entry.work.unsettled:
                words = f"{person.label} answered {listed(changed)} before its numbers changed."
                remarks.append(Remark("Withheld", f"{words} No mark is written."))
                continue
            mark = round(each.entry.work.points * target.scale, 2)
            remark = _write(roster, target, person, mark, overwrite=choices.overwrite)
            remarks += [remark] if remark else []
            placed[each.by] += not person.test and (not remark or remark.kind != "Kept")
    remarks += _missing(directory, matches, grading.unused)
    remarks.sort(key=lambda remark: KINDS.index(remark.kind))
    students = sum(not person.test for person in roster.people)
    how = ", ".join(f"{count:,} by {by}" for by, count in placed.most_common() if count)
    kinds = Counter(remark.kind.lower() for remark in remarks if remark.kind != "Check")
    summary = (
        f"Marked {placed.total():,} of {counted(students, 'student')} in "
        f"{target.column.header!r}, out of {target.out_of:g}{f' ({how})' * bool(how)}."
    )
    summary += f" {', '.join(f'{n} {kind}' for kind, n in kinds.items())}." * bool(kinds)
    unsettled = [each for each in matches if not each.people and each.entry.tag not in settled]
    return Filled(target.sheet.as_bytes(), summary, target.notes, target.advice, remarks, unsettled)


def why_unsettled(each: Match) -> str:
    close = f" The nearest is {some(each.candidates)}." * bool(each.candidates)
    return each.doubt or f"It fits nobody in the gradebook.{close}"


def _about(each: Match, settled: bool) -> Iterator[Remark]:
    work = f"[{each.entry.tag}] {each.entry.label}"
    if each.people:
        if each.cautions:
            verb = "is matched with" if each.entry.work.unsettled else "went to"
            went = f"{work} {verb} {some(each.people)}, by {each.by}."
            yield Remark("Check", " ".join([went, *each.cautions]))
    elif settled:
        yield Remark("Left out", f"{work}, as you chose.")
    else:
        yield Remark("Doubtful" if each.doubt else "Unmatched", f"{work}. {why_unsettled(each)}")


def _write(
    roster: Roster, target: Target, person: Person, mark: float, *, overwrite: bool
) -> Remark | None:
    row, at = target.sheet.rows[person.row], target.column.at
    held, old = row[at].strip(), number_in(row[at])
    if old is not None and abs(old - mark) < 0.005:
        return None
    if person.locked:
        return Remark("Kept", f"The mark of {person.label} is locked. The work earns {mark:g}.")
    empty = held in ("", "-", "'-")
    # What is no number, such as EX for excused, is a decision and not a mark.
    if not empty and not (overwrite and old is not None):
        return Remark("Kept", f"{person.label} has {held[:30]!r}. The work earns {mark:g}.")
    row[at] = roster.spelled(mark)
    return None if empty else Remark("Replaced", f"{person.label} had {held}, and now {mark:g}.")


def _missing(directory: Directory, matches: list[Match], unused: list[str]) -> Iterator[Remark]:
    """Those whom no work fits, even in doubt. Their cells stay as they were."""
    seen = {p for each in matches for p in each.people or each.candidates * bool(each.doubt)}
    sent: dict[Person, str] = {}
    for name in unused:
        if sender := sender_of(name):
            sent |= dict.fromkeys(directory.by_sender(sender), name)
    for person in directory.roster.people:
        if person not in seen and not person.test:
            other = f", who handed in {sent[person]}" if person in sent else ""
            yield Remark("Missing", f"{person.label}{other}.")
