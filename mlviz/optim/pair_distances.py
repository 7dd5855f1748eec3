"""The ways in which parameters give the squared distances of listed pairs. All are linear."""

from typing import Protocol

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, sum_by
from mlviz.jit import kernel_for
from mlviz.optim.pairs import quadratic_forms, scatter


class PairDistances(Protocol):
    def squared(self, parameters: Floats, /) -> Floats:
        """d² for each pair."""
        ...

    def gradient(self, slopes: Floats, /) -> Floats:
        """The gradient of Σ slope·d² in the parameters."""
        ...


class MatrixDistances:
    """d² = vᵀMv, where v is the difference of a pair's rows."""

    def __init__(self, X: Floats, pairs: Ints) -> None:
        self._X, self._pairs = X - X[0], pairs

    def squared(self, M: Floats) -> Floats:
        return quadratic_forms(self._X, M, self._pairs)

    def gradient(self, slopes: Floats) -> Floats:
        return scatter(self._X, self._pairs, slopes)


class MixtureDistances:
    """d² = Σ shares[row, b]·vᵀM[b]v for a stack M, where `owners` gives each pair's row."""

    def __init__(self, X: Floats, pairs: Ints, shares: Floats, owners: Ints) -> None:
        self._count, self._parts, centred = len(pairs), [], X - X[0]
        for column in shares.T:
            using = np.flatnonzero(column[owners])
            rows, places = np.unique(pairs[using], return_inverse=True)
            self._parts.append((using, column[owners[using]], centred[rows], places.reshape(-1, 2)))

    def squared(self, matrices: Floats) -> Floats:
        squared = np.zeros(self._count)
        for M, (using, shares, X, pairs) in zip(matrices, self._parts, strict=True):
            squared[using] += shares * quadratic_forms(X, M, pairs)
        return squared

    def gradient(self, slopes: Floats) -> Floats:
        return np.array(
            [scatter(X, pairs, shares * slopes[using]) for using, shares, X, pairs in self._parts]
        )


def _plain_weighted_squares(X: Floats, W: Floats, owners: Ints, pairs: Ints, out: Floats) -> None:
    out[:] = (W[owners] * (X[pairs[:, 0]] - X[pairs[:, 1]]) ** 2).sum(axis=1)


@kernel_for(_plain_weighted_squares)
def _weighted_squares(X: Floats, W: Floats, owners: Ints, pairs: Ints, out: Floats) -> None:
    for t in range(len(pairs)):
        i, j, owner, total = pairs[t, 0], pairs[t, 1], owners[t], 0.0
        for a in range(X.shape[1]):
            total += W[owner, a] * (X[i, a] - X[j, a]) ** 2
        out[t] = total


def _plain_add_squares(X: Floats, slopes: Floats, owners: Ints, pairs: Ints, G: Floats) -> None:
    G += sum_by(owners, slopes[:, None] * (X[pairs[:, 0]] - X[pairs[:, 1]]) ** 2, len(G))


@kernel_for(_plain_add_squares)
def _add_squares(X: Floats, slopes: Floats, owners: Ints, pairs: Ints, G: Floats) -> None:
    for t in range(len(pairs)):
        i, j, owner, slope = pairs[t, 0], pairs[t, 1], owners[t], slopes[t]
        if slope != 0:
            for a in range(X.shape[1]):
                G[owner, a] += slope * (X[i, a] - X[j, a]) ** 2


class DiagonalDistances:
    """d² = Σ w·v², with one weight for each column of X."""

    def __init__(self, X: Floats, pairs: Ints) -> None:
        self._X, self._pairs, self._owners = X, pairs, np.zeros(len(pairs), dtype=np.int64)

    def squared(self, w: Floats) -> Floats:
        out, X, W = np.empty(len(self._pairs)), self._X, w.reshape(-1, self._X.shape[1])
        if w.ndim == 1 and 2 * len(used := w.nonzero()[0]) < len(w):  # most weights end at 0
            X, W = X.take(used, axis=1), W.take(used, axis=1)
        _weighted_squares(X, W, self._owners, self._pairs, out)
        return out

    def gradient(self, slopes: Floats) -> Floats:
        G = np.zeros((1, self._X.shape[1]))
        _add_squares(self._X, slopes, self._owners, self._pairs, G)
        return G[0]


class LocalDiagonalDistances(DiagonalDistances):
    """The same with a row of weights for each row of X: a pair uses those of its first.

    Further rows of X take theirs as `interpolation @ W`.
    """

    def __init__(self, X: Floats, pairs: Ints, interpolation: Rows | None = None) -> None:
        super().__init__(X, pairs)
        self._owners, self._interpolation = pairs[:, 0].astype(np.int64), interpolation

    def squared(self, W: Floats) -> Floats:
        return super().squared(
            W if self._interpolation is None else np.vstack([W, self._interpolation @ W])
        )

    def gradient(self, slopes: Floats) -> Floats:
        G = np.zeros(self._X.shape)
        _add_squares(self._X, slopes, self._owners, self._pairs, G)
        return G
