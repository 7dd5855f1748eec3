"""Lessons are TOML files. docs/lessons.md describes them."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from mlviz.classroom.bars import Bar
from mlviz.classroom.course_data import LESSONS as LESSONS
from mlviz.classroom.course_data import course_of, read_data
from mlviz.classroom.course_file import BLANK, CourseFile, NamedRun
from mlviz.classroom.datafile import Faults, Record, read_toml
from mlviz.errors import InputError
from mlviz.paths import DATA
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.link import Link

VERSION = 1

Panel = Literal[
    "original", "learned", "matrix", "risk", "objective", "error", "loss", "landscape", "cone"
]
Panels = Annotated[tuple[Panel, ...], Meta(min_length=1, max_length=4)]


class RunSpec(NamedRun, frozen=True):
    label: str = ""  # of its button; without one it only supplies numbers
    controls: tuple[str, ...] = ()
    panels: Panels | None = None
    pin: str = ""  # a run to play beside it
    text: str = ""  # what to see in its picture
    timeline: bool = True  # without it, the picture stands still


class Thumbnail(Record, frozen=True):
    run: str = ""  # by default the first that has a label
    shows: Literal["data", "metric", "learned", "matrix"] = "data"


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
    further: bool = False  # whether it is outside the numbered course
    teaser: str = ""  # the question in one line, for the index
    thumbnail: Thumbnail = Thumbnail()


class Lesson(CourseFile[LessonFile]):
    @cached_property
    def runs(self) -> dict[str, RunSpec]:
        return {run.name: run for run in self.spec.runs}

    @property
    def shown(self) -> dict[str, str]:
        return {run.name: run.label for run in self.spec.runs if run.label}

    @property
    def teaser(self) -> str:
        """By default the question's last sentence, as plain text."""
        words = re.sub(r"[*$`\\]", "", BLANK.sub("…", " ".join(self.spec.question.split())))
        return self.spec.teaser or re.split(r"(?<=[.?!]) (?=[A-Z])", words)[-1]

    def link(self, run: str) -> Link:
        """With the details on, unless it spells them: lessons speak of the eigenvalues' bars."""
        link, pin = self.links[run], self.runs[run].pin
        if not re.search(r"\bdetails=", self.runs[run].link):
            link = link._replace(view=replace(link.view, details=True))
        return link._replace(pinned=self.links[pin].experiment) if pin else link

    def scene_spec(self, run: str, link: Link) -> SceneSpec:
        """The run's panels. `link` is the run's own, or what a visitor has made of it."""
        panels = self.runs[run].panels or self.spec.panels
        shared = tuple(each.experiment for each in self.links.values())
        return SceneSpec(link.experiment, link.view, link.pinned, panels, shared)

    def text_field(self, run: str) -> str:
        return f"runs no. {list(self.runs).index(run) + 1}.text"

    def texts(self) -> dict[str, str]:
        spec = self.spec
        choices = " ".join(spec.choices)
        own = {self.text_field(run.name): run.text for run in spec.runs if run.text}
        return {
            "question": spec.question,
            "explanation": spec.explanation,
            "choices": choices,
        } | own

    def formulas(self) -> dict[str, str]:
        return {"formula": self.spec.formula}

    def checks(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield from super().checks()
        for place, run in enumerate(self.spec.runs):
            if run.label:
                yield f"runs no. {place + 1}", partial(self._check_panels, run.name)

    def _check_panels(self, run: str) -> None:
        spec, player = self.scene_spec(run, self.link(run)), PlayerState()
        with player.held(spec):
            drawn = player.scene(spec).stage()["panels"]
        if missing := [name for name in spec.panels if name not in drawn]:
            raise InputError(f"This run has no panel {missing[0]!r}.")

    def expressions(self) -> Iterator[tuple[str, str]]:
        yield from super().expressions()
        for place, bar in enumerate(self.spec.chart.bars if self.spec.chart else ()):
            yield f"chart.bars no. {place + 1}.value", bar.value


def read_lesson(path: Path) -> Lesson:
    """Finds every mistake that shows without running a solver."""
    spec, faults = read_toml(path, LessonFile, VERSION), Faults()
    lesson = Lesson(path.name, spec, read_data(course_of(path.parent)))
    with faults.noting(path.name, "answer"):
        if not 1 <= spec.answer <= len(spec.choices):
            raise InputError(f"It must be from 1 to {len(spec.choices)}, the number of choices.")
    with faults.noting(path.name, "runs"):
        if len(lesson.runs) < len(spec.runs) or len(set(lesson.shown.values())) < len(lesson.shown):
            raise InputError("Two runs have the same name or label.")
        if not lesson.shown:
            raise InputError("At least one run needs a label, or there is nothing to show.")
    with faults.noting(path.name, "thumbnail.run"):
        if spec.thumbnail.run and spec.thumbnail.run not in lesson.runs:
            raise InputError(f"There is no run {spec.thumbnail.run!r}.")
    with faults.noting():
        lesson.check_runs()
    for place, run in enumerate(spec.runs):
        field = f"runs no. {place + 1}"
        with faults.noting(path.name, f"{field}.controls"):
            link = lesson.links[run.name]
            unknown = set(run.controls) - set(knobs := link.experiment.knobs)
            if unknown and not link.notices:
                raise InputError(f"{min(unknown)!r} is not among the knobs {', '.join(knobs)}.")
        with faults.noting(path.name, f"{field}.pin"):
            if run.pin and run.pin not in lesson.runs:
                raise InputError(f"There is no run {run.pin!r}.")
    faults.raise_any()
    return lesson


def toml_files(folder: Path) -> list[Path]:
    """In the order of their names, without hidden ones."""
    return sorted(folder.glob("[!.]*.toml"))


def read_course(folder: Path) -> dict[str, Lesson]:
    """In the order of the files' names, with those that go further last."""
    if not (paths := toml_files(folder)):
        raise InputError(f"{folder} is not a folder with lessons (.toml files) in it.")
    lessons: dict[str, Lesson] = {}
    found, faults = [], Faults()
    for path in paths:
        with faults.noting():
            found.append(read_lesson(path))
    faults.raise_any()
    for lesson in sorted(found, key=lambda each: each.spec.further):
        if (other := lessons.setdefault(lesson.id, lesson)) is not lesson:
            raise InputError(f"{other.file_name} and {lesson.file_name} would share a link.")
    return lessons


def numbered_titles() -> dict[str, str]:
    """By id. Those that go further have no order, and so no number."""
    return {
        id: lesson.title if lesson.spec.further else f"{number}. {lesson.title}"
        for number, (id, lesson) in enumerate(course().items(), 1)
    }


_reading = threading.Lock()


def course() -> dict[str, Lesson]:
    with _reading:  # or each student who arrives meanwhile would read it too
        return _course()


@cache
def _course() -> dict[str, Lesson]:
    return read_course(Path(os.environ.get(LESSONS) or DATA / "lessons"))
