"""Finds rows that are copies of each other, as opposed to equal by chance."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import pdtrc

from mlviz.arrays import Ints, Mask, Rows, blocks
from mlviz.reading.table import Column, Table

FEW_VALUES = 20
MAX_COLUMNS_TRIED = 30
SIGNIFICANCE = 0.05


def _hashes(values: np.ndarray, salt: np.ndarray | int) -> np.ndarray:
    """64 well mixed bits for each value in its column. Their sum stands for a row."""
    bits = np.ascontiguousarray(values + 0.0, dtype=np.float64).view(np.uint64)
    mixed = bits ^ ((np.atleast_1d(salt).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def _column_hashes(column: Column, salt: int) -> np.ndarray:
    if column.codes is None or not column.strays.any():
        return _hashes(np.nan_to_num(column.numbers, nan=np.inf), salt)
    return _hashes(column.keys, salt)


def _matrix_hashes(X: Rows, salt: int) -> np.ndarray:
    if sparse.issparse(X):
        sums = np.cumsum(_hashes(X.data, X.indices + salt) * (X.data != 0), dtype=np.uint64)
        return np.diff(np.insert(sums, 0, 0)[X.indptr])
    salts = salt + np.arange(X.shape[1])
    return np.concatenate([_hashes(X[rows], salts).sum(axis=1) for rows in blocks(*X.shape)])


def row_hashes(table: Table, columns: Sequence[Column]) -> np.ndarray:
    """Equal for rows that agree in these columns and in the table's block."""
    total = np.zeros(table.n_rows, dtype=np.uint64)
    for salt, column in enumerate(columns):
        total += _column_hashes(column, salt)
    return total + _matrix_hashes(table.block.X, len(columns)) if table.block else total


def first_rows(hashes: np.ndarray) -> Mask:
    first = np.zeros(len(hashes), dtype=bool)
    first[np.unique(hashes, return_index=True)[1]] = True
    return first


def find_copies(table: Table, features: Sequence[Column], *, documents: bool) -> Ints | None:
    """A number for each row, equal for copies. None if no row repeats, or chance explains it."""
    copies = _copies(table, features, documents)
    # Whole numbers that all differ may be IDs after all, and hide copies.
    others = [column for column in features if not _may_number_rows(column)]
    if copies is None and others and len(others) < len(features):
        return _copies(table, others, documents)
    return copies


def _may_number_rows(column: Column) -> bool:
    x = column.numbers
    if not np.isfinite(x).all():
        return False
    return bool(np.ptp(x) >= len(x) - 1) and not (x % 1).any() and len(column.sizes) == len(x)


def _copies(table: Table, features: Sequence[Column], documents: bool) -> Ints | None:
    hashes = row_hashes(table, features)
    if not (equal_pairs := _equal_pairs(hashes)):
        return None
    if not (documents or table.block):  # those are never equal by chance
        # Twice the estimate, since columns depend on each other in more ways than it allows for.
        by_chance = 2 * _pairs_by_chance(features, hashes, equal_pairs)
        if pdtrc(equal_pairs - 1, by_chance) > SIGNIFICANCE:
            return None
    return np.unique(hashes, return_inverse=True)[1]


def _equal_pairs(hashes: np.ndarray) -> float:
    sizes = np.unique(hashes, return_counts=True)[1]
    return float((sizes * (sizes - 1.0)).sum() / 2)


def _pairs_by_chance(features: Sequence[Column], hashes: np.ndarray, equal_pairs: float) -> float:
    """How many pairs of different examples would be equal: the larger of two estimates.

    One takes all columns as independent. The other counts the pairs that differ in one column
    alone, and asks how many more would have agreed in that one too.
    """
    first, n = first_rows(hashes), len(hashes)
    agreeing = np.array([_chance_of_agreeing(column, first) for column in features])
    estimate = n * (n - 1) / 2 * agreeing.prod()
    # In a column that is almost constant, a single pair that differs would count for too many.
    varied = np.flatnonzero(agreeing <= 0.75)
    for a in varied[np.argsort(-agreeing[varied])][:MAX_COLUMNS_TRIED].tolist():
        near_pairs = _equal_pairs(hashes - _column_hashes(features[a], a)) - equal_pairs
        estimate = max(estimate, near_pairs * agreeing[a] / (1 - agreeing[a]))
    return float(estimate)


def _chance_of_agreeing(column: Column, first: Mask) -> float:
    """For two different examples. Among many values, copies count once, or they inflate it."""
    sizes = np.bincount(column.keys)
    if len(sizes) <= FEW_VALUES:
        return float(((sizes / sizes.sum()) ** 2).sum())
    count = np.count_nonzero(first)
    seen = _equal_pairs(column.keys[first]) / (count * (count - 1) / 2)
    values = np.unique(column.numbers[np.isfinite(column.numbers)])
    # Measured in steps of some size, two values agree at least once in so many steps.
    return max(seen, np.diff(values).min() / np.ptp(values)) if len(values) > FEW_VALUES else seen
