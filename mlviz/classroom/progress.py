"""A student's work is a list of events. Marks are always worked out from those."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta, structs

from mlviz.classroom.assignment import Assignment, Task
from mlviz.classroom.datafile import Record
from mlviz.classroom.exercises.base import Answer, Given
from mlviz.classroom.student import Student
from mlviz.errors import InputError

MAX_EVENTS = 1000  # of one student
STUCK_TRIES = 3
STUCK_TIME = 1.5  # times an exercise's minutes

EventKind = Literal["opened", "answer", "hint", "solution"]


class Event(Record, frozen=True, omit_defaults=True):
    exercise: str
    draw: Annotated[int, Meta(ge=0)]
    kind: EventKind
    time: float  # seconds since 1970
    answer: dict[str, Given] = {}  # noqa: RUF012 (msgspec copies it)
    basis: Annotated[str, Meta(max_length=2000)] = ""  # its variant's, at that time
    # What marking found. An answer file's are never believed.
    correct: bool = False
    mistake: str = ""
    outdated: bool = False  # it is about numbers that the exercise no longer has


@dataclass
class Progress:
    """Of one student in one exercise."""

    task: Task
    opened: Event | None = None
    answers: list[Event] = field(default_factory=list)  # those that count
    hints: int = 0
    solution: bool = False  # whether they asked for it
    override: float | None = None
    outdated: bool = False  # whether their last answer is, so that it cannot be marked

    def add(self, event: Event) -> None:
        if event.kind == "answer":
            self.outdated = event.outdated and not self.passed
        elif event.kind == "solution" and not event.outdated:
            self.outdated = False
        if event.outdated and event.kind in ("opened", "answer"):
            return  # it uses up no try, and the student is dealt the new numbers
        if not event.outdated:
            self.opened = event if event.kind == "opened" else self.opened or event
        if event.kind == "answer" and not self.finished:
            self.answers.append(event)
        self.hints = min(self.hints + (event.kind == "hint"), self.task.hints)
        self.solution |= event.kind == "solution" and not self.finished

    @property
    def draw(self) -> int | None:
        """That of their variant, once they have seen it."""
        return self.opened.draw if self.opened else None

    @property
    def passed(self) -> bool:
        return bool(self.answers) and self.answers[-1].correct

    @property
    def finished(self) -> bool:
        return self.passed or self.solution or 0 < self.task.tries <= len(self.answers)

    @property
    def points(self) -> float:
        return self.task.points * self.passed if self.override is None else self.override

    @property
    def unsettled(self) -> bool:
        """Whether its points are unknown until the teacher decides."""
        return self.outdated and self.override is None and self.task.points > 0

    def seconds(self, now: float) -> float:
        """Since they last came to it."""
        return 0 if self.opened is None else now - self.opened.time

    def stuck(self, now: float) -> bool:
        if self.finished:
            return False
        late = self.seconds(now) > STUCK_TIME * 60 * self.task.exercise.minutes
        return late or len(self.answers) >= STUCK_TRIES


def follow(assignment: Assignment, events: Iterable[Event]) -> dict[str, Progress]:
    """Work on an exercise that is no longer set is passed over."""
    found = {task.id: Progress(task) for task in assignment.exercises}
    for event in sorted(events, key=lambda event: event.time):  # files may come in any order
        if event.exercise in found:
            found[event.exercise].add(event)
    return found


def marked(assignment: Assignment, seat: int, event: Event) -> Event:
    """With what marking finds now. Raises InputError if it holds no usable answer."""
    if event.outdated:
        return event
    if event.kind != "answer" or (task := assignment.tasks.get(event.exercise)) is None:
        return unmarked(event)
    verdict = assignment.variant(task, seat, event.draw).exercise.mark(event.answer)
    return structs.replace(event, correct=verdict.correct, mistake=verdict.mistake)


def unmarked(event: Event) -> Event:
    return structs.replace(event, correct=False, mistake="", outdated=False)


@dataclass(frozen=True)
class Work:
    """All that one student did."""

    student: Student
    events: Sequence[Event]
    progress: dict[str, Progress]

    @property
    def points(self) -> float:
        return sum(progress.points for progress in self.progress.values())

    @property
    def unsettled(self) -> list[str]:
        """The exercises whose points are unknown, and so are missing from `points`."""
        return [id for id, progress in self.progress.items() if progress.unsettled]

    @property
    def current(self) -> Progress | None:
        """The exercise that they last touched."""
        return self.progress.get(self.events[-1].exercise) if self.events else None


def next_event(
    assignment: Assignment, work: Work, exercise: str, kind: EventKind, answer: Answer
) -> Event:
    """What a student does now, marked. Raises InputError for what must cost no try."""
    progress, seat = work.progress[exercise], work.student.seat
    if len(work.events) >= MAX_EVENTS:
        raise InputError(f"You have reached the limit of {MAX_EVENTS:,} tries in all.")
    if kind == "answer" and progress.finished:
        raise InputError("This exercise is finished, so no further answer counts.")
    variant = assignment.variant(progress.task, seat, progress.draw)
    if kind == "answer":
        answer = variant.with_numbers(answer)
        variant.check_filled_in(answer)
    # With the locked controls, so that it still stands if the teacher changes those.
    given = variant.whole(answer) if kind == "answer" else {}
    now = round(time.time(), 1)
    event = Event(exercise, variant.draw, kind, now, dict(given), variant.exercise.basis)
    return marked(assignment, seat, event)
