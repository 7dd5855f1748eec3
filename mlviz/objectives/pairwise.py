"""The objectives of MMC and ITML, on similar pairs S and dissimilar pairs D."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, blocks, stack
from mlviz.constraints import distinct_points, random_pairs
from mlviz.metrics import Mahalanobis, Metric
from mlviz.optim.pairs import squared_distances
from mlviz.step import Measure, Problem


@dataclass(frozen=True, eq=False)
class PairProblem(Problem):
    X: Floats
    y: Ints | None
    S: Ints
    D: Ints

    def held_out(self, X: Rows, y: Ints) -> Self:
        assert self.y is not None
        rows, rng = stack(self.X, X), np.random.default_rng(0)
        count = max(len(self.S), len(self.D))
        S, D = (random_pairs(self.y, count, rng, similar=s, held_out=y) for s in (True, False))
        S, D = (P[distinct_points(rows, P)] for P in (S, D))
        return replace(self, X=rows, S=S, D=D)

    def squared(self, metric: Mahalanobis) -> tuple[Floats, Floats]:
        """The squared distances on S and on D."""
        both = squared_distances(self.X - self.X[0], metric.M, np.vstack([self.S, self.D]))
        return both[: len(self.S)], both[len(self.S) :]


def _ratio(near: Floats, far: Floats) -> float:
    return float(near.mean() / far.mean()) if len(near) and far.sum() else np.nan


class PairRatio(PairProblem):
    """Describes a metric that nothing optimises: similar over dissimilar pairs' mean d²."""

    optimised = False

    def measure(self, metric: Metric) -> Measure:
        X, pairs = self.X, np.vstack([self.S, self.D])
        squared = np.empty(len(pairs))
        for b in blocks(len(pairs), X.size // X.shape[0]):
            squared[b] = metric.squared_pairs(X[pairs[b, 0]], X[pairs[b, 1]])
        ratio = _ratio(squared[: len(self.S)], squared[len(self.S) :])
        return Measure({"ratio": 1.0 if np.isnan(ratio) else ratio}, ratio)


class Spread(PairProblem):
    """Full MMC: maximise Σ_D d subject to Σ_S d² ≤ 1."""

    maximise = True

    def measure(self, metric: Mahalanobis) -> Measure:
        near, far = self.squared(metric)
        return Measure({"spread": float(np.sqrt(far).sum())}, _ratio(near, far))


class DiagonalSpread(PairProblem):
    """Diagonal MMC: minimise Σ_S d² − log Σ_D d."""

    def measure(self, metric: Mahalanobis) -> Measure:
        near, far = self.squared(metric)
        terms = {"pull": float(near.sum()), "−log spread": -float(np.log(np.sqrt(far).sum()))}
        return Measure(terms, _ratio(near, far))


@dataclass(frozen=True, eq=False)
class BoundedPairs(PairProblem):
    """ITML: minimise D_ld(M, M0) + γ Σ (t − log t − 1), where t measures each missed bound."""

    prior: Floats
    gamma: float
    upper: float  # similar pairs should have d² below this
    lower: float  # dissimilar pairs above this

    def log_det_ratio(self, M: Floats) -> float:
        """log det(M M0⁻¹)."""
        return float(np.linalg.slogdet(M)[1] - np.linalg.slogdet(self.prior)[1])

    def measure(self, metric: Mahalanobis) -> Measure:
        near, far = self.squared(metric)
        t = np.r_[np.maximum(near / self.upper, 1), np.clip(far / self.lower, 1e-300, 1)]
        losses = t - np.log(t) - 1
        M = metric.M
        divergence = np.trace(np.linalg.solve(self.prior, M)) - self.log_det_ratio(M) - len(M)
        return Measure(
            {"divergence": max(float(divergence), 0.0), "slack": self.gamma * float(losses.sum())},
            risk=float(losses.mean()) if len(losses) else np.nan,
            violated=int((np.abs(t - 1) > 1e-6).sum()),
        )
