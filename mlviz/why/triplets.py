"""Losses on triplets: a point i, a point j that should be nearer to it, and l farther."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.objectives.large_margin import LargeMargin
from mlviz.objectives.ranking import smoothed_hinge
from mlviz.why.base import (
    Example,
    Explanation,
    Loss,
    Symbol,
    Term,
    Weights,
    coefficient,
    costliest,
    hinge,
    short,
    table_of,
)
from mlviz.words import counted

BOTH = ("nearer", "farther")
SMOOTHED = Loss(smoothed_hinge, lambda lead: -np.clip(1 - lead, 0, 1), 1.0)
MARGIN = Symbol(
    "1", "margin", "The margin: l must be farther from i than j is, by at least this much.", BOTH
)
HINGE = Symbol(
    "max(0,", "never below 0",
    "A triplet that keeps its margin costs nothing, however far it is beyond it.", BOTH,
)  # fmt: skip


@dataclass(eq=False)
class TripletLoss(Explanation):
    """weight × the mean loss of the lead, which is scale × (d²(i, l) − d²(i, j))."""

    triplets: Ints
    shares: Floats  # of each triplet in the mean
    weight: float = 1.0
    name: str = "loss"
    smoothed: bool = False
    scale: float = 1.0
    measure: Literal["d²", "s"] = "d²"

    noun, letters = "triplet", "ijl"
    pulling, pushing = "pairs that should be near", "pairs that should be far"

    @property
    def loss(self) -> Loss:
        return SMOOTHED if self.smoothed else hinge(1, -1)

    def leads(self, table: Floats, triplets: Ints) -> Floats:
        i, j, other = triplets.T
        return self.scale * (table[i, other] - table[i, j])

    def weights(self, table: Floats) -> Weights:
        slopes = self.loss.slope(self.leads(table, self.triplets))
        slopes *= self.weight * self.shares * self.scale
        return {
            "nearer": table_of(len(table), self.triplets[:, [0, 1]], -slopes),
            "farther": table_of(len(table), self.triplets[:, [0, 2]], slopes),
        }

    def terms(self) -> list[Term]:
        what = "squared distance" if self.measure == "d²" else "similarity"
        letter = self.measure if self.scale == 1 else f"{self.scale:g}{self.measure}"
        near = f"The {what} of i and j, which should be alike. A loss pulls them together."
        far = f"The {what} of i and l, which should differ. A loss pushes them apart."
        plus, minus = "+−" if self.measure == "d²" else "−+"
        rounded = "max(0, r) with a rounded corner: r²/2 for r from 0 to 1, and then r − 1/2."
        return [Term(self.name, [
            *coefficient(self.weight),
            Symbol("mean", "all triplets", "Each triplet has a point i, a point j that should be "
                   "nearer to it, and a point l that should be farther.", BOTH),
            Symbol("h(", "soft hinge", rounded, BOTH) if self.smoothed else HINGE,
            MARGIN,
            Symbol(plus), Symbol(letter + "_{ij}", "should be near", near, ("nearer",)),
            Symbol(minus), Symbol(letter + "_{il}", "should be far", far, ("farther",)),
            Symbol(")"),
        ])]  # fmt: skip

    def examples(self, table: Floats, row: int | None) -> Ints:
        own = self.triplets if row is None else self.triplets[self.triplets[:, 0] == row]
        return costliest(own, -self.leads(table, own))

    def example(self, table: Floats, rows: Ints) -> Example:
        lead, (i, j, other) = self.leads(table, rows[None]), rows
        near, far = (self.scale * table[i, end] for end in (j, other))
        inside, axis = f"1 + {_signed(near)} − {_signed(far)}", "how much farther l is than j (d²)"
        if self.measure == "s":
            inside, axis = f"1 − {_signed(-near)} + {_signed(-far)}", "how much more similar j is"
        loss = self.loss.value(lead)[0] + 0
        outcome = "so j is pulled and l is pushed" if loss > 0 else "so it adds no pull or push"
        outcome = outcome if self.weight else "but at a weight of 0 it counts for nothing"
        call = f"h({inside})" if self.smoothed else f"max(0, {inside})"
        return Example(axis, lead, self.loss, f"Its loss is {call} = {short(loss)}, {outcome}.")


class LargeMarginLoss(TripletLoss):
    """LMNN's objective. With labels, every row of another class is a possible impostor."""

    pulling, pushing = "near classmates", "impostors"

    def __init__(self, problem: LargeMargin) -> None:
        self.problem, self.pairs = problem, problem.pairs
        listed = [] if problem.listed is None else problem.triplet_columns(problem.X)
        triplets = np.vstack([np.empty((0, 3), dtype=int), *map(np.column_stack, listed)])
        super().__init__(triplets, np.ones(len(triplets)), problem.mu, "push")

    def _shortfalls(self, table: Floats) -> Floats:
        """1 + d²(i, j) − d²(i, l) for each target pair and each l; −∞ for a classmate l."""
        (i, j), y = self.pairs.T, self.problem.labels
        assert y is not None
        return np.where(y[i, None] != y, 1 + table[i, j, None] - table[i, : len(y)], -np.inf)

    def weights(self, table: Floats) -> Weights:
        n, mu = len(table), self.problem.mu
        pull = {"targets": table_of(n, self.pairs, 1 - mu)}
        if self.problem.listed is not None:
            return pull | super().weights(table)
        pair, impostor = np.nonzero(self._shortfalls(table) > 0)
        return pull | {
            "nearer": table_of(n, self.pairs[pair], mu),
            "farther": table_of(n, np.column_stack([self.pairs[pair, 0], impostor]), -mu),
        }

    def pushers(self, weights: Weights) -> str:
        return counted(int(weights["farther"].any(axis=0).sum()), "impostor")

    def examples(self, table: Floats, row: int | None) -> Ints:
        if self.problem.listed is not None:
            return super().examples(table, row)
        shortfalls = self._shortfalls(table)
        wanted = np.isfinite(shortfalls) & (row is None or self.pairs[:, :1] == row)
        pair, other = np.nonzero(wanted)
        return costliest(np.column_stack([self.pairs[pair], other]), shortfalls[wanted])

    def example(self, table: Floats, rows: Ints) -> Example:
        example = super().example(table, rows)
        if self.problem.rule is None or (self.pairs == rows[:2]).all(axis=1).any():
            return example
        return example._replace(words="j is no longer a target of i, so this triplet has left F.")

    def terms(self) -> list[Term]:
        mu, targets = self.problem.mu, ("targets",)
        balance = f"μ = {mu:g} balances the two terms: pushing counts μ, and pulling 1 − μ."
        return [
            Term("pull", [
                Symbol("(1 − μ)", "weight", balance, targets),
                Symbol("Σ_{i,j}", "i, its targets", "Add up over every point i and each of its "
                       "targets j: its nearest classmates, picked before learning.", targets),
                Symbol("d²_{ij}", "to target", "The squared distance from i to its target j, "
                       "after the stretch. Making it small pulls them together.", targets),
            ]),
            Term("push", [
                Symbol("μ", "weight", balance, BOTH),
                Symbol("Σ_{i,j,l}", "and others l", "Add up over every point i, target j of it, "
                       "and point l of another class. The three are a triplet.", BOTH),
                HINGE, MARGIN,
                Symbol("+"),
                Symbol("d²_{ij}", "to target", "The squared distance from i to its target j. Each "
                       "impostor adds to the pull on that target.", ("nearer",)),
                Symbol("−"),
                Symbol("d²_{il}", "to impostor", "The squared distance from i to l. Inside the "
                       "margin, l is an impostor, and is pushed away.", ("farther",)),
                Symbol(")"),
            ]),
        ]  # fmt: skip


def _signed(value: float) -> str:
    return f"({short(value)})" if value < 0 else short(abs(value))
