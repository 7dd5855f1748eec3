"""What every exercise has. An instance is one variant, with its own numbers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from mlviz.arrays import Floats
from mlviz.errors import InputError
from mlviz.figures.report import Chart, Report
from mlviz.knobs import Knob
from mlviz.runs.experiment import Experiment
from mlviz.words import number

Kind: TypeAlias = Literal["predict", "tune", "judge", "one line"]
Given: TypeAlias = int | float | str | list[str] | None
Answer: TypeAlias = Mapping[str, Any]  # a Given for each field
Random: TypeAlias = np.random.RandomState  # unlike a Generator's, its stream never changes

LONGEST_TEXT = 1000


@dataclass(frozen=True)
class Field:
    """One blank of an answer. What is tuned has a Knob instead."""

    name: str
    label: str
    form: Literal["one", "some", "number", "text"]
    options: Sequence[str] = ()
    example: str = ""

    @property
    def default(self) -> Given:
        return [] if self.form == "some" else "" if self.form == "text" else None

    def check(self, value: Any) -> None:
        if self.form == "one":
            fits = value in self.options
        elif self.form == "some":
            fits = isinstance(value, list) and all(item in self.options for item in value)
        elif self.form == "number":
            fits = type(value) in (int, float) and abs(value) < 1e100
        else:
            fits = isinstance(value, str) and len(value) <= LONGEST_TEXT
        if not fits:
            problem = "needs an answer" if value is None else "cannot take this answer"
            raise InputError(f"“{self.label}” {problem}.")


class Verdict(NamedTuple):
    correct: bool
    words: str  # Markdown, with nothing in it that the student wrote
    mistake: str = ""  # its id, if it was recognised


class Mistake(NamedTuple):
    name: str
    advice: str


class Shown(NamedTuple):
    """What an exercise's picture may show."""

    answer: Answer  # the latest one; for tuning, the controls as they are now
    mistake: str
    revealed: bool


class Exercise(ABC):
    """Texts are Markdown. The truth is always computed from the variant's numbers."""

    id: ClassVar[str]
    kind: ClassVar[Kind]
    title: ClassVar[str]
    minutes: ClassVar[int]
    lesson: ClassVar[str]  # the one that prepares for it
    mistakes: ClassVar[Mapping[str, Mistake]]
    controls: ClassVar[tuple[str, ...]] = ()  # the fields that an assignment may lock
    max_draws: ClassVar[int] = 300  # in search of a fair one

    fields: Sequence[Field | Knob]
    question: str
    hints: Sequence[str]  # at most two
    basis: str = ""  # fingerprints of what its numbers come from, if a teacher can edit that

    @abstractmethod
    def __init__(self, rng: Random) -> None:
        """Draw the numbers. They need not be fair."""

    @abstractmethod
    def flaw(self) -> str:
        """Why this draw would be unfair, such as a near tie; or nothing."""

    @property
    @abstractmethod
    def solution(self) -> Answer: ...

    @property
    @abstractmethod
    def worked(self) -> str:
        """The solution, explained."""

    @property
    @abstractmethod
    def wrong_answers(self) -> Mapping[str, Answer]:
        """One for each mistake that can be made in this variant."""

    @abstractmethod
    def _mark(self, answer: Answer) -> Verdict: ...

    @abstractmethod
    def charts(self, shown: Shown) -> list[Chart]:
        """The question, then the student's mistake, and at last the truth."""

    def picture(self, shown: Shown) -> Report:
        charts = self.charts(shown)
        across = 2 if len(charts) > 2 else 1
        return Report("", charts, columns=across, height=400 if len(charts) == 1 else 200)

    def experiments(self) -> list[Experiment]:
        """Those that it runs, from which a host can tell whether it has their data and methods."""
        return []

    def check(self, answer: Answer) -> None:
        """Raises InputError for what is no answer yet, which then costs no try."""
        for field in self.fields:
            field.check(answer.get(field.name))

    def mark(self, answer: Answer) -> Verdict:
        self.check(answer)
        return self._mark(answer)

    @property
    def defaults(self) -> Answer:
        return {field.name: field.default for field in self.fields}

    def _mistaken(self, mistake: str, more: str = "") -> Verdict:
        name, advice = self.mistakes[mistake]
        return Verdict(False, f"**{name}.** {advice} {more}".strip(), mistake)


def spelled(given: Given) -> str:
    if isinstance(given, list):
        return ", ".join(sorted(given)) or "none"
    return f"{given:g}" if isinstance(given, float) else str(given)


def tex(A: Floats) -> str:
    rows = r" \\ ".join(" & ".join(f"{entry:.4g}" for entry in row) for row in A + 0.0)
    return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"


def place(point: Floats) -> str:
    return f"({', '.join(number(value + 0.0) for value in point)})"


def table(*rows: Sequence[object]) -> str:
    lines = (rows[0], ["---"] * len(rows[0]), *rows[1:])
    return "\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n\n"


def squared(V: Floats, M: Floats) -> Floats:
    """vᵀMv for each row v."""
    return np.einsum("...a,ab,...b->...", V, M, V)


def small_matrix(rng: Random) -> Floats:
    """Positive definite, with whole numbers that are easy by hand, and not diagonal."""
    while True:
        (a, c), b = rng.randint(1, 7, 2), rng.choice([-3, -2, -1, 1, 2, 3])
        if a * c > b * b:
            return np.array([[a, b], [b, c]], dtype=float)
