"""Lessons are TOML files. docs/lessons.md describes them."""

import math
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from msgspec import Meta

from mlviz.classroom.datafile import Record, in_field, read_toml
from mlviz.classroom.expression import evaluate
from mlviz.classroom.facts import Facts
from mlviz.errors import InputError
from mlviz.paths import DATA
from mlviz.runs.link import Link, read_link
from mlviz.words import number, percent

VERSION, LESSONS = 1, "MLVIZ_LESSONS"
SEEDS = 5
MEAN = "mean:"
BLANK = re.compile(r"<<\s*(.*?)\s*(%?)\s*>>", re.DOTALL)

Panel = Literal["original", "learned", "matrix", "risk", "objective", "error"]
Panels = Annotated[tuple[Panel, ...], Meta(min_length=1, max_length=4)]


class RunSpec(Record, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*\Z")]
    link: str  # a Playground link, or its query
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


@dataclass(frozen=True, eq=False)
class Lesson:
    file_name: str
    spec: LessonFile

    @property
    def id(self) -> str:
        """The file's name, without the number that orders it."""
        return re.sub(r"^\d+[-_ ]", "", Path(self.file_name).stem)

    @property
    def title(self) -> str:
        return self.spec.title

    @cached_property
    def runs(self) -> dict[str, RunSpec]:
        return {run.name: run for run in self.spec.runs}

    @property
    def shown(self) -> dict[str, str]:
        return {run.name: run.label for run in self.spec.runs if run.label}

    @cached_property
    def links(self) -> dict[str, Link]:
        queries = {name: run.link.rpartition("?")[2] for name, run in self.runs.items()}
        return {name: read_link(dict(parse_qsl(query))) for name, query in queries.items()}

    def link(self, run: str) -> Link:
        link, pin = self.links[run], self.runs[run].pin
        return link._replace(pinned=self.links[pin].experiment) if pin else link

    def value(self, expression: str, shift: int = 0) -> float:
        """On the seed `shift` after the pictured one, or as a mean over that and the next few."""
        shifts = range(shift, shift + (SEEDS if expression.startswith(MEAN) else 1))
        facts = {n: Facts(link.experiment, link.step, shifts) for n, link in self.links.items()}
        return _number(expression, facts)

    def filled(self, field: str, text: str) -> str:
        """The text with a computed number in each <<blank>>."""

        def fill(blank: re.Match[str]) -> str:
            value = round(self.value(blank[1]), 9) + 0
            if blank[2]:
                return percent(value)
            return f"{value:,.0f}" if value.is_integer() else number(value, 3)

        with in_field(self.file_name, field):
            return BLANK.sub(fill, text)

    def measure_ahead(self) -> None:
        """The numbers are kept, for every visitor."""
        with suppress(InputError):  # the page reports it
            for field, expression in self.expressions():
                if not field.startswith("claims"):
                    self.value(expression)

    def faults(self) -> Iterator[str]:
        """Numbers that cannot be measured, and claims that fail on one of the first seeds."""
        for field, expression in self.expressions():
            claim = field.startswith("claims")
            shifts = range(SEEDS if claim and MEAN not in expression else 1)
            try:
                with in_field(self.file_name, field):
                    values = [self.value(expression, shift) for shift in shifts]
                    if not all(map(math.isfinite, values)):
                        raise InputError(f"{expression} is not a number.")
                    if claim and (failed := values.count(0)):
                        where = f"on {failed} of {SEEDS} seeds" if values[1:] else "on average"
                        raise InputError(f"{expression} fails {where}.")
            except InputError as error:
                yield str(error)

    def expressions(self) -> Iterator[tuple[str, str]]:
        """Each one in the file, after its field."""
        spec = self.spec
        texts = {"question": spec.question, "explanation": spec.explanation}
        for field, text in (texts | {"choices": " ".join(spec.choices)}).items():
            yield from ((field, blank[1]) for blank in BLANK.finditer(text))
        yield from ((f"claims no. {i + 1}", claim) for i, claim in enumerate(spec.claims))
        for place, bar in enumerate(spec.chart.bars if spec.chart else ()):
            yield f"chart.bars no. {place + 1}.value", bar.value


def _number(expression: str, facts: Mapping[str, Any]) -> float:
    value = evaluate(expression.removeprefix(MEAN), facts, math.inf)
    if value.size != 1:
        raise InputError(f"{expression} is not one number.")
    return float(value.item())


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
    for place, run in enumerate(spec.runs):
        link, field = lesson.links[run.name], f"runs no. {place + 1}"
        with in_field(path.name, f"{field}.link"):
            if link.notices or "method=" not in run.link:
                raise InputError(next(iter(link.notices), "It must name a method."))
        with in_field(path.name, f"{field}.controls"):
            if unknown := set(run.controls) - set(knobs := link.experiment.knobs):
                raise InputError(f"{min(unknown)!r} is not among the knobs {', '.join(knobs)}.")
        with in_field(path.name, f"{field}.pin"):
            if run.pin and run.pin not in lesson.runs:
                raise InputError(f"There is no run {run.pin!r}.")
    names = {n: Facts(link.experiment, None, range(0)) for n, link in lesson.links.items()}
    for field, expression in lesson.expressions():
        with in_field(path.name, field):
            _number(expression, {run: dict.fromkeys(facts, 1.0) for run, facts in names.items()})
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
