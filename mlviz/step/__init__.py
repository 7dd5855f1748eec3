"""The record that a method yields for each iterate, and the problem that scores it."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeVar

from mlviz.arrays import Ints, Rows
from mlviz.metrics import Metric
from mlviz.metrics.atoms import Atom

Item = TypeVar("Item")


class Stop(StrEnum):
    """Why a run ended."""

    CONVERGED = "converged"  # a certificate proves the objective is within `tol` of the optimum
    SETTLED = "settled"  # progress fell below `tol`, without such a proof
    FIXED = "fixed"  # the metric was set, not optimised
    LIMIT = "iteration limit"
    DIVERGED = "diverged"

    @property
    def meaning(self) -> str:
        return {
            Stop.CONVERGED: "The objective is proven to be within the tolerance of its best "
            "possible value.",
            Stop.SETTLED: "The objective stopped improving, but it is not proven to be at its best "
            "possible value.",
            Stop.FIXED: "This metric is set by a rule or by hand. No solver runs.",
            Stop.LIMIT: "The solver used up its iterations (max_iter), and might still improve.",
            Stop.DIVERGED: "The solver gave up: no step, however short, improved the objective.",
        }[self]


class Measure(NamedTuple):
    """An exact evaluation of one metric on one problem."""

    terms: Mapping[str, float]  # they add up to the objective
    risk: float  # the loss alone, as a mean per constraint
    violated: int = 0  # how many constraints do not hold
    impostors: Ints | None = None  # rows that are inside another row's margin


class Margin(NamedTuple):
    """What a large-margin problem asks around one point."""

    targets: Ints
    impostors: Ints
    squared_radius: float  # of the farthest target; the margin lies at this + 1


class Problem(ABC):
    """An objective on fixed training rows. Solvers optimise it; it scores their iterates."""

    maximise = False
    optimised = True  # False if the objective only describes a metric that was set otherwise

    @abstractmethod
    def measure(self, metric: Any) -> Measure: ...

    @abstractmethod
    def held_out(self, X: Rows, y: Ints) -> "Problem":
        """The same rule's constraints, each from a row of X to training rows."""

    def held_out_in(self, tasks: Ints, X: Rows, y: Ints) -> "Problem":
        """As `held_out`, for rows whose tasks are known."""
        return self.held_out(X, y)

    def remarks(self, result: "Step") -> list[str]:
        """What the user should know about a result like this one."""
        return []

    def margin(self, metric: Any, row: int) -> Margin | None:
        """The margin around a training row, for problems that have one."""
        return None


class Pair(NamedTuple):
    """Two training rows that a step worked on."""

    i: int
    j: int
    similar: bool


@dataclass(frozen=True, eq=False)
class Batch:
    """Pairs of training rows that a step worked on: all `total`, or the first of them."""

    MAX_PAIRS: ClassVar[int] = 200

    pairs: Ints
    signs: Ints  # +1 for a similar pair, −1 for a dissimilar one
    total: int

    @classmethod
    def first(cls, pairs: Ints, signs: Ints) -> "Batch":
        return cls(pairs[: cls.MAX_PAIRS].astype("i4"), signs[: cls.MAX_PAIRS].copy(), len(pairs))


class Phase(NamedTuple):
    """A moment inside a step, before its result. Its metric need not be feasible."""

    name: str
    metric: Metric


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """One iterate. Step 0 is the starting point; the last one says why the run ended."""

    problem: Problem
    metric: Metric
    bound: float | None = None  # the optimum is no better than this
    focus: Pair | Batch | Atom | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)  # what the solver did
    phases: tuple[Phase, ...] = ()
    stop: Stop | None = None
    iteration: int = 0

    def __repr__(self) -> str:
        return f"Step(iteration={self.iteration}, objective={self.objective:.6g}, stop={self.stop})"

    def numbered(self, iteration: int, stop: Stop | None) -> "Step":
        """As `dataclasses.replace`, but quicker, and it keeps a measure that is already made."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), iteration=iteration, stop=stop)
        return copy

    @cached_property
    def measure(self) -> Measure:
        # Computed on demand, so that `fit` does not pay for what only a picture needs.
        return self.problem.measure(self.metric)

    @property
    def terms(self) -> Mapping[str, float]:
        return self.measure.terms

    @property
    def objective(self) -> float:
        """The exact objective on all constraints, never a smoothed or partial one."""
        return float(sum(self.terms.values()))

    @property
    def gap(self) -> float | None:
        """How far the objective can be from the optimum, at most."""
        if self.bound is None:
            return None
        gap = self.bound - self.objective if self.problem.maximise else self.objective - self.bound
        return max(gap, 0.0)


def final(iterates: Iterable[Item], limit: int | None = None) -> Item:
    """The last of them, or of the first `limit`."""
    return deque(islice(iterates, limit), maxlen=1)[0]
