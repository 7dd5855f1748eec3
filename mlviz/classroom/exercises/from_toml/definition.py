"""An exercise's file as it was read: what all its variants share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from mlviz.classroom.course_data import Datasets
from mlviz.classroom.course_file import BLANK, finite_number, whole_link
from mlviz.classroom.exercises.from_toml.schema import (
    ChoiceFile,
    ExerciseFile,
    RunSpec,
    TuneFile,
    WrongAnswer,
)
from mlviz.classroom.exercises.from_toml.values import Tuned, key_of
from mlviz.runs.link import Link

Setting: TypeAlias = tuple[str, ...]  # the key of a value for each tuned knob
Fields: TypeAlias = Iterator[tuple[str, str]]  # each text after the name of its field


@dataclass(frozen=True, eq=False)
class Definition:
    file_name: str
    spec: ExerciseFile
    data: Datasets
    variables: dict[str, list[float]]
    knobs: dict[str, Tuned]  # of the first run, if it is tuned

    def link_text(self, run: RunSpec, drawn: Mapping[str, float]) -> str:
        text = BLANK.sub(lambda blank: key_of(finite_number(blank[1], drawn)), run.link)
        return text.replace("e+", "e")  # in a link, + is a space

    def link(self, run: RunSpec, drawn: Mapping[str, float]) -> Link:
        return whole_link(self.link_text(run, drawn), self.data)

    @property
    def settings(self) -> list[Setting]:
        """All that a student can choose. Without knobs there is one, which is empty."""
        return list(product(*(knob.values for knob in self.knobs.values())))

    @property
    def start(self) -> Setting:
        return tuple(key_of(knob.control.default) for knob in self.knobs.values())

    def texts(self) -> Fields:
        """The Markdown that may have <<blanks>>."""
        spec = self.spec
        yield from (("question", spec.question), ("worked", spec.worked))
        yield from _numbered("hints", spec.hints)
        if isinstance(spec, ChoiceFile):
            yield from _numbered("choices", spec.choices)
        if isinstance(spec, TuneFile):
            yield "feedback", spec.feedback

    def conditions(self) -> Fields:
        spec = self.spec
        yield from _numbered("fair", spec.fair)
        if isinstance(spec, TuneFile):
            yield from _numbered("goal", spec.goal)
            for place, mistake in enumerate(spec.mistakes, 1):
                yield from _numbered(f"mistakes no. {place}.when", mistake.when)
        elif isinstance(spec.answer, tuple):
            yield from _numbered("answer", spec.answer)

    def expressions(self) -> Fields:
        """All that must give one number, the conditions among them."""
        spec = self.spec
        yield from self.conditions()
        for field, text in self.texts():
            yield from ((field, blank[1]) for blank in BLANK.finditer(text))
        if isinstance(spec, TuneFile):
            yield from [("lowest", spec.lowest)] * bool(spec.lowest)
        elif not isinstance(spec.answer, tuple):
            yield "answer", str(spec.answer)
        for place, mistake in enumerate(spec.mistakes, 1):
            if isinstance(mistake, WrongAnswer):
                yield f"mistakes no. {place}.answer", str(mistake.answer)
        for place, chart in enumerate(spec.charts or (), 1):
            own = [("title", blank[1]) for blank in BLANK.finditer(chart.title)]
            own += [(f"bars no. {at}.value", bar.value) for at, bar in enumerate(chart.bars, 1)]
            own += [("value", chart.value), ("limit", str(chart.limit))]
            yield from ((f"charts no. {place}.{key}", text) for key, text in own if text)


def _numbered(field: str, texts: tuple[str, ...]) -> Fields:
    return ((f"{field} no. {place}", text) for place, text in enumerate(texts, 1))
