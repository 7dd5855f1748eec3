"""Names for the array types, and the few operations that treat dense and sparse rows alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Any  # one point a row: a dense array or a SciPy CSR array

UNLABELED = -1  # among class numbers
MAX_FEATURES = 5_000_000  # of any file that is read
BLOCK_ENTRIES = 2**17  # a block of pairwise values this size stays in the processor's cache


class Compressed(NamedTuple):
    """A CSR matrix as plain arrays. Unsigned indices spare the kernels their sign checks."""

    starts: Ints
    indices: Ints
    values: Floats

    @classmethod
    def of(cls, X: Rows) -> "Compressed":
        X = sparse.csr_array(X)
        return cls(X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data)

    def matrix(self, n_columns: int) -> Rows:
        layout = self.values, self.indices.astype(np.intp), self.starts.astype(np.intp)
        return sparse.csr_array(layout, shape=(len(self.starts) - 1, n_columns))

    @classmethod
    def blank(cls, n_rows: int, room: int) -> "Compressed":
        """For a kernel to fill with up to `room` entries."""
        return cls(np.zeros(n_rows + 1, np.uint64), np.empty(room, np.uint32), np.empty(room))


def dense(X: Rows) -> Floats:
    """X as a contiguous float64 array."""
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def stack(top: Rows, bottom: Rows) -> Rows:
    """The rows of `top`, then those of `bottom`, stored as `top` is."""
    if sparse.issparse(top):
        return sparse.vstack([top, sparse.csr_array(bottom)], format="csr")
    return np.vstack([top, dense(bottom)])


def blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Cut the rows of an n_rows x n_columns table so that it never has to exist whole."""
    size = max(64, BLOCK_ENTRIES // max(n_columns, 1))
    for start in range(0, n_rows, size):
        yield slice(start, min(start + size, n_rows))


def sum_by(groups: Ints, rows: Floats, n_groups: int) -> Floats:
    """Row g is the sum of the rows whose group is g."""
    return np.column_stack([np.bincount(groups, column, n_groups) for column in rows.T])


def evenly(n: int, most: int) -> Ints:
    """At most so many of the places 0 to n − 1, evenly spaced."""
    return np.arange(n) if n <= most else np.linspace(0, n - 1, most).astype(int)


def turn_to(P: Floats, model: Floats) -> Floats:
    """The rotation or reflection R that lays P·R best over `model`. One of them is centred."""
    left, _, right = np.linalg.svd(P.T @ model)
    return left @ right


def top_eigen(A: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of a symmetric matrix, in rising order, and their vectors."""
    n = len(A)
    values, vectors = eigh(A, subset_by_index=(max(n - count, 0), n - 1), check_finite=False)
    if len(values) < min(count, n):  # LAPACK's subset search can fail among equal eigenvalues
        values, vectors = (part[..., -count:] for part in np.linalg.eigh(A))
    return values, vectors


def column_variances(X: Rows) -> Floats:
    """The variance of each feature."""
    if not sparse.issparse(X):
        return np.asarray(X.var(axis=0))
    return np.maximum(X.multiply(X).mean(axis=0) - X.mean(axis=0) ** 2, 0)


def crossed(first: Ints, second: Ints) -> Ints:
    """How many rows have each combination of two labels."""
    shape = int(first.max()) + 1, int(second.max()) + 1
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)


def covariance(X: Floats) -> Floats:
    """Of the features, as a matrix even if there is only one."""
    return np.atleast_2d(np.cov(X.T))


def pack(first: Ints, second: Ints) -> Ints:
    """One number for each ordered pair of rows, so that pairs can be sorted and compared."""
    return (first.astype(np.int64) << 32) + second


def unpack(keys: Ints) -> Ints:
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def mean_square(X: Rows) -> float:
    """Of the nonzero values. A dot product's terms are about this large."""
    values = X.data if sparse.issparse(X) else X
    return float((values * values).sum() / max(np.count_nonzero(values), 1)) or 1.0
