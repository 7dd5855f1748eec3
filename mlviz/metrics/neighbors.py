"""Exact nearest neighbours, in blocks. Ties go to the lowest index."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints, Rows, blocks, dense
from mlviz.jit import COMPILED, kernel, kernel_for

if COMPILED:
    from mlviz.metrics.simd import below, full, load, lowest_bit

FEW_PRODUCTS = 50_000
TILE = 64  # references that a kernel compares with one query at once
MAX_TILED_FEATURES = 64  # a wider tile leaves the fastest cache, and a matrix product wins
TIE = 1e-10  # values this close, relatively, differ only by rounding


@kernel
def _insert(values: Floats, indices: Ints, value: float, index: int) -> None:
    """Put a candidate into a short sorted list, behind those that it ties with."""
    place = len(values)
    while place > 0 and value + TIE * abs(value) < values[place - 1]:
        place -= 1
        if place + 1 < len(values):
            values[place + 1], indices[place + 1] = values[place], indices[place]
    if place < len(values):
        values[place], indices[place] = value, index


def _plain_select_largest(scores: Floats, skip: Ints, values: Floats, found: Ints) -> None:
    if not scores.size:
        return
    table, queries = -scores, np.arange(len(scores))
    table[skip[:, None] == np.arange(table.shape[1])] = np.inf
    for place in range(values.shape[1]):
        values[:, place] = least = table.min(axis=1)
        first = (table <= (least + TIE * abs(least))[:, None]).argmax(axis=1)
        found[:, place] = np.where(least < np.inf, first, -1)
        table[queries, first] = np.inf


def _plain_select_nearest(
    estimates: Floats,
    margins: Floats,
    queries: Floats,
    references: Floats,
    signs: Floats,
    skip: Ints,
    values: Floats,
    found: Ints,
) -> None:
    def squared(q: Ints, r: Ints) -> Floats:
        return (queries[q] - references[r]) ** 2 @ signs

    # Of any k + 1 references, k can be chosen. So none beyond the farthest of them matters.
    count = min(values.shape[1] + 1, len(references))
    likely = np.argpartition(estimates, count - 1, axis=1)[:, :count]
    limits = squared(np.arange(len(queries))[:, None], likely).max(axis=1)
    q, r = np.nonzero(estimates <= (limits + TIE * abs(limits) - margins)[:, None])
    scores = np.full(estimates.shape, -np.inf)
    scores[q, r] = -squared(q, r)
    _plain_select_largest(scores, skip, values, found)


@kernel_for(_plain_select_nearest)
def _select_nearest(
    estimates: Floats,
    margins: Floats,
    queries: Floats,
    references: Floats,
    signs: Floats,
    skip: Ints,
    values: Floats,
    found: Ints,
) -> None:
    """`estimates[q, r] + margins[q]` is at most the distance, and rules most references out."""
    for q in range(len(queries)):
        best, indices = values[q], found[q]
        limit = np.inf
        for r in range(len(references)):
            if estimates[q, r] < limit and r != skip[q]:
                squared = 0.0
                for a in range(len(signs)):
                    squared += signs[a] * (queries[q, a] - references[r, a]) ** 2
                _insert(best, indices, squared, r)
                limit = best[-1] - margins[q]


def _plain_search_tiles(
    left: Floats,
    tiles: Floats,
    margins: Floats,
    queries: Floats,
    references: Floats,
    signs: Floats,
    skip: Ints,
    values: Floats,
    found: Ints,
) -> None:
    estimates = left @ untiled(tiles, left.shape[1])[:, : len(references)]
    _plain_select_nearest(estimates, margins, queries, references, signs, skip, values, found)


@kernel_for(_plain_search_tiles)
def _search_tiles(
    left: Floats,
    tiles: Floats,
    margins: Floats,
    queries: Floats,
    references: Floats,
    signs: Floats,
    skip: Ints,
    values: Floats,
    found: Ints,
) -> None:
    """As `_select_nearest`, but each estimate is used as it is made, and never stored."""
    width, last = left.shape[1], values.shape[1] - 1
    for tile in range(len(tiles) // width):
        for q in range(len(queries)):
            estimates = full(0.0, TILE)
            for a in range(width):
                estimates += full(left[q, a], TILE) * load(tiles, tile * width + a, 0, TILE)
            close = below(estimates, full(values[q, last] - margins[q], TILE))
            while close:
                r = tile * TILE + lowest_bit(close)
                close &= close - 1  # clears that bit
                if r < len(references) and r != skip[q]:
                    squared = 0.0
                    for a in range(len(signs)):
                        squared += signs[a] * (queries[q, a] - references[r, a]) ** 2
                    if squared < values[q, last]:
                        _insert(values[q], found[q], squared, r)


@kernel_for(_plain_select_largest)
def _select_largest(scores: Floats, skip: Ints, values: Floats, found: Ints) -> None:
    for q in range(scores.shape[0]):
        best, indices = values[q], found[q]
        for r in range(scores.shape[1]):
            if -scores[q, r] < best[-1] and r != skip[q]:
                _insert(best, indices, -scores[q, r], r)


def expand(queries: Floats, references: Floats, signs: Floats) -> tuple[Floats, Floats, Floats]:
    """Factors with `left @ right + margins[:, None]` just under each squared distance.

    One matrix product, in the precision of `signs`, then does the work of all the subtractions.
    """
    centre, p = references.sum(axis=0) / len(references), len(signs)
    a, b = queries - centre, references - centre
    # This bounds the relative rounding error of |a|² + |b|² − 2a·b.
    safe = signs - (2 * p + 16) * float(np.finfo(signs.dtype).eps)
    left, right = np.ones((len(a), p + 1), signs.dtype), np.empty((p + 1, len(b)), signs.dtype)
    left[:, :p], right[:p], right[p] = a, (b * (-2 * signs)).T, (b * b) @ safe
    return left, right, (a * a) @ safe


def tiled(table: Floats) -> Floats:
    """The table cut into tiles of `TILE` columns, each below the last. Zeros fill the last tile."""
    whole, rest = divmod(table.shape[1], TILE)
    tiles = aligned_zeros((whole + (rest > 0), len(table), TILE), table.dtype)
    tiles[:whole] = table[:, : whole * TILE].reshape(len(table), whole, TILE).swapaxes(0, 1)
    tiles[whole:, :, :rest] = table[:, whole * TILE :]
    return tiles.reshape(-1, TILE)


def untiled(tiles: Floats, n_rows: int) -> Floats:
    return tiles.reshape(-1, n_rows, TILE).swapaxes(0, 1).reshape(n_rows, -1)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> Floats:
    """Zeros that start on a cache line of 64 bytes, so that no vector is read from two lines."""
    size = math.prod(shape)
    room = np.zeros(size + 16, dtype)
    first = -room.__array_interface__["data"][0] % 64 // room.itemsize
    return room[first : first + size].reshape(shape)


def _empty_lists(n: int, k: int, skip: Ints | None) -> tuple[Ints, Floats, Ints]:
    skip = np.full(n, -1) if skip is None else np.ascontiguousarray(skip, dtype=np.int64)
    return skip, np.full((n, k), np.inf), np.full((n, k), -1)


def nearest(
    queries: Floats,
    references: Floats,
    k: int,
    skip: Ints | None = None,
    signs: Floats | None = None,
) -> Ints:
    """Each query's k nearest references under Σ signs·(q − r)², padded with −1.

    Query q may not choose reference `skip[q]`, which is how a point leaves itself out.
    """
    queries, references = dense(queries), dense(references)
    signs = np.ones(queries.shape[1]) if signs is None else signs
    skip, values, found = _empty_lists(len(queries), k, skip)
    if not len(references):
        return found
    if len(queries) * references.size < FEW_PRODUCTS:  # ruling some out would cost more
        estimates, zeros = np.full((len(queries), len(references)), -np.inf), np.zeros(len(queries))
        _select_nearest(estimates, zeros, queries, references, signs, skip, values, found)
    elif COMPILED and len(signs) <= MAX_TILED_FEATURES and len(queries) >= TILE:
        left, right, margins = expand(queries, references, signs)
        tiles = tiled(right)
        for b in blocks(len(queries), 8 * len(signs)):
            _search_tiles(
                left[b], tiles, margins[b], queries[b], references, signs, skip[b], values[b],
                found[b],
            )  # fmt: skip
    else:
        left, right, margins = expand(queries, references, signs)
        for b in blocks(len(queries), len(references)):
            _select_nearest(
                left[b] @ right, margins[b], queries[b], references, signs, skip[b], values[b],
                found[b],
            )  # fmt: skip
    return found


def most_similar(queries: Rows, references: Rows, k: int, skip: Ints | None = None) -> Ints:
    """Each query's k references of largest dot product, padded with −1."""
    skip, values, found = _empty_lists(queries.shape[0], k, skip)
    for b in blocks(queries.shape[0], references.shape[0]):
        _select_largest(dense(queries[b] @ references.T), skip[b], values[b], found[b])
    return found


def smallest(table: Floats, k: int, skip: Ints | None = None) -> Ints:
    """The columns of the k smallest entries in each row, padded with −1."""
    skip, values, found = _empty_lists(len(table), k, skip)
    _select_largest(dense(-table), skip, values, found)
    return found


def squared_table(A: Rows, B: Rows, signs: Floats | None = None) -> Floats:
    """Σ signs·(a − b)² for every row a of A and b of B. Sparse rows take no signs."""
    if sparse.issparse(A) and sparse.issparse(B):
        a, b = (X.multiply(X).sum(axis=1) for X in (A, B))
        return a[:, None] + b - 2 * dense(A @ B.T)
    centre = dense(B).mean(axis=0)
    A, B = dense(A) - centre, dense(B) - centre
    signs = np.ones(len(centre)) if signs is None else signs
    return ((A * A) @ signs)[:, None] + (B * B) @ signs - 2 * (A * signs) @ B.T


def vote(labels: Ints) -> Ints:
    """The commonest label in each row of neighbours' labels; a tie goes to the nearer one."""
    support = (labels[:, :, None] == labels[:, None, :]).sum(axis=2)
    return labels[np.arange(len(labels)), support.argmax(axis=1)]
