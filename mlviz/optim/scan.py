"""Finds the impostors among all pairs of points."""

from collections.abc import Iterator

import numpy as np

from mlviz.arrays import BLOCK_ENTRIES, Floats, Ints, blocks
from mlviz.jit import kernel_for
from mlviz.metrics.neighbors import expand
from mlviz.optim.impostors import Triplets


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
        _compare_all(E, E[:n_candidates].T.copy(), anchors, limits, y, starts, found)
        yield Triplets(anchors, targets, starts, found[: starts[-1]].copy())
        return

    # Single precision is twice as fast, and lets few false candidates in if the space is small.
    small = np.vdot(V := E - E[0], V) * E.shape[1] < 1e5 * len(E)
    signs: Floats = np.ones(E.shape[1], np.float32 if small else np.float64)
    left, right, lengths = expand(E[anchors], E[:n_candidates], signs)
    with np.errstate(over="ignore"):
        limits = (limits - lengths).astype(signs.dtype)
    for b in blocks(len(anchors), n_candidates):
        close, own = np.flatnonzero(left[b] @ right < limits[b, None]), y[anchors[b]]
        starts, found = np.zeros(len(own) + 1, np.int64), np.empty(len(close), np.int32)
        _collect(close, n_candidates, own, y, starts, found)
        yield Triplets(anchors[b], targets[b], starts, found[: starts[-1]].copy())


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
    E: Floats, columns: Floats, anchors: Ints, limits: Floats, y: Ints, starts: Ints, found: Ints
) -> None:
    squared = sum((E[anchors, a, None] - column) ** 2 for a, column in enumerate(columns))
    close = np.flatnonzero(squared < limits[:, None])
    _plain_collect(close, columns.shape[1], y[anchors], y, starts, found)


@kernel_for(_plain_compare_all)
def _compare_all(
    E: Floats, columns: Floats, anchors: Ints, limits: Floats, y: Ints, starts: Ints, found: Ints
) -> None:
    """For few points, this is over before a matrix product could be prepared."""
    count, squared = 0, np.empty(columns.shape[1])
    for g, i in enumerate(anchors):
        squared[:] = 0
        for a in range(len(columns)):
            own = E[i, a]
            for j in range(len(squared)):
                squared[j] += (own - columns[a, j]) ** 2
        limit, label = limits[g], y[i]
        for j in range(len(squared)):
            if squared[j] < limit and y[j] != label:
                found[count] = j
                count += 1
        starts[g + 1] = count


def _plain_collect(close: Ints, n: int, own: Ints, y: Ints, starts: Ints, found: Ints) -> None:
    group, other = np.divmod(close, n)
    differs = y[other] != own[group]
    starts[1:] = np.cumsum(np.bincount(group[differs], minlength=len(own)))
    found[: starts[-1]] = other[differs]


@kernel_for(_plain_collect)
def _collect(close: Ints, n: int, own: Ints, y: Ints, starts: Ints, found: Ints) -> None:
    """Keep the pairs of different classes. `close` holds their sorted places in a table n wide."""
    count = read = 0
    for g in range(len(own)):
        while read < len(close) and close[read] < (g + 1) * n:
            found[count] = other = close[read] - g * n
            count += y[other] != own[g]
            read += 1
        starts[g + 1] = count
