"""Pairs, triplets and target neighbours, built from class labels.

Each builder pairs *queries* with *training rows*. Without `held_out` labels the queries are the
training rows themselves. With them, query q is numbered n + q, as if stacked below the n training
rows.
"""

import numpy as np

from mlviz.arrays import Floats, Ints, Mask, Rows, blocks, pack
from mlviz.metrics import Metric


class _Partners:
    """Numbers each query's possible partners, so that they can be drawn without being listed."""

    def __init__(self, y: Ints, held_out: Ints | None, *, similar: bool) -> None:
        self.own = held_out is None
        labels = y if held_out is None else held_out
        self.offset = 0 if self.own else len(y)
        self.similar = similar
        self.order = np.argsort(y, kind="stable")
        self.first = np.searchsorted(y[self.order], labels)
        self.size = np.searchsorted(y[self.order], labels, side="right") - self.first
        self.counts = self.size - self.own if similar else len(y) - self.size

    def pick(self, queries: Ints, numbers: Ints) -> Ints:
        """Partner number `numbers[t]` of each `queries[t]`."""
        first = self.first[queries]
        if not self.similar:
            return self.order[numbers + self.size[queries] * (numbers >= first)]
        places = first + numbers
        return self.order[places + self.own * (self.order[places] >= queries)]


def random_pairs(
    y: Ints, count: int, rng: np.random.Generator, *, similar: bool, held_out: Ints | None = None
) -> Ints:
    """`count` distinct pairs of equal (or of different) class, uniformly; or all there are."""
    partners = _Partners(y, held_out, similar=similar)
    ends = np.cumsum(partners.counts)
    # Among training rows a pair has two orders: twice the draws always hold enough distinct ones.
    draws = rng.choice(ends[-1], min(2 * count, ends[-1]), replace=False)
    queries = np.searchsorted(ends, draws, side="right")
    others = partners.pick(queries, draws - (ends - partners.counts)[queries])
    pairs = np.column_stack([queries + partners.offset, others])
    return pairs[np.sort(np.unique(pair_keys(pairs), return_index=True)[1])[:count]]


def pair_keys(pairs: Ints) -> Ints:
    """One number per pair, the same for (i, j) and (j, i)."""
    return pack(pairs.min(axis=1), pairs.max(axis=1))


def random_triplets(
    y: Ints, per_point: int, rng: np.random.Generator, held_out: Ints | None = None
) -> Ints:
    """For each query, `per_point` rows (query, one of its class, one of another class)."""
    same, other = (_Partners(y, held_out, similar=similar) for similar in (True, False))
    queries = np.repeat(np.flatnonzero((same.counts > 0) & (other.counts > 0)), per_point)
    near, far = (p.pick(queries, rng.integers(p.counts[queries])) for p in (same, other))
    return np.column_stack([queries + same.offset, near, far])


def count_triplets(y: Ints, held_out: Ints | None = None) -> int:
    same, other = (_Partners(y, held_out, similar=similar) for similar in (True, False))
    return int(same.counts @ other.counts)


def all_triplets(y: Ints, held_out: Ints | None = None) -> Ints:
    """Every row (query, one of its class, one of another class)."""
    same, other = (_Partners(y, held_out, similar=similar) for similar in (True, False))
    counts = same.counts * other.counts
    queries = np.repeat(np.arange(len(counts)), counts)
    numbers = np.arange(len(queries)) - (np.cumsum(counts) - counts)[queries]
    near, far = np.divmod(numbers, other.counts[queries])
    return np.column_stack(
        [queries + same.offset, same.pick(queries, near), other.pick(queries, far)]
    )


def class_neighbors(
    X: Rows,
    y: Ints,
    k: int,
    metric: Metric,
    *,
    similar: bool,
    held_out: tuple[Rows, Ints] | None = None,
) -> Ints:
    """Each query's k nearest training rows of its own (or of another) class, padded with −1."""
    queries, labels = (X, y) if held_out is None else held_out
    found = np.full((len(labels), min(k, len(y))), -1)
    for label in np.unique(labels):
        query_rows, pool = np.flatnonzero(labels == label), np.flatnonzero((y == label) == similar)
        skip = np.arange(len(pool)) if similar and held_out is None else None
        count = min(k, len(pool) - (skip is not None))
        if count > 0:
            found[query_rows, :count] = pool[
                metric.neighbors(queries[query_rows], X[pool], count, skip=skip)
            ]
    return found


def neighbor_triplets(targets: Ints, impostors: Ints, offset: int = 0) -> Ints:
    """Every (query, target, impostor) from two tables made by `class_neighbors`."""
    q, a, b = np.nonzero((targets >= 0)[:, :, None] & (impostors >= 0)[:, None, :])
    return np.column_stack([q + offset, targets[q, a], impostors[q, b]])


def join_pairs(similar: Ints, dissimilar: Ints) -> Ints:
    """The triplets (i, j, k) in which {i, j} is marked similar and {i, k} dissimilar."""
    far: dict[int, list[int]] = {}
    for i, k in np.vstack([dissimilar, dissimilar[:, ::-1]]).tolist():
        far.setdefault(i, []).append(k)
    near = np.vstack([similar, similar[:, ::-1]]).tolist()
    found = [(i, j, k) for i, j in near for k in far.get(i, ()) if k != j]
    return np.array(found, dtype=np.int64).reshape(-1, 3)


def one_against_rest(y: Ints, n_classes: int) -> Floats:
    """Signs, one row for each linear classifier: one for two classes, or one for each of more."""
    positive = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(y == positive[:, None], 1.0, -1.0)


def distinct_points(X: Rows, pairs: Ints) -> Mask:
    """Which pairs join two points that differ."""
    differ = np.empty(len(pairs), dtype=bool)
    for b in blocks(len(pairs), X.size // X.shape[0]):  # sparse size: the nonzeros
        differ[b] = abs(X[pairs[b, 0]] - X[pairs[b, 1]]).sum(axis=1) > 0
    return differ
