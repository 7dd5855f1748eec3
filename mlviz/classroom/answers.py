"""The answer file. It holds raw answers, and no marks."""

import json
from importlib.metadata import version
from typing import Annotated

import msgspec
from msgspec import Meta

from mlviz.classroom.assignment import MAX_SEATS, Assignment
from mlviz.classroom.datafile import Record, as_text, convert, in_field
from mlviz.classroom.joining import dated, one_draw_each
from mlviz.classroom.progress import MAX_EVENTS, Event, Work, follow, marked, unmarked
from mlviz.classroom.student import LONGEST_IDENTIFIER, Student, clean_name, visible
from mlviz.errors import InputError

VERSION = 1


class AnswerFile(Record, frozen=True, forbid_unknown_fields=False, omit_defaults=True):
    version: int
    written_by: str
    assignment: str
    student: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    name: str
    seat: Annotated[int, Meta(ge=1, le=MAX_SEATS)]
    events: Annotated[list[Event], Meta(max_length=MAX_EVENTS)]
    identifier: Annotated[str, Meta(max_length=LONGEST_IDENTIFIER)] = ""


def write_answers(assignment: Assignment, work: Work) -> bytes:
    # Only events with a basis may differ in their draw, or the file would be refused.
    agreeing = set(map(id, one_draw_each([event for event in work.events if not event.basis])))
    events = [unmarked(event) for event in work.events if event.basis or id(event) in agreeing]
    student = work.student
    who = student.origin, student.name, student.seat
    program = f"mlviz {version('mlviz')}"
    file = AnswerFile(VERSION, program, assignment.id, *who, events, student.identifier)
    return msgspec.json.format(msgspec.json.encode(file), indent=1)


def _check_storable(event: Event) -> None:
    """Python's JSON takes NaN and half a character, which a database could not give back."""
    try:
        msgspec.json.decode(msgspec.json.encode(event), type=Event)
    except (msgspec.MsgspecError, UnicodeError):
        raise InputError("It holds a number or a character that mlviz never writes.") from None


def read_answers(assignment: Assignment, name: str, data: bytes) -> Work:
    """Marked anew."""
    text = as_text(name, data)
    if not text.strip():
        raise InputError(f"{name} is empty.")
    if not text.lstrip().startswith("{"):
        raise InputError(f"{name} is not an answer file. mlviz saves those as mlviz-….json.")
    try:
        content = json.loads(text)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name} is not whole JSON: {error}.") from None
    file = convert(name, content, AnswerFile, VERSION)
    if file.assignment != assignment.id:
        raise InputError(
            f"{name} answers the assignment {file.assignment[:40]!r}, not {assignment.id!r}."
        )
    with in_field(name, "name"):
        called = clean_name(file.name)
    # Not held to `ask_for`, which the teacher may have set after this student began.
    student = Student(file.student, called, file.seat, identifier=visible(file.identifier))
    events, draws = [], dict[str, int]()
    for place, event in enumerate(dated(assignment, file.seat, file.events)):
        with in_field(name, f"events no. {place + 1}"):
            _check_storable(event)
            if not event.basis and draws.setdefault(event.exercise, event.draw) != event.draw:
                raise InputError("It is about other numbers than the exercise's earlier events.")
            events.append(marked(assignment, file.seat, event))
    return Work(student, events, follow(assignment, events))
