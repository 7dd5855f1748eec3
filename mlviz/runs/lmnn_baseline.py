"""What a method has to beat besides the plain distance: LMNN, on all rows or on each task alone."""

from functools import cached_property

import numpy as np
from scipy import sparse

from mlviz.datasets.split import Part
from mlviz.errors import InputError
from mlviz.methods import LMNN
from mlviz.metrics import Metric
from mlviz.runs.scores import KnnQueries, Scorer
from mlviz.step import final

MAX_VALUES = 15_000  # rows × features; more would keep the first picture waiting
MAX_FEATURES = 60
MAX_STEPS = 150  # on the showcases, later steps no longer change the error
GLOBAL, ALONE = "global LMNN", "LMNN alone"


def lmnn(part: Part) -> Metric:
    return final(LMNN(tol=1e-3, max_iter=MAX_STEPS).steps(part.X, part.y)).metric


class LmnnBaseline:
    """`curved` says that the method is local or nonlinear."""

    def __init__(self, scorer: Scorer, *, curved: bool, any_size: bool = False) -> None:
        self.scorer, self.curved, X = scorer, curved, scorer.split.train.X
        small = X.size <= MAX_VALUES and X.shape[1] <= MAX_FEATURES
        self.affordable = (small or any_size) and not sparse.issparse(X)

    @cached_property
    def _fitted(self) -> dict[int, tuple[Part, Metric]]:
        """For each group that is scored: the rows that LMNN learned from, and its metric."""
        split = self.scorer.split
        if split.marks or not self.affordable or not (self.curved or split.dataset.groups):
            return {}
        parts = {
            g: split.train.only(split.train.groups == g) for g in set(split.test.groups.tolist())
        }
        try:
            return {group: (part, lmnn(part)) for group, part in parts.items()}
        except InputError:  # as for a target without labels
            return {}

    def errors(self, part: Part) -> dict[str, float]:
        if not self._fitted:
            return {}
        scorer = self.scorer
        if scorer.split.dataset.groups is None:
            return {GLOBAL: scorer.error(self._fitted[0][1], part)}
        wrong = []
        for group, (voters, metric) in self._fitted.items():
            queries = part.only(part.groups == group)
            wrong.append(
                KnnQueries(group, queries, voters, None).votes(metric, scorer.k) != queries.y
            )
        return {ALONE: float(np.concatenate(wrong).mean())}
