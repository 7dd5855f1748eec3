"""Soft neighbours: point i picks j with a probability P_ij that falls as exp(−d²)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from mlviz.arrays import Floats, Ints, Mask, Rows, blocks, stack
from mlviz.metrics import Mahalanobis
from mlviz.optim.softmax import soft_accuracy
from mlviz.step import Measure, Problem
from mlviz.step.exhibits import Cells, Links, by_class

MIN_DRAWN_PROBABILITY = 0.08  # a smaller probability is not drawn
MAX_LINKED = 200  # rows


@dataclass(frozen=True, eq=False)
class SoftNeighbors(Problem):
    """A mean score over queries, who pick among the first `n_train` rows."""

    X: Floats
    y: Ints
    n_train: int
    first_query: int = 0

    term: ClassVar[str]

    def _softmax(self, A: Floats, B: Floats, rows: slice) -> tuple[Floats, Floats, Mask]:
        """log P, P and which rows are classmates, under d² = (A_i − A_j)·(B_i − B_j)."""
        n, own = self.n_train, np.arange(rows.start, min(rows.stop, self.n_train))
        log_P = 2 * B[rows] @ A[:n].T - np.einsum("ia,ia->i", A[:n], B[:n])
        same = self.y[rows, None] == self.y[:n]
        log_P[own - rows.start, own], same[own - rows.start, own] = -np.inf, False
        log_P -= log_P.max(axis=1, keepdims=True)  # or exp would give 0/0
        P = np.exp(np.maximum(log_P, -200))  # tinier numbers only slow the products down
        totals = P.sum(axis=1, keepdims=True)
        log_P[own - rows.start, own] = 0
        return log_P - np.log(totals), P / totals, same

    def score(self, A: Floats, B: Floats) -> float:
        """The queries' mean."""
        raise NotImplementedError

    def measure(self, metric: Mahalanobis) -> Measure:
        A = self.X - self.X.mean(axis=0)
        score = self.score(A, A @ metric.M)
        return Measure({self.term: score}, 1 - score if self.maximise else score)

    def held_out(self, X: Rows, y: Ints) -> Self:
        return replace(self, X=stack(self.X, X), y=np.r_[self.y, y], first_query=self.n_train)

    def links(self, metric: Mahalanobis) -> Links:
        A, count = self.X - self.X.mean(axis=0), min(self.n_train, MAX_LINKED)
        P = self._softmax(A, A @ metric.M, slice(0, count))[1]
        whose = "" if count == self.n_train else f", from {count} rows"
        drawn = P >= MIN_DRAWN_PROBABILITY
        return Links(f"chance of a pick{whose}", np.argwhere(drawn), P[drawn])


class SoftAccuracy(SoftNeighbors):
    """NCA: the chance of picking a classmate."""

    maximise, term = True, "soft accuracy"

    def score(self, A: Floats, B: Floats) -> float:
        return soft_accuracy(A, B, self.y, self.n_train, self.first_query)


class Collapse(SoftNeighbors):
    """MCML: the KL divergence from the ideal of picking all classmates alike, and no others."""

    term = "divergence"

    def score(self, A: Floats, B: Floats, row_gradients: Floats | None = None) -> float:
        """`row_gradients` is increased by the R for which AᵀR is the gradient in M."""
        count, total = len(A) - self.first_query, 0.0
        for block in blocks(count, self.n_train):
            rows = slice(self.first_query + block.start, self.first_query + block.stop)
            log_P, P, same = self._softmax(A, B, rows)
            n_classmates = same.sum(axis=1, keepdims=True)
            Q = same / np.maximum(n_classmates, 1)
            total -= float(np.log(np.maximum(n_classmates, 1)).sum() + (Q * log_P).sum())
            if row_gradients is not None:
                slopes = Q - P * (n_classmates > 0)  # in each d²; a row of them adds up to 0
                row_gradients[rows] -= slopes @ A / count
                row_gradients += (slopes.sum(axis=0)[:, None] * A - slopes.T @ A[rows]) / count
        return total / count

    def chart(self, metric: Mahalanobis) -> Cells:
        A, rows = self.X - self.X.mean(axis=0), by_class(self.y)
        few = replace(self, X=A[rows], y=self.y[rows], n_train=len(rows))
        _, P, same = few._softmax(few.X, few.X @ metric.M, slice(0, len(rows)))
        return Cells(
            "Soft picks",
            f"The chances of picks among {len(rows)} training rows. The ideal is one even square "
            "for each class, and nothing outside.",
            ("picked, by class", "picker, by class"),
            np.minimum(0.6 * P * np.maximum(same.sum(axis=1, keepdims=True), 1), 1),
        )
