"""NCA and MCML: each point i picks a neighbour j with a chance P_ij that falls as exp(−d²)."""

from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats, Ints, Mask
from mlviz.why.base import Example, Explanation, Loss, Symbol, Term, Weights, costliest, short
from mlviz.words import percent

SAME, OTHER = ("classmates",), ("other classes",)
MEAN = Symbol("mean_{i}", "all points", "The mean over every training point i.", SAME + OTHER)
CLASSMATES = Symbol("Σ_{j}", "its classmates", "Add up over the points j of i's class.", SAME)
CHANCE = Symbol("P_{ij}", "i picks j", "The chance that i picks j as its neighbour.", SAME)
DEFINITION = Term("", [
    CHANCE, Symbol("="),
    Symbol("exp(−d²_{ij})", "nearness of j", "The nearer j is, the likelier it is picked. So a "
           "classmate that should be picked more often is pulled in.", SAME),
    Symbol("/"),
    Symbol("Σ_{l} exp(−d²_{il})", "nearness of all", "All points compete for the pick. So other "
           "classes are pushed away.", SAME + OTHER),
], "with")  # fmt: skip


@dataclass(eq=False)
class SoftPicks(Explanation):
    """NCA, which maximises the chance of picking a classmate. F is minus that chance."""

    y: Ints

    noun, letters = "pair", "ij"
    pulling, pushing = "classmates", "other classes"
    objective = Symbol(
        "f", "to maximise", "How often a point picks a classmate. NCA makes it large."
    )

    @property
    def same(self) -> Mask:
        return (self.y[:, None] == self.y) & ~np.eye(len(self.y), dtype=bool)

    def _squared(self, table: Floats) -> Floats:
        """No point picks itself."""
        n = len(self.y)
        return table[:n, :n] + np.diag(np.full(n, np.inf))

    def chances(self, table: Floats) -> Floats:
        return np.exp(_log_chances(self._squared(table)))

    def slopes(self, P: Floats) -> Floats:
        return P * (self.same - (P * self.same).sum(axis=1, keepdims=True))

    def weights(self, table: Floats) -> Weights:
        W, unlabelled = self.slopes(self.chances(table)) / len(self.y), len(table) - len(self.y)
        parts = {"classmates": W * self.same, "other classes": W * ~self.same}
        return {name: np.pad(part, (0, unlabelled)) for name, part in parts.items()}

    def terms(self) -> list[Term]:
        return [Term("soft accuracy", [MEAN, CLASSMATES, CHANCE]), DEFINITION]

    def examples(self, table: Floats, row: int | None) -> Ints:
        W = np.abs(self.slopes(self.chances(table)))
        own = row is None or np.arange(len(W))[:, None] == row
        wanted = ~np.eye(len(W), dtype=bool) & own
        return costliest(np.argwhere(wanted), W[wanted])

    def own_loss(self, log_P: Floats, same: Mask) -> Floats:
        """Of one point, for each row of its possible chances."""
        return 1 - np.exp(log_P) @ same

    def example(self, table: Floats, rows: Ints) -> Example:
        (i, j), squared, same = rows, self._squared(table), self.same

        def value(at: Floats) -> Floats:
            """If only this pair's d² changed."""
            varied = np.tile(squared[i], (len(at), 1))
            varied[:, j] = at
            return self.own_loss(_log_chances(varied), same[i])

        at, P = squared[[i], j], self.chances(table)
        force = "pulled in" if (weight := self.slopes(P)[i, j]) > 0 else "pushed away"
        words = (
            f"At d² = {short(at[0])}, i picks j, {'a' if same[i, j] else 'no'} classmate, "
            f"{percent(P[i, j])} of the time. Its loss is {short(value(at)[0] + 0)}, and j is "
            f"{force if abs(weight) > 1e-4 else 'hardly moved'}."
        )
        loss = Loss(value, lambda x: (value(x + 1e-6) - value(x - 1e-6)) / 2e-6)
        return Example("the pair's d², with all others fixed", at, loss, words, "loss of i")


class EvenPicks(SoftPicks):
    """MCML, which wants all classmates to be picked alike, and nobody else."""

    objective = Explanation.objective

    def slopes(self, P: Floats) -> Floats:
        count = self.same.sum(axis=1, keepdims=True)
        return self.same / np.maximum(count, 1) - P * (count > 0)

    def own_loss(self, log_P: Floats, same: Mask) -> Floats:
        return -log_P[:, same].mean(axis=1) - np.log(same.sum()) if same.any() else 0 * log_P[:, 0]

    def terms(self) -> list[Term]:
        even = "The ideal chance, equal for all classmates of i. One picked more often is pushed."
        ideal = Symbol("Q_{ij}", "ideal", even, SAME)
        log = Symbol("log(", "logarithm", "It is 0 where the chance is the ideal one.", SAME)
        symbols = [MEAN, CLASSMATES, ideal, log, ideal, Symbol("/"), CHANCE, Symbol(")")]
        return [Term("divergence", symbols), DEFINITION]


def _log_chances(squared: Floats) -> Floats:
    logs = squared.min(axis=1, keepdims=True) - squared
    return logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))
