"""What a metric is for, in numbers: clustering, retrieval, verification and manifolds."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree, shortest_path

from mlviz.arrays import Floats, Ints, Mask, Rows, crossed
from mlviz.constraints.graphs import Graph, edges_to
from mlviz.metrics import Local, Metric
from mlviz.metrics.neighbors import smallest
from mlviz.optim.clustering import k_means
from mlviz.runs.scores import KnnQueries


def classical_scaling(squared: Floats, count: int) -> Floats:
    """The points in at most `count` dimensions whose squared distances best match the table."""
    gram = -(squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()) / 2
    values, vectors = np.linalg.eigh(gram)
    return (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :count]


def clusters(metric: Metric, X: Rows, y: Ints) -> Ints:
    """k-means with as many clusters as classes. `y` only names them, each after its best match."""
    Z = None if isinstance(metric, Local) else metric.embed(X)
    if Z is None or sparse.issparse(Z):
        Z = classical_scaling(metric.between(X), X.shape[0])
    classes, numbers = np.unique(y, return_inverse=True)
    Z = (Z - Z.mean(axis=0)) / (Z.std(axis=0).max() or 1)
    found = k_means(Z.round(9), len(classes), np.random.default_rng(0), tries=5).labels
    counts = crossed(found, numbers)
    return classes[linear_sum_assignment(counts, maximize=True)[1][found]]


def _table(metric: Metric, knn: KnnQueries) -> tuple[Floats, Mask, Mask]:
    """Each query's score with each voter; which are classmates; and which are not the query."""
    table = metric.within(knn.group).table(knn.queries.X, knn.voters.X)
    same = knn.queries.y[:, None] == knn.voters.y
    return table, same, knn.queries.rows[:, None] != knn.voters.rows


class Retrieval(NamedTuple):
    precisions: Floats  # at k = 1, 2, …: the mean share of classmates among the first k
    mean_average_precision: float


def retrieval(metric: Metric, knn: KnnQueries) -> Retrieval:
    table, same, others = _table(metric, knn)
    order = np.argsort(np.where(others, table, np.inf), axis=1, kind="stable")
    relevant = np.take_along_axis(same & others, order, axis=1)[:, : others.sum(axis=1).min()]
    precisions = np.cumsum(relevant, axis=1) / np.arange(1, relevant.shape[1] + 1)
    totals = relevant.sum(axis=1)
    averages = (precisions * relevant).sum(axis=1)[totals > 0] / totals[totals > 0]
    return Retrieval(precisions.mean(axis=0), float(averages.mean()) if len(averages) else 0.0)


class Verification(NamedTuple):
    """The scores of pairs, sorted. A pair is accepted if its score is below a threshold."""

    matched: Floats
    mismatched: Floats

    @classmethod
    def of(cls, metric: Metric, knn: KnnQueries) -> "Verification":
        table, same, others = _table(metric, knn)
        return cls(np.sort(table[same & others]), np.sort(table[~same]))

    def rates(self, thresholds: Floats | float) -> tuple[Floats, Floats]:
        """The shares of mismatched and of matched pairs that are accepted."""
        false, true = (np.searchsorted(s, thresholds) / max(len(s), 1) for s in self[::-1])
        return np.asarray(false), np.asarray(true)

    def roc(self) -> tuple[Floats, Floats]:
        levels = np.linspace(0, 1, 120)
        marks = [np.quantile(scores, levels) for scores in self if len(scores)]
        return self.rates(np.r_[np.sort(np.concatenate(marks)), np.inf])

    def auc(self) -> float:
        """The chance that a matched pair scores below a mismatched one. A tie counts half."""
        below = sum(
            np.searchsorted(self.matched, self.mismatched, s).sum() for s in ("left", "right")
        )
        return float(below / max(2 * len(self.matched) * len(self.mismatched), 1))

    def best_threshold(self) -> float:
        """The one with the least sum of the two error rates, midway between two scores."""
        scores = np.unique(np.concatenate(self))
        candidates = np.r_[scores[0], (scores[1:] + scores[:-1]) / 2]
        false, true = self.rates(candidates)
        return float(candidates[(true - false).argmax()])


class Isomap(NamedTuple):
    edges: Ints  # each row to its nearest
    bridges: Ints  # the shortest edges that join the graph's separate pieces
    points: Floats


def isomap(metric: Metric, X: Rows, k: int) -> Isomap:
    """Lay the rows out in a plane, keeping their distances *along* the graph of nearest rows."""
    squared, n = metric.between(X), X.shape[0]
    lengths = np.sqrt(squared / (squared.max() or 1)) + 1e-7  # an edge of length 0 would be none
    edges = edges_to(smallest(squared, min(k, n - 1), np.arange(n)))
    piece = connected_components(Graph(n, edges, np.ones(len(edges))).matrix, directed=False)[1]
    bridges = np.empty((0, 2), dtype=np.int64)
    if piece.any():
        tree = np.column_stack(minimum_spanning_tree(np.triu(lengths, 1)).nonzero())
        bridges = tree[piece[tree[:, 0]] != piece[tree[:, 1]]]
    both = np.vstack([edges, bridges])
    along = shortest_path(Graph(n, both, lengths[tuple(both.T)]).matrix, "D", directed=False)
    return Isomap(edges, bridges, classical_scaling(along**2 * bool(squared.any()), 2))
