"""Marks many answer files, and joins those of one student."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from mlviz.classroom.answers import read_answers
from mlviz.classroom.assignment import Assignment
from mlviz.classroom.gradebooks.hand_ins import HandIns, Sender, sender_of
from mlviz.classroom.joining import new_events
from mlviz.classroom.progress import Event, Work, follow
from mlviz.classroom.student import Student
from mlviz.errors import InputError
from mlviz.words import counted, listed


class Remark(NamedTuple):
    """Something that the teacher should read."""

    kind: str
    words: str


@dataclass(frozen=True)
class Entry:
    """One student's work, and all that says whose it is."""

    work: Work
    files: tuple[str, ...] = ()  # none for work that was done in class
    earlier: tuple[Student, ...] = ()  # who they said they were in other files, if it differs

    @property
    def senders(self) -> list[Sender]:
        found = (sender for name in self.files if (sender := sender_of(name)))
        return list({sender[:2]: sender for sender in found}.values())

    @property
    def tag(self) -> str:
        """Short, the same in every run, and no key to their work as the student's id is."""
        student = self.work.student
        who = student.origin, student.seat, [sender.number for sender in self.senders]
        return hashlib.sha256(repr(who).encode()).hexdigest()[:6]

    @property
    def label(self) -> str:
        student = self.work.student
        typed = repr(student.name) + f", {student.identifier!r}" * bool(student.identifier)
        source = self.files[0] if self.files else f"no. {student.seat}"
        earned = "at least " * bool(self.work.unsettled) + in_points(self.work.points)
        return f"{typed} ({earned}, {source})"


def in_points(points: float) -> str:
    return f"{points:g} point" + "s" * (points != 1)


@dataclass
class Grading:
    entries: list[Entry] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)  # on files that were left out or joined
    unused: list[str] = field(default_factory=list)  # the names of those left out


Marked: TypeAlias = tuple[Student, Sequence[Event]] | str  # or why the file cannot be used


def mark_file(assignment: Assignment, name: str, data: bytes) -> Marked:
    try:
        work = read_answers(assignment, name, data)
    except InputError as error:
        return str(error)
    return work.student, work.events


def grade(
    assignment: Assignment, found: HandIns, marked: Iterable[Marked] | None = None
) -> Grading:
    """One student's files are joined, unless different people handed them in.

    A caller who shows progress or uses other processes gives `marked`, one for each file.
    """
    if marked is None:
        marked = (mark_file(assignment, *file) for file in found.files)
    damaged, read = list(found.damaged), list[Entry]()
    for (name, _), result in zip(found.files, marked, strict=True):
        if isinstance(result, str):
            damaged.append((name, result))
        else:
            student, events = result
            read.append(Entry(Work(student, events, follow(assignment, events)), (name,)))
    grading = Grading(unused=[name for name, _ in damaged] + found.others)
    grading.remarks += [Remark("Damaged", words + _whose(name)) for name, words in damaged]
    for name in found.others:
        grading.remarks.append(Remark("Ignored", f"{name} is no answer file.{_whose(name)}"))
    if found.junk:
        left = listed([name.rpartition("/")[2] for name in found.junk])
        grading.remarks.append(Remark("Ignored", f"Left by an operating system: {left}."))
    by_student: dict[tuple[str, int], list[Entry]] = {}
    for entry in read:
        by_student.setdefault((entry.work.student.id, entry.work.student.seat), []).append(entry)
    for theirs in by_student.values():
        apart = len({sender[:2] for entry in theirs for sender in entry.senders}) > 1
        groups: dict[str, list[Entry]] = {}
        for entry in theirs:
            groups.setdefault(entry.tag if apart else "", []).append(entry)
        grading.entries += [_joined(assignment, g, grading.remarks) for g in groups.values()]
        if apart:
            names = " and ".join(group[0].files[0] for group in groups.values())
            words = f"{names} began as one student's work, but different people handed them in."
            grading.remarks.append(Remark("Shared", words))
    grading.remarks += _changed(assignment, grading.entries)
    return grading


def _whose(name: str) -> str:
    return f" It was handed in by {sender.label}." if (sender := sender_of(name)) else ""


def _changed(assignment: Assignment, entries: Sequence[Entry]) -> Iterator[Remark]:
    for id in assignment.tasks:
        if names := [entry.work.student.name for entry in entries if id in entry.work.unsettled]:
            yield Remark(
                "Changed",
                f"The data, a link or a variable of {id!r} changed after "
                f"{counted(len(names), 'student')} answered it, so they get no mark yet: "
                f"{listed(names)}. Grade with the course as it was, or have them answer again, or "
                "override this exercise's points under Teach → Marks.",
            )


def _joined(assignment: Assignment, group: list[Entry], remarks: list[Remark]) -> Entry:
    first, events = group[0], list(group[0].work.events)
    for other in group[1:]:
        events += new_events(events, other.work.events)
        student, same = other.work.student, first.work.student
        changed = f", under the name {student.name!r}" * (student.name != same.name)
        changed += f", with {student.identifier!r}" * (student.identifier != same.identifier)
        words = f"{other.files[0]} is from the same student as {first.files[0]}{changed}."
        remarks.append(Remark("Duplicate", f"{words} They count as one."))
    # What they typed last is likelier to be right.
    latest = max(group, key=lambda entry: max((e.time for e in entry.work.events), default=0))
    others = dict.fromkeys(entry.work.student for entry in group)
    student = latest.work.student
    if not student.identifier:
        student = replace(student, identifier=max(other.identifier for other in others))
    earlier = tuple(other for other in others if other != student)
    files = tuple(entry.files[0] for entry in group)
    return Entry(Work(student, events, follow(assignment, events)), files, earlier)
