"""Scores a metric on data that have pairs or triplets, but no classes to vote on."""

import math

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Dataset, Marks
from mlviz.datasets.roles import has_queries
from mlviz.datasets.split import Part
from mlviz.metrics import Metric
from mlviz.runs.ranking import share_below
from mlviz.runs.scores import Scorer

BLOCK = 128  # pairs; their scores are the diagonal of a table


class MarkScorer(Scorer):
    """The share of comparisons that come out wrong. A tie counts half, and guessing scores 50%.

    A triplet is one comparison. A pair is compared with every pair of the other kind.
    """

    name = "comparison error"
    unit = "mark"

    def _marks(self, part: Part) -> Marks:
        split = self.split
        return split.marks[(part.rows is not split.train.rows) + (part.rows is split.test.rows)]

    def count(self, part: Part) -> int:
        similar, dissimilar, triplets = map(len, self._marks(part))
        return triplets + (similar + dissimilar if similar and dissimilar else 0)

    def error(self, metric: Metric, part: Part) -> float:
        return float(self.errors(metric, part).mean()) if self.count(part) else math.nan

    def errors(self, metric: Metric, part: Part) -> Floats:
        """For each mark, the share of its comparisons that are wrong."""
        similar, dissimilar, triplets = self._marks(part)
        near, far = (self._scores(metric, triplets[:, ends]) for ends in ([0, 1], [0, 2]))
        wrong = [(1 + np.sign(near - far)) / 2]
        if len(similar) and len(dissimilar):
            near, far = (self._scores(metric, table) for table in (similar, dissimilar))
            wrong += [share_below(near, far), 1 - share_below(far, near)]
        return np.concatenate(wrong)

    def _scores(self, metric: Metric, pairs: Ints) -> Floats:
        X, scale, scores = self.split.dataset.X, self.split.scale, np.empty(len(pairs))
        for start in range(0, len(pairs), BLOCK):
            first, second = pairs[start : start + BLOCK].T
            table = metric.table(scale(X[first]), scale(X[second]))
            scores[start : start + BLOCK] = table.diagonal()
        return scores

    def majority_error(self, part: Part) -> float:
        return 0.5


def why_unscorable(dataset: Dataset) -> str:
    """What is missing for an error on any split; empty if nothing is."""
    marks = dataset.marks
    if marks is None or not dataset.scored_by_marks or len(marks.triplets):
        return ""
    if has_queries(dataset) or (len(marks.similar) and len(marks.dissimilar)):
        return ""
    given, missing = ("similar", "dissimilar")[:: 1 if len(marks.similar) else -1]
    return (
        f"All the pairs are {given}. An error compares both kinds, so add {missing} pairs, "
        "triplets or labels. Without them, ITML can still learn in the Playground."
    )
