"""A hinge loss plus penalties: the shape that most convex methods' problems have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.metrics import Mahalanobis, Metric
from mlviz.optim.minimise import minimise
from mlviz.optim.penalties import Penalty
from mlviz.optim.smoothed_hinge import Cone, Orthant, SmoothedHinge
from mlviz.optim.terms import Terms
from mlviz.step import Measure, Phase, Problem, Step

HeldOut = Callable[[Floats, Ints], Terms]  # the constraints of other rows, by their labels


@dataclass(frozen=True, eq=False, kw_only=True)
class Penalised(Problem):
    """weight × the mean loss of the terms + the penalties."""

    X: Floats
    y: Ints | None
    terms: Terms
    start: Floats
    space: Cone | Orthant
    terms_for: HeldOut | None  # None if the constraints were given
    penalties: tuple[Penalty, ...] = ()
    weight: float = 1.0
    loss_name: str = "loss"
    metric_of: Callable[[Floats], Metric] = Mahalanobis

    def measure(self, metric: Any) -> Measure:
        means = self.terms.means(metric.parameters)
        terms = {self.loss_name: self.weight * means.loss}
        terms |= {penalty.name: penalty.value(metric.parameters) for penalty in self.penalties}
        return Measure(terms, means.loss, round(means.violated * self.terms.count))

    def held_out(self, X: Rows, y: Ints) -> Self:
        assert self.terms_for is not None
        return replace(self, terms=self.terms_for(dense(X), y), penalties=())

    def remarks(self, result: Step) -> list[str]:
        if np.any(result.metric.parameters):  # type: ignore[attr-defined]
            return []
        return [
            "The result is M = 0, under which all points coincide. Give the loss more weight, or "
            "the other terms less."
        ]

    def steps(self, tol: float) -> Iterator[Step]:
        """The start, and the iterates of the shared solver."""
        space, f = self.space, SmoothedHinge(self.terms, self.weight, self.penalties, self.space)
        yield Step(self, self.metric_of(self.start))
        for z, unprojected, bound, stop in minimise(f, space.variable(self.start), tol):
            phases: tuple[Phase, ...] = ()
            if isinstance(space, Cone):
                phases = (Phase("gradient", self.metric_of(space.parameters(unprojected))),)
            yield Step(self, self.metric_of(space.parameters(z)), bound, phases=phases, stop=stop)


def scaled_identity(X: Floats, mean: float = 2.0) -> Floats:
    """The Euclidean distance, scaled to this mean d² over all pairs."""
    return np.eye(X.shape[1]) * mean / (2 * X.var(axis=0).sum() or 1)
