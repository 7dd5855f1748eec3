"""Finds the impostors among all pairs of points."""

import math
from collections.abc import Iterator

import numpy as np

from mlviz.arrays import BLOCK_ENTRIES, Floats, Ints, blocks
from mlviz.jit import COMPILED, kernel_for
from mlviz.metrics.neighbors import TILE, expand, tiled, untiled
from mlviz.optim.impostors import Triplets

if COMPILED:
    from mlviz.metrics.simd import below, differs, full, load, lowest_bit

CACHED_ENTRIES = 30_000  # of the rows: so many stay in the cache while a part is summed
MIN_PART = 100  # impostors of an anchor; with fewer, measuring its targets again costs too much
MAX_PART = 500_000  # pairs, roughly, so that a scan that keeps none needs little memory


def scan(
    E: Floats,
    y: Ints,
    anchors: Ints,
    targets: Ints,
    n_candidates: int,
    margin: float = 1.0,
    widening: float = 1.0,
) -> Iterator[Triplets]:
    """Find, block by block, every impostor among the first `n_candidates` embedded points E.

    With `widening` above 1, each margin is widened by that factor to take in likely future ones.
    """
    limits = np.empty(len(anchors))
    _limits(E, anchors, targets, margin, widening, limits)
    if (size := len(anchors) * n_candidates) <= BLOCK_ENTRIES:
        starts, found = np.zeros(len(anchors) + 1, np.int64), np.empty(size + 1, np.int32)
        _compare_all(E, n_candidates, anchors, limits, y, starts, found)
        yield Triplets(anchors, targets, starts, found[: starts[-1]].copy())
        return

    # Single precision is twice as fast, and lets few false candidates in if the space is small.
    small = np.vdot(V := E - E[0], V) * E.shape[1] < 1e5 * len(E)
    signs: Floats = np.ones(E.shape[1], np.float32 if small else np.float64)
    # Sorted by class, a tile of an anchor's classmates is skipped whole. And classmates share
    # impostors, so the sums of hinges find more rows in the cache.
    order, others = (np.argsort(each, kind="stable") for each in (y[anchors], y[:n_candidates]))
    left, right, lengths = expand(E[anchors], E[:n_candidates], signs)
    with np.errstate(over="ignore"):
        limits = (limits - lengths).astype(signs.dtype)
    tiles, labels = tiled(right[:, others]), y.astype(signs.dtype)
    own, classes = labels[anchors], tiled(labels[None, others])
    # A pair takes one bit here, where the twin needs a whole number.
    for b in blocks(len(anchors), n_candidates // (4 * TILE) if COMPILED else n_candidates):
        some = order[b]
        marks = np.zeros((len(classes), len(some)), np.int64)
        _mark(left[some], tiles, limits[some], own[some], classes, marks)
        if rest := n_candidates % TILE:  # what fills the last tile is no point
            marks[-1] &= (1 << rest) - 1
        for part in _listed(marks, others, E.shape[1]):
            yield Triplets(anchors[some], targets[some], *part)


def _listed(marks: Ints, others: Ints, p: int) -> Iterator[tuple[Ints, Ints]]:
    """The marked rows of each anchor. If they are many, in parts whose rows fit in the cache."""
    counts, n_anchors = np.bitwise_count(marks.view(np.uint64)), marks.shape[1]
    n_pairs = int(counts.sum())
    n_parts = min(len(others) * p // CACHED_ENTRIES, n_pairs // (n_anchors * MIN_PART))
    size = math.ceil(len(marks) / max(n_parts, n_pairs // MAX_PART, 1))
    for first in range(0, len(marks), size):
        starts = np.zeros(n_anchors + 1, np.int64)
        np.cumsum(counts[first : first + size].sum(axis=0, dtype=np.int32), out=starts[1:])
        found = np.empty(starts[-1], np.int32)
        _list_marks(marks[first : first + size], others[first * TILE :], starts, found)
        yield starts, found


def _plain_limits(
    E: Floats, anchors: Ints, targets: Ints, margin: float, widening: float, limits: Floats
) -> None:
    squared = ((E[anchors, None] - E[targets]) ** 2).sum(axis=2)
    limits[:] = (widening * (squared + margin)).max(axis=1, where=targets >= 0, initial=-np.inf)


@kernel_for(_plain_limits)
def _limits(
    E: Floats, anchors: Ints, targets: Ints, margin: float, widening: float, limits: Floats
) -> None:
    """The squared distance from each anchor below which a point counts."""
    for g, i in enumerate(anchors):
        limits[g] = -np.inf
        for j in targets[g]:
            squared = 0.0
            for a in range(E.shape[1]):
                squared += (E[i, a] - E[j, a]) ** 2
            if j >= 0:
                limits[g] = max(limits[g], widening * (squared + margin))


def _plain_compare_all(
    E: Floats, n_candidates: int, anchors: Ints, limits: Floats, y: Ints, starts: Ints, found: Ints
) -> None:
    squared = sum((column[anchors, None] - column[:n_candidates]) ** 2 for column in E.T)
    close = (squared < limits[:, None]) & (y[anchors, None] != y[:n_candidates])
    starts[1:] = np.cumsum(close.sum(axis=1))
    found[: starts[-1]] = np.nonzero(close)[1]


@kernel_for(_plain_compare_all)
def _compare_all(
    E: Floats, n_candidates: int, anchors: Ints, limits: Floats, y: Ints, starts: Ints, found: Ints
) -> None:
    """For few points, this is over before a matrix product could be prepared."""
    p, count = E.shape[1], 0
    columns = np.zeros((p + 1, n_candidates + TILE))  # the labels are the last row
    for j in range(n_candidates):
        for a in range(p):
            columns[a, j] = E[j, a]
        columns[p, j] = y[j]
    for g, i in enumerate(anchors):
        for first in range(0, n_candidates, TILE):
            squared = full(0.0, TILE)
            for a in range(p):
                difference = full(np.float64(E[i, a]), TILE) - load(columns, a, first, TILE)
                squared += difference * difference
            bits = below(squared, full(limits[g], TILE))
            bits &= differs(load(columns, p, first, TILE), full(np.float64(y[i]), TILE))
            if n_candidates - first < TILE:  # what fills the last tile is no point
                bits &= (1 << (n_candidates - first)) - 1
            while bits:
                found[count] = first + lowest_bit(bits)
                bits &= bits - 1  # clears that bit
                count += 1
        starts[g + 1] = count


def _plain_mark(
    left: Floats, tiles: Floats, limits: Floats, own: Floats, classes: Floats, marks: Ints
) -> None:
    close = left @ untiled(tiles, left.shape[1]) < limits[:, None]
    close &= own[:, None] != classes.ravel()
    marks[:] = np.packbits(close, axis=1, bitorder="little").view("<i8").T


@kernel_for(_plain_mark)
def _mark(
    left: Floats, tiles: Floats, limits: Floats, own: Floats, classes: Floats, marks: Ints
) -> None:
    """Set one bit for each pair that is close and of two classes. A tile stays in the cache."""
    width = left.shape[1]
    for tile in range(len(classes)):
        labels = load(classes, tile, 0, TILE)
        for g in range(0, len(left), 2):
            h = min(g + 1, len(left) - 1)  # two anchors share each row that is read from the tile
            g_others = differs(labels, full(own[g], TILE))
            h_others = differs(labels, full(own[h], TILE))
            if not g_others | h_others:
                continue
            row = load(tiles, tile * width, 0, TILE)
            from_g, from_h = full(left[g, 0], TILE) * row, full(left[h, 0], TILE) * row
            for a in range(1, width):
                row = load(tiles, tile * width + a, 0, TILE)
                from_g += full(left[g, a], TILE) * row
                from_h += full(left[h, a], TILE) * row
            marks[tile, g] = below(from_g, full(limits[g], TILE)) & g_others
            marks[tile, h] = below(from_h, full(limits[h], TILE)) & h_others


def _plain_list_marks(marks: Ints, others: Ints, starts: Ints, found: Ints) -> None:
    octets = np.ascontiguousarray(marks.T, "<i8").view(np.uint8)
    bits = np.unpackbits(octets, axis=1, bitorder="little")
    found[:] = others[np.flatnonzero(bits.view(bool)) % bits.shape[1]]


@kernel_for(_plain_list_marks)
def _list_marks(marks: Ints, others: Ints, starts: Ints, found: Ints) -> None:
    """The rows that the set bits stand for, anchor after anchor."""
    ends = starts.copy()
    for tile in range(len(marks)):
        for g in range(marks.shape[1]):
            bits, end = marks[tile, g], ends[g]
            while bits:
                found[end] = others[tile * TILE + lowest_bit(bits)]
                bits &= bits - 1  # clears that bit
                end += 1
            ends[g] = end
