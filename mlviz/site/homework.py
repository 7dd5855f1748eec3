"""Homework on the static site. The browser keeps the work, and sends it with every request."""

import json
import secrets
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from msgspec import Struct, structs

from mlviz.classroom.answers import read_answers, write_answers
from mlviz.classroom.assignment import MAX_SEATS, Assignment, Variant
from mlviz.classroom.datafile import Record, convert
from mlviz.classroom.exercises.base import Answer, Field
from mlviz.classroom.joining import dated, new_events, one_draw_each
from mlviz.classroom.progress import Event, Work, follow, marked, next_event, unmarked
from mlviz.classroom.student import Student, clean_identifier, clean_name
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.words import listed

VERSION = 1
STORED = "The work in this browser"

Typed = dict[str, str | list[str]]  # what stands in a form's blanks, by name


class Stored(Record, frozen=True):
    """Unlike an answer file it has the marks, or each visit would run every try again."""

    version: int
    student: Student
    events: list[Event]
    stamp: str = ""  # of the course's files, by which they were marked


class Request(Struct):
    stored: str = ""
    exercise: str = ""
    action: str = ""
    answer: Typed = {}
    details: Typed = {}  # the student's name and identifier
    file_name: str = ""
    file: bytes = b""


@dataclass
class Homework:
    """One student's work on the exercises that a browser can run."""

    whole: Assignment
    obstacles: dict[str, str]  # why an exercise needs the app, by its id
    stamp: str
    student: Student | None = None
    events: list[Event] = field(default_factory=list)

    @property
    def assignment(self) -> Assignment:
        """Answers to the other exercises stay in the work, unmarked."""
        live = tuple(task for task in self.whole.exercises if task.id not in self.obstacles)
        return structs.replace(self.whole, exercises=live)

    @property
    def work(self) -> Work:
        if self.student is None:
            raise InputError("Give your name first.")
        return Work(self.student, self.events, follow(self.assignment, self.events))

    def load(self, text: str) -> None:
        try:
            content = json.loads(text)
        except ValueError:
            raise InputError(f"{STORED} is damaged.") from None
        stored = convert(STORED, content, Stored, VERSION)
        self.student, self.events = stored.student, stored.events
        if stored.stamp != self.stamp:  # the teacher may have corrected an answer, or the data
            events = dated(self.assignment, stored.student.seat, stored.events)
            self.events = [self._marked_again(event) for event in events]

    def _marked_again(self, event: Event) -> Event:
        try:
            return marked(self.assignment, self.work.student.seat, event)
        except InputError:
            return unmarked(event)

    def stored(self) -> str:
        if self.student is None:
            return ""
        return msgspec.json.encode(Stored(VERSION, self.student, self.events, self.stamp)).decode()

    def answer_file(self) -> dict[str, str]:
        name = f"mlviz-{self.whole.id}-{self.work.student.seat}.json"
        return {"name": name, "text": write_answers(self.whole, self.work).decode()}

    def set_details(self, typed: Typed) -> None:
        """Starts the work, or corrects whose it is."""
        student = self.student or Student(
            secrets.token_hex(8), "", 1 + secrets.randbelow(MAX_SEATS)
        )
        name = clean_name(str(typed.get("name", student.name)))
        given = str(typed.get("identifier", student.identifier))
        identifier = clean_identifier(self.whole.ask_for, given)
        self.student = replace(student, name=name, identifier=identifier)

    def take_in(self, file_name: str, data: bytes) -> None:
        """Adds an answer file to the same student's work, so that neither loses anything."""
        work = read_answers(self.assignment, file_name, data)
        student = self.student or work.student
        if (student.id, student.seat) != (work.student.id, work.student.seat):
            raise InputError(
                f"{file_name} is the work of {work.student.label}, and this browser holds that of "
                f"{student.label}. Save your answer file, press Leave, and open it then."
            )
        self.student = student
        both = [*self.events, *new_events(self.events, work.events)]
        self.events = one_draw_each(both)
        if left := {e.exercise for e in both if e.kind == "answer" and e not in self.events}:
            raise InputError(
                f"{file_name} was added. But you have answered {listed(sorted(left))} in two "
                "places, with other numbers in each. Only the first of the two counts."
            )

    def chosen(self, asked: str) -> str:
        """Unless the address names one, the exercise that the student was last at."""
        if asked in self.whole.tasks:
            return asked
        return (self.work.current or next(iter(self.work.progress.values()))).task.id

    def variant(self, exercise: str) -> Variant:
        """The first visit is recorded, so that the numbers stay the same on any machine."""
        if self.work.progress[exercise].opened is None:
            self.record(exercise, "opened", {})
        progress = self.work.progress[exercise]
        return self.assignment.variant(progress.task, self.work.student.seat, progress.draw)

    def record(self, exercise: str, kind: Any, answer: Answer) -> None:
        self.events.append(next_event(self.assignment, self.work, exercise, kind, answer))

    def draft(self, exercise: str, typed: Typed) -> Answer:
        """What was typed or turned, over the last answer, over the defaults."""
        fields, answers = self.variant(exercise).fields, self.work.progress[exercise].answers
        draft = {each.name: each.default for each in fields} | (
            answers[-1].answer if answers else {}
        )
        if self.work.progress[exercise].finished:
            typed = typed if self.variant(exercise).exercise.kind == "tune" else {}
        return {each.name: _read(each, typed.get(each.name), draft[each.name]) for each in fields}


def _read(blank: Field | Knob, typed: str | list[str] | None, otherwise: Any) -> Any:
    if typed is None:
        return otherwise
    if isinstance(blank, Knob):
        try:
            return blank.parse(str(typed), widget=True)
        except InputError:  # the teacher has changed its range since
            return otherwise
    return typed  # a number is read when it is handed in
