"""Large-margin hinges [1 + d²(i, target) − d²(i, impostor)]+, without listing the triplets."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, blocks
from mlviz.jit import kernel
from mlviz.neighbors import expand

_NO_FORCES, _NO_COUNTS = np.empty((0, 0)), np.empty(0, dtype=np.int64)


class Triplets(NamedTuple):
    """Group g stands for every (anchors[g], one of its targets, one of its impostors)."""

    anchors: Ints
    targets: Ints  # one row a group, padded with −1
    starts: Ints  # group g has impostors[starts[g]:starts[g + 1]]
    impostors: Ints  # int32, since there can be very many

    @classmethod
    def from_rows(cls, triplets: Ints) -> "Triplets":
        """Group explicit (i, j, k) rows by their (i, j)."""
        rows = triplets[np.lexsort((triplets[:, 1], triplets[:, 0]))]
        first = np.flatnonzero(np.r_[True, (rows[1:, :2] != rows[:-1, :2]).any(axis=1)])
        anchors, targets = rows[first, 0], rows[first, 1].reshape(-1, 1)
        return cls(anchors, targets, np.r_[first, len(rows)], rows[:, 2].astype(np.int32))

    @classmethod
    def from_tables(cls, anchors: Ints, targets: Ints, impostors: Ints) -> "Triplets":
        """From one padded row of targets, and one of impostors, for each anchor."""
        starts = np.r_[0, np.cumsum((impostors >= 0).sum(axis=1))]
        return cls(anchors, targets, starts, impostors[impostors >= 0].astype(np.int32))


class Hinges(NamedTuple):
    """Sums over triplets, where r is the shortfall and u = clip(r / width, 0, 1)."""

    exact: float  # Σ [r]+
    rounded: float  # Σ u·(r − width·u/2): the hinge with its kink rounded
    blur: float  # Σ [r]+·(1 − u): the duality gap that the rounding leaves
    slopes: float  # Σ u
    invasions: float  # how many (anchor, impostor) have some r > 0


@kernel
def _squared(A: Floats, B: Floats, i: int, j: int) -> float:
    total = 0.0
    for a in range(A.shape[1]):
        total += (A[i, a] - A[j, a]) * (B[i, a] - B[j, a])
    return total


@kernel
def _add_spring(forces: Floats, A: Floats, i: int, j: int, weight: float) -> None:
    for a in range(A.shape[1]):
        forces[i, a] += weight * (A[i, a] - A[j, a])
    for a in range(A.shape[1]):
        forces[j, a] -= weight * (A[i, a] - A[j, a])


@kernel
def _sum_hinges(
    A: Floats,
    B: Floats,
    anchors: Ints,
    targets: Ints,
    starts: Ints,
    impostors: Ints,
    width: float,
    forces: Floats,
    intrusions: Ints,
) -> tuple[float, float, float, float, float]:
    exact = rounded = blur = slopes = invasions = 0.0
    k = targets.shape[1]
    margins, pulls = np.empty(k), np.empty(k)
    for g in range(len(anchors)):
        i, widest = anchors[g], -np.inf
        if starts[g] == starts[g + 1]:
            continue
        for t in range(k):
            margins[t] = 1 + _squared(A, B, i, targets[g, t]) if targets[g, t] >= 0 else -np.inf
            widest, pulls[t] = max(widest, margins[t]), 0.0
        for place in range(starts[g], starts[g + 1]):
            other = int(impostors[place])
            distance = _squared(A, B, i, other)
            if distance >= widest:
                continue
            push = 0.0
            for t in range(k):
                r = margins[t] - distance
                if r > 0:
                    u = 1.0 if r >= width else r / width
                    exact += r
                    rounded += u * (r - width * u / 2)
                    blur += r * (1 - u)
                    pulls[t] += u
                    push += u
            slopes += push
            invasions += 1
            if len(intrusions):
                intrusions[other] += 1
            if len(forces):
                _add_spring(forces, A, i, other, -push)
        for t in range(k):
            if len(forces) and pulls[t] > 0:
                _add_spring(forces, A, i, targets[g, t], pulls[t])
    return exact, rounded, blur, slopes, invasions


def sum_hinges(
    A: Floats,
    B: Floats,
    groups: Iterable[Triplets],
    width: float = 0.0,
    forces: Floats | None = None,
    intrusions: Ints | None = None,
) -> Hinges:
    """The hinges under d²(i, j) = (A_i − A_j)·(B_i − B_j), so B = A·M or B = A.

    If given, `forces` is increased so that Aᵀ·forces is the rounded sum's gradient in M, and
    `intrusions` by the number of margins that each row is inside.
    """
    forces = _NO_FORCES if forces is None else forces
    intrusions = _NO_COUNTS if intrusions is None else intrusions
    sums = [_sum_hinges(A, B, *group, width, forces, intrusions) for group in groups]
    return Hinges(*(sums[0] if len(sums) == 1 else map(sum, zip([0.0] * 5, *sums, strict=True))))


@kernel
def _collect(rough: Floats, limits: Floats, own: Ints, y: Ints, starts: Ints, found: Ints) -> None:
    count = 0
    for g in range(rough.shape[0]):
        limit = limits[g]
        for other in range(rough.shape[1]):
            if rough[g, other] < limit and y[other] != own[g]:
                found[count] = other
                count += 1
        starts[g + 1] = count


def scan(
    E: Floats, y: Ints, anchors: Ints, targets: Ints, n_candidates: int, reach: float = 1.0
) -> Iterator[Triplets]:
    """Find, block by block, every impostor among the first `n_candidates` embedded points E.

    With `reach` above 1, each margin is widened by that factor to take in likely future ones.
    """
    farthest = np.full(len(anchors), -np.inf)
    for column in targets.T:
        V = E[anchors] - E[column]
        farthest = np.maximum(farthest, np.where(column >= 0, np.einsum("ta,ta->t", V, V), -np.inf))
    left, right, margins = expand(E[anchors], E[:n_candidates], np.ones(E.shape[1]))
    limits = reach * (farthest + 1) - margins
    for b in blocks(len(anchors), n_candidates):
        rough = left[b] @ right
        starts, found = np.zeros(len(rough) + 1, dtype=np.int64), np.empty(rough.size, np.int32)
        _collect(rough, limits[b], y[anchors[b]], y, starts, found)
        yield Triplets(anchors[b], targets[b], starts, found[: starts[-1]].copy())
