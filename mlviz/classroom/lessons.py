"""Lessons are TOML files. docs/lessons.md describes them."""

import os
import threading
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from mlviz.classroom.course_file import CourseFile, NamedRun
from mlviz.classroom.datafile import Record, in_field, read_toml
from mlviz.errors import InputError
from mlviz.paths import DATA
from mlviz.runs.link import Link

VERSION, LESSONS = 1, "MLVIZ_LESSONS"

Panel = Literal[
    "original", "learned", "matrix", "risk", "objective", "error", "loss", "landscape", "cone"
]
Panels = Annotated[tuple[Panel, ...], Meta(min_length=1, max_length=4)]


class RunSpec(NamedRun, frozen=True):
    label: str = ""  # of its button; without one it only supplies numbers
    controls: tuple[str, ...] = ()
    panels: Panels | None = None
    pin: str = ""  # a run to play beside it


class Bar(Record, frozen=True):
    label: str
    value: str


class Bars(Record, frozen=True):
    title: str
    bars: Annotated[tuple[Bar, ...], Meta(min_length=1)]
    percent: bool = False


class LessonFile(Record, frozen=True):
    version: int
    title: str
    question: str
    choices: Annotated[tuple[str, ...], Meta(min_length=2)]
    answer: int  # its place among the choices, from 1
    explanation: str
    runs: Annotated[tuple[RunSpec, ...], Meta(min_length=1)]
    formula: str = ""
    panels: Panels = ("original", "learned", "error")
    claims: tuple[str, ...] = ()
    chart: Bars | None = None


class Lesson(CourseFile[LessonFile]):
    @cached_property
    def runs(self) -> dict[str, RunSpec]:
        return {run.name: run for run in self.spec.runs}

    @property
    def shown(self) -> dict[str, str]:
        return {run.name: run.label for run in self.spec.runs if run.label}

    def link(self, run: str) -> Link:
        link, pin = self.links[run], self.runs[run].pin
        return link._replace(pinned=self.links[pin].experiment) if pin else link

    def texts(self) -> dict[str, str]:
        spec = self.spec
        choices = " ".join(spec.choices)
        return {"question": spec.question, "explanation": spec.explanation, "choices": choices}

    def expressions(self) -> Iterator[tuple[str, str]]:
        yield from super().expressions()
        for place, bar in enumerate(self.spec.chart.bars if self.spec.chart else ()):
            yield f"chart.bars no. {place + 1}.value", bar.value


def read_lesson(path: Path) -> Lesson:
    """Finds every mistake that shows without running a solver."""
    lesson = Lesson(path.name, spec := read_toml(path, LessonFile, VERSION))
    with in_field(path.name, "answer"):
        if not 1 <= spec.answer <= len(spec.choices):
            raise InputError(f"It must be from 1 to {len(spec.choices)}, the number of choices.")
    with in_field(path.name, "runs"):
        if len(lesson.runs) < len(spec.runs) or len(set(lesson.shown.values())) < len(lesson.shown):
            raise InputError("Two runs have the same name or label.")
        if not lesson.shown:
            raise InputError("At least one run needs a label, or there is nothing to show.")
    lesson.check_runs()
    for place, run in enumerate(spec.runs):
        link, field = lesson.links[run.name], f"runs no. {place + 1}"
        with in_field(path.name, f"{field}.controls"):
            if unknown := set(run.controls) - set(knobs := link.experiment.knobs):
                raise InputError(f"{min(unknown)!r} is not among the knobs {', '.join(knobs)}.")
        with in_field(path.name, f"{field}.pin"):
            if run.pin and run.pin not in lesson.runs:
                raise InputError(f"There is no run {run.pin!r}.")
    return lesson


def read_course(folder: Path) -> dict[str, Lesson]:
    """In the order of the files' names."""
    if not (paths := sorted(folder.glob("[!.]*.toml"))):
        raise InputError(f"{folder} is not a folder with lessons (.toml files) in it.")
    lessons: dict[str, Lesson] = {}
    for lesson in map(read_lesson, paths):
        if (other := lessons.setdefault(lesson.id, lesson)) is not lesson:
            raise InputError(f"{other.file_name} and {lesson.file_name} would share a link.")
    return lessons


_reading = threading.Lock()


def course() -> dict[str, Lesson]:
    with _reading:  # or each student who arrives meanwhile would read it too
        return _course()


@cache
def _course() -> dict[str, Lesson]:
    return read_course(Path(os.environ.get(LESSONS) or DATA / "lessons"))
