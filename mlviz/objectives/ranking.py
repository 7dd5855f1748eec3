"""The objectives of similarities: mean losses of the margins xᵢᵀM(xⱼ − xₖ) of triplets."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, stack
from mlviz.constraints import class_neighbors, distinct_points, neighbor_triplets, random_triplets
from mlviz.errors import InputError
from mlviz.metrics import Diagonal, DotProduct, Similarity
from mlviz.metrics.reduction import Reduction
from mlviz.optim import triplets as triplet_sums
from mlviz.step import Measure, Problem, Step
from mlviz.training import Training


def smoothed_hinge(margins: Floats) -> Floats:
    """0 above 1, (1 − m)²/2 between 0 and 1, and 1/2 − m below 0."""
    slopes = np.clip(1 - margins, 0, 1)
    return slopes * (1 - margins - slopes / 2)


class TripletRule(NamedTuple):
    """How labels become triplets: at random, or from the neighbours under the dot product."""

    y: Ints
    per_point: int | None  # None: use neighbours
    n_targets: int
    n_impostors: int

    def apply(
        self, X: Rows, rng: np.random.Generator, held_out: tuple[Rows, Ints] | None = None
    ) -> Ints:
        if self.per_point is not None:
            labels = None if held_out is None else held_out[1]
            return random_triplets(self.y, self.per_point, rng, labels)
        targets, impostors = (
            class_neighbors(X, self.y, k, DotProduct(), similar=similar, held_out=held_out)
            for k, similar in ((self.n_targets, True), (self.n_impostors, False))
        )
        return neighbor_triplets(targets, impostors, 0 if held_out is None else len(self.y))


def choose_triplets(
    training: Training, per_point: int | None, n_targets: int = 3, n_impostors: int = 5
) -> tuple[Ints, TripletRule | None]:
    """The given triplets, or those that the labels give and their rule; none that is void."""
    rule = None
    if training.y is None:
        triplets = training.given_triplets()
    else:
        rule = TripletRule(training.y, per_point, n_targets, n_impostors)
        triplets = rule.apply(training.X, training.rng)
    usable = distinct_points(training.X, triplets[:, 1:])  # if xⱼ = xₖ, the margin is always 0
    training.note_dropped(int((~usable).sum()))
    if not usable.any():
        raise InputError("In every triplet the last two rows are identical: nothing to rank.")
    return np.ascontiguousarray(triplets[usable]), rule


@dataclass(frozen=True, eq=False)
class Ranking(Problem):
    """HDSL: the mean smoothed hinge."""

    X: Rows
    triplets: Ints
    rule: TripletRule | None = None
    advice = "Lower the scale λ, or use a distance: a dot product may not suit these data."

    def held_out(self, X: Rows, y: Ints) -> Self:
        assert self.rule is not None
        triplets = self.rule.apply(self.X, np.random.default_rng(0), (X, y))
        return replace(self, X=stack(self.X, X), triplets=triplets, rule=None)

    def margins(self, metric: Similarity) -> Floats:
        return triplet_sums.margins(*metric.dot_factors(self.X, self.X), self.triplets)

    def losses(self, margins: Floats) -> Floats:
        return smoothed_hinge(margins)

    def remarks(self, result: Step) -> list[str]:
        if (objective := result.objective) <= (at_zero := self.losses(np.zeros(1))[0]):
            return []
        return [
            f"The loss, {objective:.3g}, is above the {at_zero:g} of a similarity that is 0 "
            f"everywhere. {self.advice}"
        ]

    def measure(self, metric: Similarity) -> Measure:
        margins = self.margins(metric)
        loss = float(self.losses(margins).mean()) if len(margins) else np.nan
        return Measure({"loss": loss}, loss, violated=int((margins <= 0).sum()))


@dataclass(frozen=True, eq=False)
class HingeRanking(Ranking):
    """OASIS: the mean hinge, perhaps of reduced rows."""

    reduction: Reduction | None = None
    advice = "Scale the rows to length 1, lower C, or use a distance."

    def losses(self, margins: Floats) -> Floats:
        return np.maximum(1 - margins, 0)


@dataclass(frozen=True, eq=False)
class WeightedRanking(Ranking):
    """A diagonal similarity: the mean smoothed hinge plus λ Σ |w|^power."""

    strength: float = 0.0
    power: int = 1

    def penalty(self, weights: Floats) -> float:
        return self.strength * float((np.abs(weights) ** self.power).sum())

    def measure(self, metric: Similarity) -> Measure:
        assert isinstance(metric, Diagonal)
        plain = super().measure(metric)
        return plain._replace(terms={**plain.terms, "penalty": self.penalty(metric.weights)})

    def remarks(self, result: Step) -> list[str]:
        if result.objective < 0.499:
            return []
        return [
            "The weights gain nothing over a similarity that is 0 everywhere. Lower the penalty λ, "
            "which depends on the unit of the data."
        ]
