"""A run of HDSL scored for the High p page: its size and loss beside their guarantees."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlviz.datasets.split import Split
from mlviz.metrics import SparseBilinear
from mlviz.objectives.ranking import Ranking
from mlviz.optim.triplets import margins
from mlviz.runs.recording import Recording
from mlviz.step import Step

MAX_VALIDATION_ROWS = 1000


class Growth(NamedTuple):
    iteration: int
    terms: Mapping[str, float]
    held_out_loss: float
    validation_error: float
    nonzeros: int
    features: int
    rank: int
    gap: float  # NaN without the exact search, as is the next
    error_bound: float

    @property
    def objective(self) -> float:
        return sum(self.terms.values())


class GrowthRun(Recording[Growth]):
    def _scored_split(self, split: Split) -> Split:
        return split.trimmed(MAX_VALIDATION_ROWS)

    @cached_property
    def lipschitz(self) -> float:
        """L, the mean of |xᵢ|²·|xⱼ − xₖ|² over the triplets."""
        problem = self.latest.problem
        assert isinstance(problem, Ranking)
        X, (i, j, k) = problem.X, problem.triplets.T
        lengths = X.multiply(X).sum(axis=1)
        # xⱼ·(xⱼ − xₖ) + xₖ·(xₖ − xⱼ)
        apart = margins(X, X, np.column_stack([j, j, k])) + margins(
            X, X, np.column_stack([k, k, j])
        )
        return float((lengths[i] * apart).mean())

    def _score(self, step: Step, earlier: Growth | None) -> Growth:
        metric = step.metric
        assert isinstance(metric, SparseBilinear)
        M, gap, bound = metric.M, math.nan, math.nan
        if step.gap is not None:
            gap = step.gap
            if (k := step.iteration - metric.log.drops(metric.length)) >= 1:
                bound = 16 * self.lipschitz * metric.scale**2 / (k + 2)
        return Growth(
            step.iteration,
            step.terms,
            self.scorer.held_out_risk(step),
            self.scorer.error(metric, self.split.validation),
            M.nnz,
            len(np.unique(M.indices)),
            metric.rank,
            gap,
            bound,
        )

    @property
    def certified(self) -> bool:
        return bool(self.experiment["search"] == "exact")

    @property
    def notes(self) -> list[str]:
        name, error = min(self.scorer.validation_baselines.items(), key=lambda item: item[1])
        if not self.stop or self.best.validation_error <= error:
            return super().notes
        split, last = self.split, self.curve[-1]
        behind = (
            f"HDSL has not caught up with the {name} baseline. It uses {last.features:,} of "
            f"{len(split.feature_names):,} features for {len(split.dataset.class_names)} classes: "
            "more steps, a larger λ or another weighting may help, but a sparse M need not win."
        )
        return [behind, *super().notes]

    @property
    def best(self) -> Growth:
        """Where early stopping would stop: the first of the lowest validation errors."""
        return min(self.curve, key=lambda score: score.validation_error)
