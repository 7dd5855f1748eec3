"""SciPy's CSR array, as far as mlviz uses it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def issparse(X: Any) -> bool:
    return isinstance(X, csr_array)


class csr_array:
    """The entries (row, col, data) are sorted by place, and no place occurs twice."""

    __array_ufunc__ = None  # so that NumPy leaves `dense @ sparse` to this class
    ndim = 2
    shape: tuple[int, int]

    def __init__(self, given: Any, shape: Any = None, dtype: Any = None) -> None:
        if issparse(given):
            data, row, col, shape = given.data, given.row, given.col, given.shape
        elif not isinstance(given, tuple):
            row, col = np.nonzero(given)
            data, shape = given[row, col], given.shape
        elif len(given) == 2:
            data, (row, col) = given
        else:
            data, col, starts = given
            row = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        self.shape, data = (int(shape[0]), int(shape[1])), np.asarray(data, dtype)
        places = np.asarray(row, np.int64) * self.shape[1] + col
        if (np.diff(places) <= 0).any():
            order = np.argsort(places, kind="stable")
            first = np.flatnonzero(np.diff(places[order], prepend=-1))
            data, places = np.add.reduceat(data[order], first), places[order[first]]
        self.data = data
        self.row, self.col = (
            part.astype(np.intp) for part in np.divmod(places, self.shape[1] or 1)
        )

    indices = property(lambda self: self.col)
    indptr = property(lambda self: np.searchsorted(self.row, np.arange(self.shape[0] + 1)))
    nnz = size = property(lambda self: len(self.data))
    dtype = property(lambda self: self.data.dtype)

    @cached_property
    def T(self) -> "csr_array":
        return csr_array((self.data, (self.col, self.row)), self.shape[::-1])

    def _with(self, data: Array) -> "csr_array":
        return csr_array((data, (self.row, self.col)), self.shape)

    def copy(self) -> "csr_array":
        return self._with(self.data.copy())

    tocsr = tocoo = copy

    def astype(self, dtype: Any, copy: bool = True) -> "csr_array":
        return self._with(self.data.astype(dtype))

    def toarray(self) -> Array:
        table = np.zeros(self.shape, self.dtype)
        table[self.row, self.col] = self.data
        return table

    def nonzero(self) -> tuple[Array, Array]:
        return self.row[self.data != 0], self.col[self.data != 0]

    def sum_duplicates(self) -> None:
        """The constructor has."""

    def eliminate_zeros(self) -> None:
        self.row, self.col, self.data = *self.nonzero(), self.data[self.data != 0]
        vars(self).pop("T", None)

    def _entries_of(self, rows: Array) -> tuple[Array, Array]:
        """For each entry in those rows: its row's place in `rows`, and its own place in `data`."""
        starts = self.indptr
        counts = np.diff(starts)[rows]
        owners = np.repeat(np.arange(len(rows)), counts)
        return owners, np.arange(len(owners)) + (starts[rows] - np.cumsum(counts) + counts)[owners]

    def __getitem__(self, key: Any) -> "csr_array":
        if isinstance(key, tuple):
            if not isinstance(key[0], slice) and not isinstance(key[1], slice):
                raise NotImplementedError("Choose rows or columns, not single entries.")
            return self[key[0]].T[key[1]].T
        rows = np.arange(self.shape[0])[key]
        owners, at = self._entries_of(rows)
        return csr_array((self.data[at], (owners, self.col[at])), (len(rows), self.shape[1]))

    def __matmul__(self, other: Any) -> Any:
        if other.shape[0] != self.shape[1]:
            raise ValueError(f"The shapes {self.shape} and {other.shape} do not match.")
        if issparse(other):
            owners, at = other._entries_of(self.col)
            entries = self.data[owners] * other.data[at], (self.row[owners], other.col[at])
            return csr_array(entries, (self.shape[0], other.shape[1]))
        product, starts = np.zeros((self.shape[0], *other.shape[1:])), self.indptr
        if len(filled := np.flatnonzero(np.diff(starts))):
            terms = (other[self.col].T * self.data).T
            product[filled] = np.add.reduceat(terms, starts[filled])
        return product

    def __rmatmul__(self, other: Array) -> Array:
        return (self.T @ other.T).T

    def multiply(self, other: Any) -> "csr_array":
        if not issparse(other):
            return self._with(self.data * np.broadcast_to(other, self.shape)[self.row, self.col])
        own, theirs = (X.row.astype(np.int64) * X.shape[1] + X.col for X in (self, other))
        _, at, other_at = np.intersect1d(own, theirs, assume_unique=True, return_indices=True)
        entries = self.data[at] * other.data[other_at], (self.row[at], self.col[at])
        return csr_array(entries, self.shape)

    __mul__ = __rmul__ = multiply

    def __add__(self, other: "csr_array") -> "csr_array":
        places = np.r_[self.row, other.row], np.r_[self.col, other.col]
        total = csr_array((np.r_[self.data, other.data], places), self.shape)
        total.eliminate_zeros()
        return total

    def __sub__(self, other: "csr_array") -> "csr_array":
        return self + other * -1

    def __pow__(self, power: float) -> "csr_array":
        return self._with(self.data**power)

    def __abs__(self) -> "csr_array":
        return self._with(abs(self.data))

    def _where(self, holds: Array, compared_with: float) -> "csr_array":
        if compared_with != 0:
            raise NotImplementedError("Compare with 0 only.")
        return csr_array((holds[holds], (self.row[holds], self.col[holds])), self.shape)

    def __gt__(self, zero: float) -> "csr_array":
        return self._where(self.data > 0, zero)

    def __ne__(self, zero: Any) -> Any:
        return self._where(self.data != 0, zero)

    def sum(self, axis: int) -> Array:
        sums = np.bincount((self.col, self.row)[axis], self.data, self.shape[1 - axis])
        return sums.astype(np.float64)

    def mean(self, axis: int) -> Array:
        return self.sum(axis) / self.shape[axis]

    def max(self, axis: int | None = None) -> Any:
        return self.toarray().max(axis)

    def min(self, axis: int | None = None) -> Any:
        return self.toarray().min(axis)


coo_array = csr_array


def diags_array(values: Array) -> csr_array:
    places = np.arange(len(values))
    return csr_array((values, (places, places)), (len(values), len(values)))


def eye_array(n: int, format: str) -> csr_array:
    return diags_array(np.ones(n))


def vstack(parts: Sequence[Any], format: str = "csr") -> csr_array:
    parts = [csr_array(part) for part in parts]
    tops = np.cumsum([0, *(part.shape[0] for part in parts)])
    row = np.concatenate([part.row + top for part, top in zip(parts, tops, strict=False)])
    data, col = (np.concatenate([getattr(p, name) for p in parts]) for name in ("data", "col"))
    return csr_array((data, (row, col)), (tops[-1], parts[0].shape[1]))


def hstack(parts: Sequence[Any]) -> csr_array:
    return vstack([part.T for part in parts]).T
