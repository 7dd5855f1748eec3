"""Means of the pair hinge [1 + y(d² − 2)]+, with y = +1 for a similar pair and −1 otherwise."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.jit import kernel_for
from mlviz.optim.pairs import quadratic_forms, scatter
from mlviz.optim.terms import SHARP, HingeMeans, Terms

THRESHOLD = 2.0  # similar pairs belong 1 below this d², and dissimilar pairs 1 above
TILE = (256, 512)  # pairs are visited in tiles that stay in the processor's cache


def _plain_add_hinges(values: Floats, signs: Ints, width: float, sums: Floats) -> None:
    y = signs.astype(np.float64)
    r = np.maximum(y * y + y * (values - THRESHOLD), 0)
    u = np.minimum(r / width, 1)
    sums += r.sum(), u @ (r - width * u / 2), u @ (1 - THRESHOLD * y), np.count_nonzero(r)
    values[:] = u * y


@kernel_for(_plain_add_hinges)
def _add_hinges(values: Floats, signs: Ints, width: float, sums: Floats) -> None:
    """Add up the first four HingeMeans, and replace each d² by u·y. A sign of 0 skips its pair."""
    loss, smooth, offset, violated, steepness = 0.0, 0.0, 0.0, 0.0, 1 / width
    for t in range(len(values)):
        y = float(signs[t])
        r = y * y + y * (values[t] - THRESHOLD)
        r = r if r > 0 else 0.0
        u = r * steepness if r < width else 1.0
        loss += r
        smooth += u * (r - width * u / 2)
        offset += u * (1 - THRESHOLD * y)
        violated += 1.0 if r > 0 else 0.0
        values[t] = u * y
    sums[0] += loss
    sums[1] += smooth
    sums[2] += offset
    sums[3] += violated


def _plain_fill_signs(left: Ints, right: Ints, diagonal: int, signs: Ints) -> None:
    signs[:] = np.triu(2 * (left[:, None] == right).astype(np.int8) - 1, diagonal + 1)


@kernel_for(_plain_fill_signs)
def _fill_signs(left: Ints, right: Ints, diagonal: int, signs: Ints) -> None:
    """y for each pair of labels, and 0 on and below the given diagonal."""
    for i in range(len(left)):
        row = signs[i]
        for j in range(len(right)):
            row[j] = 1 if left[i] == right[j] else -1
        row[: max(i + diagonal + 1, 0)] = 0


def signs_of(y: Ints, pairs: Ints) -> Ints:
    return np.where(y[pairs[:, 0]] == y[pairs[:, 1]], 1, -1).astype(np.int8)


def hinges(squared: Floats, signs: Ints) -> Floats:
    """Each pair's loss."""
    return np.maximum(1 + signs * (squared - THRESHOLD), 0)


class PairTerms(Terms):
    """A set of labelled pairs."""

    @abstractmethod
    def _add(self, M: Floats, width: float, sums: Floats, gradient: Floats | None) -> None: ...

    def means(self, M: Floats, width: float = SHARP, *, gradient: bool = False) -> HingeMeans:
        sums, G = np.zeros(4), np.zeros_like(M)
        self._add(M, width, sums, G if gradient else None)
        loss, smooth, offset, violated = (sums / self.count).tolist()
        return HingeMeans(loss, smooth, offset, violated, (G + G.T) / (2 * self.count))


class ListedPairs(PairTerms):
    """The given pairs of rows. The cost depends on their number, and not on that of the rows."""

    def __init__(self, X: Floats, pairs: Ints, signs: Ints) -> None:
        self.pairs, self.signs, self.count = pairs, signs, len(pairs)
        used, places = np.unique(pairs, return_inverse=True)
        self._X, self._places = X[used] - X[used[0]], places.reshape(pairs.shape)

    def _add(self, M: Floats, width: float, sums: Floats, gradient: Floats | None) -> None:
        values = quadratic_forms(self._X, M, self._places)
        _add_hinges(values, self.signs, width, sums)
        if gradient is not None:
            gradient += scatter(self._X, self._places, values)


class AllPairs(PairTerms):
    """Every pair of rows of X, or every pair from X to `partners`. They are never listed."""

    def __init__(self, X: Floats, y: Ints, partners: tuple[Floats, Ints] | None = None) -> None:
        self.X, self.y = X, y
        self._own, centre = partners is None, X.mean(axis=0)
        self._A, self._a_labels = X - centre, y.astype(np.int64)
        self._B, self._b_labels = self._A, self._a_labels
        self.count = math.comb(len(y), 2)
        if partners is not None:
            self._B, self._b_labels = partners[0] - centre, partners[1].astype(np.int64)
            self.count = len(y) * len(self._B)

    def tiles(self, M: Floats) -> Iterator[tuple[slice, slice, Floats, Ints]]:
        """Rows, columns, and their d² and y. A pair that is not this tile's has y = 0."""
        A, B, (height, width) = self._A, self._B, TILE
        AM = A @ M
        a_lengths = np.einsum("ia,ia->i", AM, A)
        b_lengths = a_lengths if self._own else np.einsum("ia,ia->i", B @ M, B)
        left = np.column_stack([-2 * AM, a_lengths, np.ones(len(A))])
        right = np.column_stack([B, np.ones(len(B)), b_lengths])
        for top in range(0, len(A), height):
            for first in range(top if self._own else 0, len(B), width):
                rows, columns = slice(top, top + height), slice(first, first + width)
                squared = left[rows] @ right[columns].T
                signs = np.empty(squared.shape, dtype=np.int8)
                diagonal = top - first if self._own else -height
                _fill_signs(self._a_labels[rows], self._b_labels[columns], diagonal, signs)
                yield rows, columns, squared, signs

    def _add(self, M: Floats, width: float, sums: Floats, gradient: Floats | None) -> None:
        A, B = self._A, self._B
        a_weights, b_weights, pulls = np.zeros(len(A)), np.zeros(len(B)), np.zeros_like(A)
        for rows, columns, values, signs in self.tiles(M):
            _add_hinges(values.ravel(), signs.ravel(), width, sums)
            if gradient is not None:
                a_weights[rows] += values.sum(axis=1)
                b_weights[columns] += values.sum(axis=0)
                pulls[rows] += values @ B[columns]
        if gradient is not None:  # Σ w(a − b)(a − b)ᵀ, once `means` has made it symmetric
            gradient += A.T @ (a_weights[:, None] * A - 2 * pulls) + (B.T * b_weights) @ B
