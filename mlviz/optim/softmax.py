"""NCA's objective and gradient, a block of rows at a time."""

import numpy as np

from mlviz.arrays import Floats, Ints, blocks
from mlviz.jit import kernel_for

MIN_LOG_PROBABILITY = -36.0  # less is lost in rounding, and only slows the products down
MIN_SINGLE_LOG_PROBABILITY = -20.0  # the same, in single precision
MANY_ROWS = 2000  # above this, it pays to skip the pairs whose chance is lost in rounding
MAX_LIKELY_SHARE = 0.08  # of a block's pairs; more are quicker as a whole table


def _plain_subtract_row_maxima(logs: Floats, largest: Floats) -> None:
    np.maximum(logs - largest[:, None], MIN_LOG_PROBABILITY, out=logs)


@kernel_for(_plain_subtract_row_maxima)
def _subtract_row_maxima(logs: Floats, largest: Floats) -> None:
    for row in range(logs.shape[0]):
        for j in range(logs.shape[1]):
            logs[row, j] = max(logs[row, j] - largest[row], MIN_LOG_PROBABILITY)


def _plain_to_pair_weights(P: Floats, own: Ints, y: Ints, sums: Floats) -> float:
    same = own[:, None] == y[: P.shape[1]]
    P /= P.sum(axis=1, keepdims=True, dtype=np.float64)
    right, wrong = ((P * kind).sum(axis=1, dtype=np.float64) for kind in (same, ~same))
    P *= np.where(same, -wrong[:, None], right[:, None])
    sums += P.sum(axis=0, dtype=np.float64)
    return float(right.sum())


@kernel_for(_plain_to_pair_weights)
def _to_pair_weights(P: Floats, own: Ints, y: Ints, sums: Floats) -> float:
    """Turn exp(−d²) into the weights ∂f/∂d², summed by column in `sums`. Returns Σ P(correct)."""
    total = 0.0
    for row in range(P.shape[0]):
        right = wrong = 0.0
        for j in range(P.shape[1]):
            right += P[row, j] * (y[j] == own[row])
            wrong += P[row, j] * (y[j] != own[row])
        normaliser = right + wrong
        total += right / normaliser
        near, far = -wrong / normaliser**2, right / normaliser**2
        for j in range(P.shape[1]):
            P[row, j] *= near if y[j] == own[row] else far
            sums[j] += P[row, j]
    return total


def _plain_add_likely_pairs(
    logs: Floats, places: Ints, own: Ints, y: Ints, X: Floats, pulls: Floats, sums: Floats
) -> float:
    P = np.full(logs.shape, -np.inf)
    P.flat[places] = logs.flat[places]
    P = np.exp(P - P.max(axis=1, keepdims=True))
    total = _plain_to_pair_weights(P, own, y, sums)
    pulls += P @ X
    return total


@kernel_for(_plain_add_likely_pairs)
def _add_likely_pairs(
    logs: Floats, places: Ints, own: Ints, y: Ints, X: Floats, pulls: Floats, sums: Floats
) -> float:
    """As `_to_pair_weights`, for the pairs at `places` in `logs`. `pulls` gains weights @ X."""
    n, total = logs.shape[1], 0.0
    starts = np.searchsorted(places, n * np.arange(len(logs) + 1))
    chances = np.empty(n)
    for row in range(len(logs)):
        picks, largest = places[starts[row] : starts[row + 1]], -np.inf
        for place in picks:
            largest = max(largest, float(logs[row, place - row * n]))
        right = wrong = 0.0
        for place in picks:
            j = place - row * n
            chances[j] = np.exp(np.float64(logs[row, j]) - largest)
            right += chances[j] * (y[j] == own[row])
            wrong += chances[j] * (y[j] != own[row])
        total += right / (right + wrong)
        for place in picks:
            j = place - row * n
            weight = chances[j] * (-wrong if y[j] == own[row] else right) / (right + wrong) ** 2
            sums[j] += weight
            for a in range(X.shape[1]):
                pulls[row, a] += weight * X[j, a]
    return total


def _likely_pairs(logs: Floats, largest: Floats) -> Ints | None:
    """The places of the pairs that count. As L grows they become few; until then, None."""
    if logs.shape[1] <= MANY_ROWS or not np.isfinite(largest).all():
        return None
    least = MIN_SINGLE_LOG_PROBABILITY if logs.dtype == np.float32 else MIN_LOG_PROBABILITY
    likely = logs >= (largest + least)[:, None]
    few = np.count_nonzero(likely) <= MAX_LIKELY_SHARE * likely.size
    return np.flatnonzero(likely) if few else None


def soft_accuracy(
    A: Floats,
    B: Floats,
    y: Ints,
    n_train: int,
    first_query: int,
    row_gradients: Floats | None = None,
    X: Floats | None = None,
) -> float:
    """The queries' mean probability of picking a classmate, under d² = (A_i − A_j)·(B_i − B_j).

    `row_gradients` gains the R for which XᵀR, made symmetric, is the gradient in the M of X.
    """
    n, count, total = n_train, len(A) - first_query, 0.0
    left = np.column_stack([2 * B, np.ones(len(B), B.dtype)])
    right = np.vstack([A[:n].T, -np.einsum("ia,ia->i", A[:n], B[:n])])
    sums, y = np.zeros(n), y.astype(np.int32)
    X = np.empty((n, 0), A.dtype) if X is None else X
    for block in blocks(count, n):
        rows = slice(first_query + block.start, first_query + block.stop)
        P = left[rows] @ right  # −d², up to a constant in each row
        itself = np.arange(rows.start, min(rows.stop, n))
        P[itself - rows.start, itself] = -np.inf
        if (places := _likely_pairs(P, largest := P.max(axis=1))) is not None:
            pulls = np.zeros((len(P), X.shape[1]))
            total += _add_likely_pairs(P, places, y[rows], y, X, pulls, sums)
        else:
            _subtract_row_maxima(P, largest)
            np.exp(P, out=P)
            P[itself - rows.start, itself] = 0
            total += _to_pair_weights(P, y[rows], y, sums)
            pulls = P @ X
        if row_gradients is not None:
            row_gradients[rows] -= pulls * (2 / count)
    if row_gradients is not None:
        row_gradients += sums[:, None] * X / count
    return total / count
