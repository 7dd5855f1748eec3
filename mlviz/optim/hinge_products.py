"""The sums of `impostors.py` from dot products: d²(i, j) = A_i·B_i + A_j·B_j − 2 B_i·A_j.

With many rows, the time goes into fetching them from memory. Here a pair fetches the one row A_j,
where the differences need A_j, B_j and j's gradient. The price is rounding far from the origin.
"""

from collections.abc import Iterable

import numpy as np

from mlviz.arrays import Floats, Ints, sum_by
from mlviz.jit import COMPILED, kernel_for
from mlviz.metrics.neighbors import aligned_zeros
from mlviz.optim.impostors import HingeSmoothing, HingeSums, Triplets, plain_hinges, sum_hinges

if COMPILED:
    from mlviz.metrics.simd import dot_rows, full, load, maximum, minimum, pick, store, total

LANES = 8  # numbers that the kernels take at a time
MAX_SQUARED_LENGTH = 1e4  # of a row, so that a distance is right to 1e-12 of the margin


class HingeProducts:
    """Sums hinges among fixed rows Z, under one metric after another, in memory that it keeps."""

    def __init__(self, Z: Floats) -> None:
        n, p = Z.shape
        # Columns of zeros change no distance, and fill the kernels' last vector.
        self._rows, self._mapped, self._sums = aligned_zeros((3, n, p + -p % LANES))
        self._rows[:, :p], self._Z = Z, self._rows[:, :p]
        self._lengths, self._degrees = np.empty(n), np.empty(n)

    def under_map(
        self, L: Floats, groups: Iterable[Triplets], smoothing: HingeSmoothing
    ) -> HingeSums:
        """The hinges under the metric LᵀL."""
        columns = np.zeros((L.shape[1], len(L) + -len(L) % LANES))
        columns[:, : len(L)] = L.T
        n, width = len(self._Z), columns.shape[1]
        # L can have more rows than Z has columns, since whitening drops the constant ones.
        room = self._sums if width <= self._sums.shape[1] else aligned_zeros((n, width))
        E = np.matmul(self._Z, columns, out=room.ravel()[: n * width].reshape(n, width))
        if not _measure_rows(E, E, self._lengths) < MAX_SQUARED_LENGTH:
            return sum_hinges(E, E, groups, smoothing)
        arrays = self._sums[:0], self._degrees
        return HingeSums.of([_add(E, E, self._lengths, *g, *smoothing, *arrays) for g in groups])

    def with_gradient(
        self, N: Floats, groups: Iterable[Triplets], smoothing: HingeSmoothing
    ) -> tuple[HingeSums, Floats]:
        """The hinges under any symmetric N, and the gradient in N of their smoothed sum."""
        A, B, R, p = self._rows, self._mapped, self._sums, len(N)
        np.matmul(self._Z, N, out=B[:, :p])
        R.fill(0)
        if _measure_rows(A, B, self._lengths) < MAX_SQUARED_LENGTH:
            self._degrees.fill(0)
            arrays = R, self._degrees
            hinges = HingeSums.of(
                [_add(A, B, self._lengths, *g, *smoothing, *arrays) for g in groups]
            )
            _add_own_rows(A, *arrays)
        else:
            hinges = sum_hinges(A, B, groups, smoothing, R)
        G = self._Z.T @ R[:, :p]
        return hinges, (G + G.T) / 2


def _plain_measure_rows(A: Floats, B: Floats, lengths: Floats) -> float:
    lengths[:] = (A * B).sum(axis=1)
    return float(abs(lengths).max())


@kernel_for(_plain_measure_rows)
def _measure_rows(A: Floats, B: Floats, lengths: Floats) -> float:
    """Each row's squared length, and the largest of them."""
    largest = 0.0
    for i in range(len(A)):
        products = full(0.0, LANES)
        for a in range(0, A.shape[1], LANES):
            products += load(A, i, a, LANES) * load(B, i, a, LANES)
        lengths[i] = total(products)
        largest = max(largest, abs(lengths[i]))
    return largest


def _plain_add_own_rows(A: Floats, sums: Floats, degrees: Floats) -> None:
    sums += degrees[:, None] * A


@kernel_for(_plain_add_own_rows)
def _add_own_rows(A: Floats, sums: Floats, degrees: Floats) -> None:
    """Σ w (A_i − A_j)(A_i − A_j)ᵀ is then the symmetric part of Aᵀ·sums."""
    for i in range(len(A)):
        for a in range(0, A.shape[1], LANES):
            own = full(degrees[i], LANES) * load(A, i, a, LANES)
            store(sums, i, a, load(sums, i, a, LANES) + own)


def _plain_add(
    A: Floats,
    B: Floats,
    lengths: Floats,
    anchors: Ints,
    targets: Ints,
    starts: Ints,
    impostors: Ints,
    width: float,
    shift: float,
    sums: Floats,
    degrees: Floats,
) -> tuple[float, float, float, float]:
    def squared(i: Ints, j: Ints) -> Floats:
        return lengths[i] + lengths[j] - 2 * (B[i] * A[j]).sum(axis=-1)

    group = Triplets(anchors, targets, starts, impostors)
    hinges, pairs, weights = plain_hinges(squared, group, HingeSmoothing(width, shift))
    if len(sums):
        i, j = pairs.T % len(A)
        sums -= 2 * sum_by(i, weights[:, None] * A[j], len(A))
        degrees += np.bincount(j, weights, len(A))
    return hinges


@kernel_for(_plain_add)
def _add(
    A: Floats,
    B: Floats,
    lengths: Floats,
    anchors: Ints,
    targets: Ints,
    starts: Ints,
    impostors: Ints,
    width: float,
    shift: float,
    sums: Floats,
    degrees: Floats,
) -> tuple[float, float, float, float]:
    """The hinges. A pair of weight w adds −2w·A_j to `sums[i]`, and w to `degrees[j]`.

    The anchor's own degree does not change, since its pulls and its pushes cancel.
    """
    k, longest = targets.shape[1], 0
    for g in range(len(anchors)):
        longest = max(longest, starts[g + 1] - starts[g])
    # One anchor's pairs, targets first: the other row; and in `pairs`, d² above the weight.
    rows, pairs = np.zeros(k + longest + LANES, np.uint32), np.empty((2, k + longest + LANES))
    zero, one, two = full(0.0, LANES), full(1.0, LANES), full(2.0, LANES)
    shifts, half_width = full(shift, LANES), full(width / 2, LANES)
    steepness = full(1 / max(width, 1e-300), LANES)
    exact = smoothed = smoothing_error = slopes = zero
    for g in range(len(anchors)):
        i, count = anchors[g], k + starts[g + 1] - starts[g]
        if count == k:
            continue
        for t in range(k):
            rows[t] = max(targets[g, t], 0)
        for place in range(count - k):  # unsigned indices spare the check for negative ones
            rows[np.uint64(k + place)] = impostors[np.uint64(starts[g] + place)]
        for place in range(0, count, LANES):
            both = full(lengths[i], LANES) + pick(lengths, rows, place)
            store(pairs, 0, place, both - two * dot_rows(B, i, A, rows, place))
        store(pairs, 0, count, full(1e300, LANES))  # what fills the last vector is no impostor
        for t in range(k):
            margin, pull = full(1 + pairs[0, t] if targets[g, t] >= 0 else -1e300, LANES), zero
            for place in range(k, count, LANES):
                r = margin - load(pairs, 0, place, LANES)
                u = minimum(maximum((r + shifts) * steepness, zero), one)
                exact += maximum(r, zero)
                smoothed += u * (r + shifts - half_width * u)
                smoothing_error += maximum(r, zero) - u * r
                pull += u
                store(pairs, 1, place, (load(pairs, 1, place, LANES) if t else zero) - u)
            pairs[1, t] = total(pull)
            slopes += pull
        if not len(sums):
            continue
        weighted = np.uint64(0)
        for place in range(count):  # keep the pairs that have a weight
            rows[weighted], pairs[1, weighted] = j, w = rows[place], pairs[1, place]
            weighted += np.uint64(w != 0)
            degrees[j] += w
        pairs[1, weighted] = 0  # in case their number is odd
        for a in range(0, A.shape[1], LANES):
            even = odd = zero  # two sums, so that an addition need not wait for the last
            for half in range((np.int64(weighted) + 1) // 2):
                pair, after = np.uint64(2 * half), np.uint64(2 * half + 1)
                even += full(pairs[1, pair], LANES) * load(A, rows[pair], a, LANES)
                odd += full(pairs[1, after], LANES) * load(A, rows[after], a, LANES)
            store(sums, i, a, load(sums, i, a, LANES) - two * (even + odd))
    return total(exact), total(smoothed), total(smoothing_error), total(slopes)
