"""Large-margin hinges [1 + d²(i, target) − d²(i, impostor)]+, without listing the triplets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, sum_by
from mlviz.jit import kernel, kernel_for
from mlviz.optim.pairs import laplacian_product

_NO_GRADIENTS, _NO_COUNTS = np.empty((0, 0)), np.empty(0, dtype=np.int64)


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


class HingeSmoothing(NamedTuple):
    """A parabola replaces the corner: the slope u rises from 0 to 1 as the shortfall r grows."""

    width: float = 0.0  # over this range of r
    shift: float = 0.0  # which begins at r = −shift


UNSMOOTHED = HingeSmoothing()


class HingeSums(NamedTuple):
    """Sums over triplets."""

    exact: float  # Σ [r]+
    smoothed: float  # Σ u·(r + shift − width·u/2): the smoothed hinge
    smoothing_error: float  # Σ [r]+ − u·r: the duality gap that smoothing leaves
    slopes: float  # Σ u

    @classmethod
    def of(cls, parts: list[tuple[float, float, float, float]]) -> "HingeSums":
        """The total of several groups' sums."""
        if len(parts) == 1:
            return cls(*parts[0])
        return cls(*map(sum, zip([0.0] * 4, *parts, strict=True)))


def plain_hinges(
    near: Floats, far: Floats, triplets: Triplets, smoothing: HingeSmoothing
) -> tuple[HingeSums, Ints, Floats]:
    """The sums; the pairs, those with targets first; and each pair's weight ∂smoothed/∂d².

    `near` holds the squared distance to each target, and `far` that to each impostor.
    """
    (anchors, targets, starts, impostors), (width, shift) = triplets, smoothing
    # One row for each pair of an anchor and an impostor, and one column for each target.
    group, impostors = np.repeat(np.arange(len(anchors)), np.diff(starts)), impostors[: starts[-1]]
    r = 1 + near[group] - far[:, None]
    exists = targets[group] >= 0
    hinge = np.maximum(r, 0) * exists
    u = (np.clip(r + shift, 0, width) / width if width else r + shift > 0) * (1.0 * exists)
    smoothed = u * (r + shift - width * u / 2)
    sums = HingeSums(hinge.sum(), smoothed.sum(), (hinge - u * r).sum(), u.sum())
    pulled = np.column_stack([np.repeat(anchors, targets.shape[1]), targets.ravel()])
    pushed = np.column_stack([anchors[group], impostors])
    weights = np.r_[sum_by(group, u, len(anchors)).ravel(), -u.sum(axis=1)]
    return sums, np.vstack([pulled, pushed]), weights


@kernel
def _distances(A: Floats, B: Floats, i: int, others: Ints, squared: Floats) -> None:
    for place, j in enumerate(others):
        total = 0.0
        for a in range(A.shape[1]):
            total += (A[i, a] - A[j, a]) * (B[i, a] - B[j, a])
        squared[place] = total


@kernel
def _add_pair_gradients(
    row_gradients: Floats, A: Floats, i: int, others: Ints, weights: Floats
) -> None:
    for place, j in enumerate(others):
        weight = weights[place]
        if weight != 0:
            for a in range(A.shape[1]):
                term = weight * (A[i, a] - A[j, a])
                row_gradients[i, a] += term
                row_gradients[j, a] -= term


def _plain_sum_hinges(
    A: Floats,
    B: Floats,
    anchors: Ints,
    targets: Ints,
    starts: Ints,
    impostors: Ints,
    width: float,
    shift: float,
    row_gradients: Floats,
    violation_counts: Ints,
) -> tuple[float, float, float, float]:
    def squared(i: Ints, j: Ints) -> Floats:
        return np.einsum("...a,...a->...", A[i] - A[j], B[i] - B[j])

    group = Triplets(anchors, targets, starts, impostors)
    near = squared(anchors[:, None], targets)
    far = squared(np.repeat(anchors, np.diff(starts)), impostors[: starts[-1]])
    sums, pairs, weights = plain_hinges(near, far, group, HingeSmoothing(width, shift))
    if len(row_gradients):
        row_gradients += laplacian_product(A, pairs, weights)
    if len(violation_counts):
        np.add.at(violation_counts, pairs[weights < 0, 1], 1)
    return sums


@kernel_for(_plain_sum_hinges)
def _sum_hinges(
    A: Floats,
    B: Floats,
    anchors: Ints,
    targets: Ints,
    starts: Ints,
    impostors: Ints,
    width: float,
    shift: float,
    row_gradients: Floats,
    violation_counts: Ints,
) -> tuple[float, float, float, float]:
    """Distances, hinges and gradients have a loop each: loops without branches are far faster."""
    exact = smoothed = smoothing_error = slopes = 0.0
    steepness, max_impostors = 1 / max(width, 1e-300), 0
    for g in range(len(anchors)):
        max_impostors = max(max_impostors, starts[g + 1] - starts[g])
    near, pulls = np.empty(targets.shape[1]), np.empty(targets.shape[1])
    far, pushes = np.empty(max_impostors), np.empty(max_impostors)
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
                u = min(max((r + shift) * steepness, 0.0), 1.0)
                exact += max(r, 0.0)
                smoothed += u * (r + shift - width * u / 2)
                smoothing_error += max(r, 0.0) - u * r
                pull += u
                pushes[place] -= u
            pulls[t] = pull
            slopes += pull
        if len(row_gradients):
            _add_pair_gradients(row_gradients, A, i, targets[g], pulls)
            _add_pair_gradients(row_gradients, A, i, others, pushes)
        if len(violation_counts):
            for place, j in enumerate(others):
                violation_counts[j] += pushes[place] < 0
    return exact, smoothed, smoothing_error, slopes


def sum_hinges(
    A: Floats,
    B: Floats,
    groups: Iterable[Triplets],
    smoothing: HingeSmoothing = UNSMOOTHED,
    row_gradients: Floats | None = None,
    violation_counts: Ints | None = None,
) -> HingeSums:
    """The hinges under d²(i, j) = (A_i − A_j)·(B_i − B_j), so B = A·M or B = A.

    If given, `row_gradients` is increased by the R for which AᵀR is the smoothed sum's gradient in
    M, and `violation_counts` by the number of margins that each row is inside.
    """
    row_gradients = _NO_GRADIENTS if row_gradients is None else row_gradients
    violation_counts = _NO_COUNTS if violation_counts is None else violation_counts
    return HingeSums.of(
        [_sum_hinges(A, B, *group, *smoothing, row_gradients, violation_counts) for group in groups]
    )
