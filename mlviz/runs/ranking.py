"""Ranks many references for many queries, a block of queries at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints, Mask, Rows, dense
from mlviz.metrics import Euclidean, Mahalanobis, Metric, Similarity, Warped

BLOCK_ENTRIES = 2**20


def tables(metric: Metric, queries: Rows, references: Rows) -> Iterator[tuple[slice, Floats]]:
    """`metric.table` in blocks of queries. Where possible, the references are mapped only once."""
    while isinstance(metric, Warped):
        queries, references, metric = metric.warp(queries), metric.warp(references), metric.inner
    factors, size = _factors(metric, queries, references), BLOCK_ENTRIES // references.shape[0]
    for start in range(0, queries.shape[0], size := max(size, 64)):
        block = slice(start, start + size)
        if factors is None:
            yield block, metric.table(queries[block], references)
        else:
            yield block, dense(factors[0][block] @ factors[1].T)


def _factors(metric: Metric, queries: Rows, references: Rows) -> tuple[Rows, Rows] | None:
    """Two arrays whose rows' dot products are the table's entries."""
    if isinstance(metric, Similarity):
        left, right = metric.dot_factors(queries, references)
        return -left, right
    if isinstance(metric, Mahalanobis):
        L, signs = metric.factors
        A, B = dense(queries @ L.T), dense(references @ L.T)
    elif isinstance(metric, Euclidean) and not sparse.issparse(references):
        A, B, signs = queries, references, np.ones(references.shape[1], references.dtype)
    else:
        return None
    centre = B.mean(axis=0)  # far from 0, the squares would drown their differences
    A, B = A - centre, B - centre
    a, b = (np.einsum("ia,ia,a->i", Z, Z, signs) for Z in (A, B))
    left = np.column_stack([-2 * A * signs, a, np.ones_like(a)])
    return left, np.column_stack([B, np.ones_like(b), b])


def first_results(table: Floats, count: int) -> Ints:
    """The columns of each row's smallest entries, smallest first."""
    count = min(count, table.shape[1])
    found = np.argpartition(table, count - 1, axis=1)[:, :count]
    order = np.argsort(np.take_along_axis(table, found, axis=1), axis=1)
    return np.take_along_axis(found, order, axis=1)


def average_precision_at_r(hits: Mask, n_relevant: Ints) -> Floats:
    """The precision at each hit among the first R results, summed and divided by R.

    R is the query's number of relevant rows (Musgrave et al. 2020). NaN where there are none.
    """
    ranks = np.arange(1, hits.shape[1] + 1)
    counted = hits & (ranks <= n_relevant[:, None])
    sums = (counted * np.cumsum(hits, axis=1) / ranks).sum(axis=1)
    return np.asarray(sums / np.where(n_relevant > 0, n_relevant, np.nan))


def ndcg(hits: Mask, n_relevant: Ints) -> Floats:
    """A hit at rank r gains 1 / log₂(r + 1). The sum is divided by the best possible one."""
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    ideal = np.r_[np.nan, np.cumsum(gains)][np.minimum(n_relevant, len(gains))]
    return np.asarray(hits @ gains / ideal)


def share_below(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of `others` that are lower. A tie counts half."""
    others = np.sort(others)
    below = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return below / (2 * len(others))
