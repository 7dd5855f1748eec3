"""Scores a metric on (query, document) pairs, by searching all documents with held-out queries."""

import math

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Dataset
from mlviz.datasets.roles import has_queries
from mlviz.datasets.split import Part
from mlviz.metrics import Metric
from mlviz.runs.marked import MarkScorer
from mlviz.runs.ranking import first_results, ndcg, tables
from mlviz.runs.scores import Scorer

DEPTH = 10
NDCG = f"nDCG@{DEPTH}"
MAX_TRAINING_QUERIES = 500  # every frame of the Playground scores them


class DocumentScorer(Scorer):
    """Its error is 1 − nDCG@10. A document that is not paired with a query counts as irrelevant."""

    name = f"ranking error (1 − {NDCG})"

    def _task(self, part: Part) -> tuple[Part, Ints, Ints]:
        """The queries of `part`, the rows that they search, and the pairs that they should find."""
        split = self.split
        assert split.dataset.marks is not None
        pairs = split.dataset.marks.similar
        # A held-out query may be another's document, but not for the queries of another part.
        searched = np.unique(np.r_[split.train.rows, split.unlabeled.rows, part.rows])
        searched = np.setdiff1d(searched, np.setdiff1d(pairs[:, 0], pairs[:, 1]))
        wanted = np.isin(pairs[:, 0], part.rows) & np.isin(pairs[:, 1], searched)
        pairs = np.unique(pairs[wanted & (pairs[:, 0] != pairs[:, 1])], axis=0)
        return part.only(np.isin(part.rows, pairs[:, 0])), searched, pairs

    def queries(self, part: Part) -> Part:
        return self._task(part)[0]

    def count(self, part: Part) -> int:
        return len(self.queries(part).rows)

    def error(self, metric: Metric, part: Part) -> float:
        if not self.count(part):
            return math.nan
        most = MAX_TRAINING_QUERIES if part.rows is self.split.train.rows else None
        return float(1 - self.scores(metric, part, most)[NDCG].mean())

    def scores(self, metric: Metric, part: Part, most: int | None = None) -> dict[str, Floats]:
        """For each of the first queries: nDCG, and the share of its documents that are found."""
        queries, searched, pairs = self._task(part)
        queries, n = queries.only(slice(most)), len(self.split.dataset.y)
        documents, results = self.split.scale(self.split.dataset.X[searched]), []
        for block, table in tables(metric, queries.X, documents):
            table[queries.rows[block, None] == searched] = np.inf
            results.append(searched[first_results(table, DEPTH)])
        found = np.isin(queries.rows[:, None] * n + np.vstack(results), pairs @ [n, 1])
        counts = np.bincount(pairs[:, 0], minlength=n)[queries.rows]
        recalls = {f"recall@{k}": found[:, :k].sum(axis=1) / counts for k in (1, DEPTH)}
        return {NDCG: ndcg(found, counts), **recalls}


def scorer_type(dataset: Dataset) -> type[Scorer]:
    if has_queries(dataset):
        return DocumentScorer
    return MarkScorer if dataset.scored_by_marks else Scorer
