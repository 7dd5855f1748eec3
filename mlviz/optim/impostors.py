"""Large-margin hinges [1 + d²(i, target) − d²(i, impostor)]+, without listing the triplets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.jit import kernel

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


class Kink(NamedTuple):
    """How the hinge is rounded: its slope u rises from 0 to 1 as the shortfall r grows."""

    width: float = 0.0  # over this range of r
    lead: float = 0.0  # which begins at r = −lead


SHARP = Kink()


class Hinges(NamedTuple):
    """Sums over triplets."""

    exact: float  # Σ [r]+
    rounded: float  # Σ u·(r + lead − width·u/2): the hinge with its kink rounded
    blur: float  # Σ [r]+ − u·r: the duality gap that the rounding leaves
    slopes: float  # Σ u


@kernel
def _distances(A: Floats, B: Floats, i: int, others: Ints, squared: Floats) -> None:
    for place, j in enumerate(others):
        total = 0.0
        for a in range(A.shape[1]):
            total += (A[i, a] - A[j, a]) * (B[i, a] - B[j, a])
        squared[place] = total


@kernel
def _add_springs(forces: Floats, A: Floats, i: int, others: Ints, weights: Floats) -> None:
    for place, j in enumerate(others):
        weight = weights[place]
        if weight != 0:
            for a in range(A.shape[1]):
                force = weight * (A[i, a] - A[j, a])
                forces[i, a] += force
                forces[j, a] -= force


@kernel
def _sum_hinges(
    A: Floats,
    B: Floats,
    anchors: Ints,
    targets: Ints,
    starts: Ints,
    impostors: Ints,
    width: float,
    lead: float,
    forces: Floats,
    intrusions: Ints,
) -> tuple[float, float, float, float]:
    """Distances, hinges and forces have a loop each, as loops without branches run far faster."""
    exact = rounded = blur = slopes = 0.0
    steepness, most = 1 / max(width, 1e-300), 0
    for g in range(len(anchors)):
        most = max(most, starts[g + 1] - starts[g])
    near, pulls = np.empty(targets.shape[1]), np.empty(targets.shape[1])
    far, pushes = np.empty(most), np.empty(most)
    for g, i in enumerate(anchors):
        others = impostors[starts[g] : starts[g + 1]]
        if not len(others):
            continue
        _distances(A, B, i, targets[g], near)
        _distances(A, B, i, others, far)
        pushes[: len(others)] = 0
        for t in range(len(near)):
            pull = 0.0
            for place in range(len(others) if targets[g, t] >= 0 else 0):
                r = 1 + near[t] - far[place]
                u = min(max((r + lead) * steepness, 0.0), 1.0)
                exact += max(r, 0.0)
                rounded += u * (r + lead - width * u / 2)
                blur += max(r, 0.0) - u * r
                pull += u
                pushes[place] -= u
            pulls[t] = pull
            slopes += pull
        if len(forces):
            _add_springs(forces, A, i, targets[g], pulls)
            _add_springs(forces, A, i, others, pushes)
        if len(intrusions):
            for place, j in enumerate(others):
                intrusions[j] += pushes[place] < 0
    return exact, rounded, blur, slopes


def sum_hinges(
    A: Floats,
    B: Floats,
    groups: Iterable[Triplets],
    kink: Kink = SHARP,
    forces: Floats | None = None,
    intrusions: Ints | None = None,
) -> Hinges:
    """The hinges under d²(i, j) = (A_i − A_j)·(B_i − B_j), so B = A·M or B = A.

    If given, `forces` is increased so that Aᵀ·forces is the rounded sum's gradient in M, and
    `intrusions` by the number of margins that each row is inside.
    """
    forces = _NO_FORCES if forces is None else forces
    intrusions = _NO_COUNTS if intrusions is None else intrusions
    sums = [_sum_hinges(A, B, *group, *kink, forces, intrusions) for group in groups]
    if len(sums) == 1:
        return Hinges._make(sums[0])
    return Hinges._make(map(sum, zip([0.0] * 4, *sums, strict=True)))
