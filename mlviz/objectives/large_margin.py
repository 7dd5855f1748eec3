"""LMNN's objective: (1 − μ) Σ d²(i, target) + μ Σ [1 + d²(i, target) − d²(i, impostor)]+."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from mlviz.arrays import Floats, Ints, Mask, Rows, blocks, stack
from mlviz.constraints import class_neighbors
from mlviz.metrics import Euclidean, Mahalanobis, Metric
from mlviz.optim.impostors import Triplets, sum_hinges
from mlviz.optim.pairs import laplacian_product
from mlviz.optim.scan import scan
from mlviz.step import Margin, Measure, Problem


@dataclass(frozen=True)
class NeighborRule:
    """How labels become constraints."""

    y: Ints
    n_targets: int
    n_impostors: int | None  # None: every point of another class
    metric: Metric = Euclidean()  # noqa: RUF009 (it has no state)


@dataclass(frozen=True, eq=False)
class LargeMargin(Problem):
    X: Floats
    mu: float
    anchors: Ints
    targets: Ints  # one row an anchor, padded with −1
    listed: Triplets | None = None  # None: every training row of another class is a candidate
    rule: NeighborRule | None = None  # None: the constraints were given explicitly
    labels: Ints | None = None  # of all rows of X, held-out ones included
    n_dropped: int = 0  # targets left out for being duplicates of their anchor

    @classmethod
    def from_rule(
        cls, X: Floats, mu: float, rule: NeighborRule, held_out: tuple[Rows, Ints] | None = None
    ) -> "LargeMargin":
        def nearest(k: int, *, similar: bool) -> Ints:
            return class_neighbors(X, rule.y, k, rule.metric, similar=similar, held_out=held_out)

        rows, labels, anchors = X, rule.y, np.arange(len(X))
        if held_out is not None:
            rows, labels = stack(X, held_out[0]), np.r_[rule.y, held_out[1]]
            anchors = np.arange(len(X), len(rows))
        targets = nearest(rule.n_targets, similar=True)
        duplicates = _duplicates(rows, anchors, targets)
        # A point whose targets are all its duplicates takes the nearest distinct classmates.
        no_other = (duplicates == (targets >= 0)).all(axis=1)
        redo = np.flatnonzero(duplicates.any(axis=1) & no_other)
        original, targets = targets, np.where(duplicates, -1, targets)
        if len(redo):
            targets[redo] = _distinct_targets(rows, labels, anchors[redo], rule)
        if not (targets >= 0).any():  # each class is one point, which can still be pushed
            targets, duplicates = original, duplicates[:0]
        listed = None
        if rule.n_impostors is not None:
            impostors = nearest(rule.n_impostors, similar=False)
            listed = Triplets.from_tables(anchors, targets, impostors)
        return cls(rows, mu, anchors, targets, listed, rule, labels, int(duplicates.sum()))

    @classmethod
    def from_triplets(cls, X: Floats, mu: float, pairs: Ints, triplets: Ints) -> "LargeMargin":
        return cls(X, mu, pairs[:, 0], pairs[:, 1:], Triplets.from_rows(triplets))

    @cached_property
    def pairs(self) -> Ints:
        """The (anchor, target) pairs."""
        groups, places = np.nonzero(self.targets >= 0)
        return np.column_stack([self.anchors[groups], self.targets[groups, places]])

    def impostor_pairs(self) -> Ints:
        """Pairs of a point and an impostor that is likely to matter."""
        if self.listed is None:
            assert self.rule is not None
            return np.column_stack([self.anchors, _nearest_of_another_class(self.X, self.rule)])
        anchors, _, starts, impostors = self.listed
        return np.column_stack([anchors, impostors[starts[:-1]]])

    def with_new_targets(self, metric: Metric) -> "LargeMargin":
        """The problem whose targets are the nearest under `metric`."""
        assert self.rule is not None
        return self.from_rule(self.X, self.mu, replace(self.rule, metric=metric))

    def held_out(self, X: Rows, y: Ints) -> "LargeMargin":
        assert self.rule is not None
        return self.from_rule(self.X, self.mu, self.rule, (X, y))

    def triplets(self, E: Floats, margin: float = 1.0, widening: float = 1.0) -> Iterable[Triplets]:
        """At least the triplets that are violated among the embedded points E."""
        if self.listed is not None:
            return [self.listed]
        assert self.rule is not None and self.labels is not None
        return scan(E, self.labels, self.anchors, self.targets, len(self.rule.y), margin, widening)

    def triplet_columns(self, E: Floats) -> Iterator[tuple[Ints, Ints, Ints]]:
        """`triplets` written out, a block at a time: anchors, targets, points of other classes."""
        for anchors, targets, starts, others in self.triplets(E):
            groups = np.repeat(np.arange(len(anchors)), np.diff(starts))
            for column, some in product(targets.T, blocks(len(others), 1)):
                real = some.start + np.flatnonzero(column[groups[some]] >= 0)
                yield anchors[groups[real]], column[groups[real]], others[real]

    def value_and_gradient(self, E: Floats) -> tuple[float, Floats]:
        """The objective among the embedded points E, and its gradient in them."""
        row_gradients = np.zeros(E.shape)
        push = sum_hinges(E, E, self.triplets(E), row_gradients=row_gradients).exact
        i, j = (pairs := self.pairs).T
        value = (1 - self.mu) * float(((E[i] - E[j]) ** 2).sum()) + self.mu * push
        pull_gradients = laplacian_product(E, pairs, np.full(len(i), 1 - self.mu))
        return value, 2 * (self.mu * row_gradients + pull_gradients)

    def measure(self, metric: Metric) -> Measure:
        # Centring first keeps a linear map accurate far from the origin.
        centre = self.X.mean(axis=0) if isinstance(metric, Mahalanobis) else 0
        E, pairs = metric.embed(self.X - centre), self.pairs
        violation_counts = np.zeros(len(E), dtype=np.int64)
        hinges = sum_hinges(E, E, self.triplets(E), violation_counts=violation_counts)
        pull = float(((E[pairs[:, 0]] - E[pairs[:, 1]]) ** 2).sum())
        return Measure(
            {"pull": (1 - self.mu) * pull, "push": self.mu * hinges.exact},
            risk=hinges.exact / max(len(pairs), 1),
            violated=int(violation_counts.sum()),
            impostors=np.flatnonzero(violation_counts),
        )

    def margin(self, metric: Metric, row: int) -> Margin | None:
        if self.labels is None or not len(targets := self.targets[row][self.targets[row] >= 0]):
            return None
        candidates: Ints = np.flatnonzero(self.labels != self.labels[row])
        if self.listed is not None:
            candidates = self.listed.impostors[slice(*self.listed.starts[row : row + 2])]
        squared = metric.table(self.X, self.X[[row]])[:, 0]
        radius = float(squared[targets].max())
        return Margin(targets, candidates[squared[candidates] < radius + 1], radius)


def _nearest_of_another_class(X: Floats, rule: NeighborRule) -> Ints:
    largest = int((sizes := np.bincount(rule.y)).max())
    if largest >= len(sizes):
        return class_neighbors(X, rule.y, 1, rule.metric, similar=False)[:, 0]
    # With many small classes, one search that looks past the classmates beats one for each class.
    near = rule.metric.neighbors(X, X, largest + 1)
    return near[np.arange(len(X)), (rule.y[near] != rule.y[:, None]).argmax(axis=1)]


def _duplicates(X: Floats, anchors: Ints, targets: Ints) -> Mask:
    """Which targets are duplicates of their anchor."""
    return np.column_stack([(X[anchors] == X[t]).all(axis=1) & (t >= 0) for t in targets.T])


def _distinct_targets(X: Floats, labels: Ints, anchors: Ints, rule: NeighborRule) -> Ints:
    """The anchors' nearest classmates, among one copy of each training row other than their own."""
    n, k = len(rule.y), min(rule.n_targets, len(rule.y))
    pool = np.sort(np.unique(np.column_stack([X[:n], rule.y]), axis=0, return_index=True)[1])
    queries = X[anchors], labels[anchors]
    near = class_neighbors(
        X[pool], rule.y[pool], k + 1, rule.metric, similar=True, held_out=queries
    )
    found = np.full((len(anchors), k + 1), -1)
    found[:, : near.shape[1]] = np.where(near >= 0, pool[near], -1)
    found[_duplicates(X, anchors, found)] = -1
    return np.take_along_axis(found, np.argsort(found < 0, axis=1, kind="stable")[:, :k], axis=1)
