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
from mlviz.optim.tall_products import LANES, drain, map_rows

if COMPILED:
    from mlviz.metrics.simd import dot_rows, full, load, maximum, minimum, pick, store, total

MAX_SQUARED_LENGTH = 1e4  # of a row, so that a distance is right to 1e-12 of the margin
MIN_LISTED, MAX_LISTED = 2000, 300_000  # fewer distances save no time, and more cost memory
UNLISTED: Floats = np.empty((0, 0))


class HingeProducts:
    """Sums hinges among fixed rows Z, under one metric after another, in memory that it keeps.

    After a sum over a list of one group, `squared` holds that group's squared distances in one row:
    anchor after anchor, and targets first. It is empty for other groups, and too few or many pairs.
    """

    def __init__(self, Z: Floats) -> None:
        n, p = Z.shape
        # Columns of zeros change no distance, and fill the kernels' last vector.
        self._rows, self._sums, room = aligned_zeros((3, n, p + -p % LANES))
        self._rows[:, :p], self._lengths, self._degrees = Z, np.empty(n), np.zeros(n)
        self._room, self.squared = room.ravel(), UNLISTED

    def under_map(
        self, L: Floats, groups: Iterable[Triplets], smoothing: HingeSmoothing
    ) -> HingeSums:
        """The hinges under the metric LᵀL."""
        E, self.squared = self._table(len(L)), UNLISTED
        if not map_rows(self._rows, L, E, E, self._lengths) < MAX_SQUARED_LENGTH:
            return sum_hinges(E, E, groups, smoothing)
        self.squared = _blank_list(groups)
        return self._sum(E, E, groups, smoothing, UNLISTED)

    def with_gradient(
        self,
        N: Floats,
        groups: Iterable[Triplets],
        smoothing: HingeSmoothing,
        squared: Floats = UNLISTED,
    ) -> tuple[HingeSums, Floats]:
        """The hinges under any symmetric N, and the gradient in N of their smoothed sum.

        `squared` are the distances of these same groups under N, if they are known.
        """
        A, sums, gradient, self.squared = self._rows, self._sums, np.empty(N.shape), squared
        if len(squared):
            hinges = self._sum(A, UNLISTED, groups, smoothing, sums)
        elif map_rows(A, N, B := self._table(len(N)), A, self._lengths) < MAX_SQUARED_LENGTH:
            self.squared = _blank_list(groups)
            hinges = self._sum(A, B, groups, smoothing, sums)
        else:
            hinges = sum_hinges(A, B, groups, smoothing, sums)
        drain(A, sums, self._degrees, gradient)
        return hinges, gradient

    def _table(self, n_columns: int) -> Floats:
        """Room for the mapped rows, which the next call takes back."""
        n, width = len(self._rows), n_columns + -n_columns % LANES
        if len(self._room) < n * width:  # L may have more rows than Z has columns
            self._room = aligned_zeros((n * width,))
        return self._room[: n * width].reshape(n, width)

    def _sum(
        self,
        A: Floats,
        B: Floats,
        groups: Iterable[Triplets],
        smoothing: HingeSmoothing,
        sums: Floats,
    ) -> HingeSums:
        arrays = self.squared, sums, self._degrees
        return HingeSums.of([_add(A, B, self._lengths, *g, *smoothing, *arrays) for g in groups])


def _blank_list(groups: Iterable[Triplets]) -> Floats:
    if not isinstance(groups, list) or len(groups) != 1:
        return UNLISTED
    size = groups[0].targets.size + len(groups[0].impostors)
    return np.zeros((1, size + LANES)) if MIN_LISTED <= size <= MAX_LISTED else UNLISTED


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
    squared: Floats,
    sums: Floats,
    degrees: Floats,
) -> tuple[float, float, float, float]:
    def measured(i: Ints, j: Ints) -> Floats:
        return lengths[i] + lengths[j] - 2 * (B[i] * A[j]).sum(axis=-1)

    (n, k), counts = targets.shape, np.diff(starts)
    owners = np.repeat(np.arange(n), counts)
    near_places = (starts[:-1] + k * np.arange(n))[:, None] + np.arange(k)
    far_places = np.arange(len(owners)) + k * (owners + 1)
    if len(B):
        near = measured(anchors[:, None], targets.clip(0)) * (counts > 0)[:, None]
        far = measured(anchors[owners], impostors[: starts[-1]])
    else:
        near, far = squared[0, near_places], squared[0, far_places]
    if len(squared):
        squared[0, near_places], squared[0, far_places] = near, far
    group = Triplets(anchors, targets, starts, impostors)
    hinges, pairs, weights = plain_hinges(near, far, group, HingeSmoothing(width, shift))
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
    squared: Floats,
    sums: Floats,
    degrees: Floats,
) -> tuple[float, float, float, float]:
    """The hinges. A pair of weight w adds −2w·A_j to `sums[i]`, and w to `degrees[j]`.

    The anchor's own degree does not change, since its pulls and its pushes cancel. If B is empty,
    the distances are read from `squared`. Otherwise they are written there, unless that is empty.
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
        at = starts[g] + k * g
        for place in range(0, count, LANES):
            if len(B):
                both = full(lengths[i], LANES) + pick(lengths, rows, place)
                distances = both - two * dot_rows(B, i, A, rows, place)
                if len(squared):
                    store(squared, 0, at + place, distances)
            else:
                distances = load(squared, 0, at + place, LANES)
            store(pairs, 0, place, distances)
        if len(B) and len(squared):
            store(squared, 0, at + count, zero)  # in place of what filled the last vector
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
