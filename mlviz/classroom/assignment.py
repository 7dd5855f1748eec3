"""An assignment says which exercises are set, and on what terms. It also draws the variants."""

import hashlib
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from mlviz.classroom.datafile import Record, in_field, read_toml
from mlviz.classroom.exercises import EXERCISES
from mlviz.classroom.exercises.base import Answer, Exercise, Field, Verdict
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.paths import DATA

VERSION = 1
MAX_SEATS = 9999
MAX_KEPT = 1500  # variants
LAB = DATA / "lab.toml"


class Task(Record, frozen=True):
    """One exercise, as it is set."""

    id: str
    points: Annotated[float, Meta(ge=0, le=1000)] = 1.0
    attempts: Annotated[int, Meta(ge=0)] | None = None  # 0: any number
    hints: Annotated[int, Meta(ge=0, le=2)] = 2
    solution: bool = True  # whether the worked one is offered
    controls: tuple[str, ...] | None = None  # the others are fixed at the solution's values

    @property
    def exercise(self) -> type[Exercise]:
        return EXERCISES[self.id]

    @property
    def tries(self) -> int:
        usual = 1 if self.exercise.kind in ("predict", "judge") else 0
        return usual if self.attempts is None else self.attempts

    @property
    def locked(self) -> tuple[str, ...]:
        every = self.exercise.controls
        return tuple(name for name in every if name not in (self.controls or every))


class Assignment(Record, frozen=True):
    version: int
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}\Z")]
    exercises: Annotated[tuple[Task, ...], Meta(min_length=1)]
    title: Annotated[str, Meta(max_length=200)] = "Exercises"
    ask_for: Literal["name", "id", "email"] = "name"  # the last two besides the name

    @property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.exercises}

    def variant(self, task: Task, seat: int, draw: int | None = None) -> "Variant":
        """A seat's first fair draw. Stored work names its draw, so no rounding can change it."""
        with _dealing[hash((task, seat)) % len(_dealing)]:  # two threads need not both search
            found = _search(self.id, task, seat)
        return found if draw in (None, found.draw) else _repeat(self.id, task, seat, draw)


def read_assignment(path: str | Path | None = None) -> Assignment:
    """By default the built-in lab."""
    path = Path(path or LAB)
    assignment = read_toml(path, Assignment, VERSION)
    for place, task in enumerate(assignment.exercises):
        with in_field(path.name, f"exercises no. {place + 1}.id"):
            if task.id not in EXERCISES:
                raise InputError(f"It must be one of {', '.join(EXERCISES)}, not {task.id!r}.")
            if any(task.id == other.id for other in assignment.exercises[:place]):
                raise InputError(f"{task.id!r} is set twice.")
        with in_field(path.name, f"exercises no. {place + 1}.controls"):
            if task.controls is not None and not (known := task.exercise.controls):
                raise InputError(f"{task.id!r} has no controls to lock.")
            if task.controls is not None and not set() < set(task.controls) <= set(known):
                raise InputError(f"List at least one of {', '.join(known)}, and no other.")
    return assignment


@dataclass(frozen=True)
class Variant:
    exercise: Exercise
    draw: int
    locked: tuple[str, ...]

    @property
    def fields(self) -> list[Field | Knob]:
        return [field for field in self.exercise.fields if field.name not in self.locked]

    def whole(self, answer: Answer) -> Answer:
        return {**answer, **{name: self.exercise.solution[name] for name in self.locked}}

    def check_filled_in(self, answer: Answer) -> None:
        """Apart from `mark`, which must still take every answer that is stored."""
        for field in self.fields:
            if answer.get(field.name) == []:
                raise InputError(f"“{field.label}” needs an answer.")

    def mark(self, answer: Answer) -> Verdict:
        return self.exercise.mark(self.whole(answer))

    def flaw(self) -> str:
        """Why it should not be set, or nothing."""
        exercise = self.exercise
        if flaw := exercise.flaw():
            return flaw
        if not self.mark(exercise.solution).correct:
            return "its solution does not pass"
        for mistake in exercise.mistakes:
            if exercise.mark(exercise.wrong_answers[mistake]).mistake != mistake:
                return f"the mistake {mistake!r} is not recognised"
        try:
            return "the defaults pass" * self.mark(exercise.defaults).correct
        except InputError:
            return ""


_dealing = [threading.Lock() for _ in range(64)]


def _draw(assignment: str, exercise: str, seat: int, draw: int) -> Exercise:
    digest = hashlib.sha256(f"{assignment} {seat} {exercise} {draw}".encode()).digest()
    return EXERCISES[exercise](np.random.RandomState(int.from_bytes(digest[:4], "big")))


@lru_cache(maxsize=MAX_KEPT)
def _search(assignment: str, task: Task, seat: int) -> Variant:
    for draw in range(task.exercise.max_draws):
        variant = Variant(_draw(assignment, task.id, seat, draw), draw, task.locked)
        if not (flaw := variant.flaw()):
            return variant
    raise InputError(f"No fair variant of {task.id!r} was found for seat {seat}: {flaw}.")


@lru_cache(maxsize=MAX_KEPT)
def _repeat(assignment: str, task: Task, seat: int, draw: int) -> Variant:
    return Variant(_draw(assignment, task.id, seat, draw), draw, task.locked)
