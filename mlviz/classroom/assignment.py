"""An assignment says which exercises are set, and on what terms. It also draws the variants."""

import hashlib
import os
import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from cachetools import LRUCache
from msgspec import Meta, structs

from mlviz.classroom.course_data import course_of, data_stamp, read_data
from mlviz.classroom.course_folder import assignment_in, exercises_in
from mlviz.classroom.datafile import Faults, Record, in_field, read_bytes, read_toml
from mlviz.classroom.exercises import EXERCISES
from mlviz.classroom.exercises.base import Answer, Exercise, Field, Verdict
from mlviz.classroom.exercises.from_toml import read_exercise
from mlviz.classroom.typed_number import read_number
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.paths import DATA

VERSION = 1
MAX_SEATS = 9999
MAX_KEPT = 1500  # variants
LAB = DATA / "lab.toml"
ID = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}\Z"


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


class OwnTask(Task, frozen=True, kw_only=True):
    """One whose exercise is a file of the course. It is plain data, which any process can use."""

    file: str
    stamp: str  # of that file and of the course's data, so that an edit is read anew

    @property
    def exercise(self) -> type[Exercise]:
        return _own_exercise(self.file, self.stamp)


class Assignment(Record, frozen=True):
    version: int
    id: Annotated[str, Meta(pattern=ID, description="Use up to 40 letters, digits, - and _")]
    exercises: Annotated[tuple[Task, ...], Meta(min_length=1)]
    title: Annotated[str, Meta(max_length=200)] = "Exercises"
    ask_for: Literal["name", "id", "email"] = "name"  # the last two besides the name

    @property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.exercises}

    @property
    def points(self) -> float:
        return sum(task.points for task in self.exercises)

    def variant(self, task: Task, seat: int, draw: int | None = None) -> "Variant":
        """A seat's first fair draw. Stored work names its draw, so no rounding can change it."""
        with _dealing[hash((task, seat)) % len(_dealing)]:  # two threads need not both search
            if draw is None:
                return _search(self.id, task, seat)
            return _repeat(self.id, task, seat, draw)


def assignment_file(path: str | Path | None) -> Path:
    """A course's folder stands for its one assignment, and nothing for the built-in lab."""
    path = Path(path or LAB)
    return assignment_in(path) if os.path.isdir(path) else path  # noqa: PTH112 (it never raises)


def read_assignment(path: str | Path | None = None) -> Assignment:
    """With the exercises and the data of the course whose folder holds it."""
    faults = Faults()
    assignment = sound_part(assignment_file(path), faults)
    faults.raise_any()
    return assignment


def sound_part(path: Path, faults: Faults) -> Assignment:
    """Without the exercises that cannot be set. `faults` gets the reasons."""
    assignment, tasks = read_toml(path, Assignment, VERSION), []
    course = course_of(path)
    own = {} if course.resolve() == DATA.resolve() else exercises_in(course)  # ours are built in
    for place, task in enumerate(assignment.exercises):
        with faults.noting():
            with in_field(path.name, f"exercises no. {place + 1}.id"):
                if task.id not in (known := {**EXERCISES, **own}):
                    raise InputError(f"It must be one of {', '.join(known)}, not {task.id!r}.")
                if any(task.id == other.id for other in assignment.exercises[:place]):
                    raise InputError(f"{task.id!r} is set twice.")
            task = own_task(task, own[task.id]) if task.id in own else task
            controls = task.exercise.controls
            with in_field(path.name, f"exercises no. {place + 1}.controls"):
                if task.controls is not None and not controls:
                    raise InputError(f"{task.id!r} has no controls to lock.")
                if task.controls is not None and not set() < set(task.controls) <= set(controls):
                    raise InputError(f"List at least one of {', '.join(controls)}, and no other.")
            tasks.append(task)
    return structs.replace(assignment, exercises=tuple(tasks))


def own_task(task: Task, path: Path) -> OwnTask:
    if not re.fullmatch(ID, path.stem):
        raise InputError(f"{path.name}: An exercise's file is named with letters, digits, - and _.")
    stamp = hashlib.sha256(read_bytes(path)).hexdigest() + data_stamp(course_of(path.parent))
    return OwnTask(**structs.asdict(task), file=str(path), stamp=stamp)


@cache
def _own_exercise(file: str, stamp: str) -> type[Exercise]:
    return read_exercise(Path(file), read_data(course_of(Path(file).parent)))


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

    def rests_on(self, basis: str) -> bool:
        """Whether it still has the numbers that it had when this was its basis."""
        return set(basis.split()) <= set(self.exercise.basis.split())

    def with_numbers(self, answer: Answer) -> Answer:
        """In place of the text that was typed into its blanks for numbers."""
        blanks = (f for f in self.fields if isinstance(f, Field) and f.form == "number")
        typed = (f for f in blanks if isinstance(answer.get(f.name), str))
        return {**answer, **{f.name: read_number(f.label, answer[f.name]) for f in typed}}

    def check_filled_in(self, answer: Answer) -> None:
        """Apart from `mark`, which must still take every answer that is stored."""
        for field in self.fields:
            if answer.get(field.name) == []:
                raise InputError(f"“{field.label}” needs an answer.")
        self.exercise.check(self.whole(answer))

    def mark(self, answer: Answer) -> Verdict:
        return self.exercise.mark(self.whole(answer))

    def flaw(self) -> str:
        """Why it should not be set, or nothing."""
        exercise = self.exercise
        if flaw := exercise.flaw():
            return flaw
        if not self.mark(exercise.solution).correct:
            return "its solution does not pass"
        for mistake, answer in exercise.wrong_answers.items():
            if exercise.mark(answer).mistake != mistake:
                return f"the mistake {mistake!r} is not recognised"
        try:
            return "the defaults pass" * self.mark(exercise.defaults).correct
        except InputError:
            return ""


_dealing = [threading.Lock() for _ in range(64)]


def _draw(assignment: str, task: Task, seat: int, draw: int) -> Variant:
    digest = hashlib.sha256(f"{assignment} {seat} {task.id} {draw}".encode()).digest()
    rng = np.random.RandomState(int.from_bytes(digest[:4], "big"))
    return Variant(task.exercise(rng), draw, task.locked)


_dealt: LRUCache[tuple[str, Task, int, int], Variant] = LRUCache(MAX_KEPT)
_keeping = threading.Lock()


@lru_cache(maxsize=MAX_KEPT)
def _search(assignment: str, task: Task, seat: int) -> Variant:
    flaws = defaultdict[str, list[str]](list)  # by the first sentence, as numbers may follow it
    for draw in range(task.exercise.max_draws):
        variant = _draw(assignment, task, seat, draw)
        if not (flaw := variant.flaw()):
            with _keeping:  # with all that it has measured
                return _dealt.setdefault((assignment, task, seat, draw), variant)
        flaws[re.split(r"\. (?=[A-Z])", flaw)[0]].append(flaw)
    commonest = max(flaws.values(), key=len)[0]
    raise InputError(f"No fair variant of {task.id!r} was found for seat {seat}: {commonest}.")


def _repeat(assignment: str, task: Task, seat: int, draw: int) -> Variant:
    with _keeping:
        variant = _dealt.get(key := (assignment, task, seat, draw))
    variant = variant or _draw(*key)
    with _keeping:
        return _dealt.setdefault(key, variant)
