"""An objective F, read as a function of the squared distances between training rows.

A pair's weight is w = ∂F/∂d². F is minimised, so a positive weight pulls the pair together and a
negative one pushes it apart. A similarity s takes part as −s.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.words import number

MAX_EXAMPLES = 12

Weights: TypeAlias = dict[str, Floats]  # an n × n table for each group of pairs


class Symbol(NamedTuple):
    """A piece of a formula. In `text`, _{…} is a subscript."""

    text: str
    label: str = ""  # a word or two, which stand under it
    meaning: str = ""
    groups: tuple[str, ...] = ()  # the pairs that it stands for


class Term(NamedTuple):
    name: str  # its key in `Step.terms`, if it has one
    symbols: list[Symbol]
    joint: str = "+"  # what stands before it, unless it is the first


class Loss(NamedTuple):
    """A function of one number, and its derivative."""

    value: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    corner: float | None = None  # where it reaches 0


class Example(NamedTuple):
    """One constraint on its way through the loss."""

    axis: str  # what `at` measures
    at: Floats
    loss: Loss
    words: str
    height: str = "loss"


class Explanation(ABC):
    """`table` holds d² from each training row to each other one."""

    noun: str  # what an example is
    letters: str  # for its rows
    pulling: str  # the pairs with a positive weight, as the subject of a sentence
    pushing: str
    objective = Symbol("F", "to minimise", "The objective: the number that learning makes small.")

    @abstractmethod
    def weights(self, table: Floats) -> Weights: ...

    @abstractmethod
    def terms(self) -> list[Term]:
        """Those of the objective that have pairs."""

    @abstractmethod
    def examples(self, table: Floats, row: int | None) -> Ints:
        """The rows of a few constraints, those of `row` if it is given; the costliest first."""

    @abstractmethod
    def example(self, table: Floats, rows: Ints) -> Example: ...

    def pushers(self, weights: Weights) -> str:
        """`pushing`, perhaps with their number."""
        return self.pushing


def hinge(corner: float, direction: int) -> Loss:
    """max(0, r), where r = direction × (x − corner)."""
    return Loss(
        lambda x: np.maximum(direction * (x - corner), 0),
        lambda x: direction * (direction * (x - corner) > 0).astype(float),
        corner,
    )


def table_of(n: int, pairs: Ints, weights: Floats | float) -> Floats:
    """A pair that is listed twice counts twice."""
    places = pairs[:, 0].astype(np.int64) * n + pairs[:, 1]
    return np.bincount(places, np.broadcast_to(weights, len(pairs)), n * n).reshape(n, n) * 1.0


def costliest(rows: Ints, costs: Floats) -> Ints:
    ranked = rows[np.argsort(-costs, kind="stable")[: 10 * MAX_EXAMPLES]]
    return ranked[np.sort(np.unique(ranked, axis=0, return_index=True)[1])][:MAX_EXAMPLES]


def short(value: float | Floats) -> str:
    return number(float(value), 3)


def coefficient(value: float) -> list[Symbol]:
    meaning = "How much this term counts beside the others."
    return [] if np.isclose(value, 1) else [Symbol(short(value), "weight", meaning)]
