"""Turns columns into features: numbers as they are, categories one-hot, and text as word counts."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import Ints, Mask, Rows, dense
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.roles import WORD
from mlviz.reading.table import Column, Names, Table
from mlviz.words import counted

GAP = "(gap)"
# One-hot features stay dense while they are this few in all, or add this many cells for each read.
SMALL, GROWTH = 5_000_000, 10


class Features(NamedTuple):
    X: Rows  # a vector, if there is only one
    names: Sequence[str]
    finding: str


def gaps_of(column: Column, role: str) -> Mask:
    return ~np.isfinite(column.numbers) if role == "number" else column.gaps


def numbers(table: Table, column: Column, kept: Mask, *, guessed: bool) -> Features:
    gaps = gaps_of(column, "number")
    if not gaps.any():
        return Features(column.numbers[kept], [column.name], "numbers")
    if guessed and column.strays.any():
        row, count = int(column.strays.argmax()), int(column.strays.sum())
        mark = " set decimal," if set(column.cell(row)) <= set("0123456789.,+-") else ""
        raise InputError(
            f"{table.place(row)} has {column.cell(row)[:40]!r} in column {column.name!r}, which "
            f"holds finite numbers in all but {counted(count, 'cell')}. Correct it,{mark} or give "
            "the column a role: number (such cells become gaps), category or ignore."
        )
    if gaps.all():
        raise InputError(
            f"The column {column.name!r} holds no numbers: it starts with {column.cell(0)[:40]!r}. "
            "Give it another role, or set decimal."
        )
    count = int(gaps[kept].sum())
    finding = f"{counted(count, 'gap')}, filled with the training median" if count else "numbers"
    return Features(np.where(gaps, np.nan, column.numbers)[kept], [column.name], finding)


def categories(column: Column, kept: Mask) -> Features:
    names, of = column.sorted_levels(kept)
    finding = f"{len(names):,} categor{'y' if len(names) == 1 else 'ies'}, one feature each"
    if (of < 0).any():
        names, of = [*names, GAP], np.where(of < 0, len(names), of)
        finding += ", and one for gaps"
    n = len(of)
    X = sparse.csr_array((np.ones(n), of, np.arange(n + 1)), shape=(n, len(names)))
    return Features(X, [f"{column.name} = {name}" for name in names], finding)


def word_counts(table: Table, column: Column, kept: Mask, *, prefixed: bool) -> Features:
    """Every word counts: choosing the frequent ones would look at held-out rows."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(token_pattern=WORD.pattern, dtype=np.float64)
    documents, of = (
        [*column.levels.names, ""],
        column.levels.of[kept] % (len(column.levels.names) + 1),
    )
    used, of = np.unique(of, return_inverse=True)
    try:
        X = sparse.csr_array(counter.fit_transform(documents[at] for at in used.tolist()))
    except ValueError:
        raise InputError(
            f"The column {column.name!r} has no words. Give it another role."
        ) from None
    limits.check_size(table.name, cells=int(np.diff(X.indptr)[of].sum()))
    words = counter.get_feature_names_out().tolist()
    names = [f"{column.name}: {word}" for word in words] if prefixed else words
    return Features(X[of], names, f"text: the counts of {counted(len(words), 'word')}")


def join(
    table: Table, parts: list[Features], kept: Mask, *, thin: bool
) -> tuple[Rows, Sequence[str]]:
    """Side by side, with the table's block last. `thin` asks for sparse rows."""
    arrays, n = [part.X for part in parts], int(kept.sum())
    names: Sequence[str] = [name for part in parts for name in part.names]
    read = n * len(parts)
    if block := table.block:
        arrays.append(block.X if kept.all() else block.X[kept])
        names = Names([*names, *block.names.given], block.names.numbers)
        thin, read = thin or sparse.issparse(block.X), read + block.X.size
    if not names:
        raise InputError(
            f"No column of {table.name} is left as a feature. Give one the role number, category "
            "or text; or, if the columns were not told apart, set separator."
        )
    limits.check_size(table.name, features=len(names))
    thin = thin or n * len(names) > min(max(SMALL, GROWTH * read), limits.MAX_CELLS)
    runs: list[Rows] = []  # neighbouring numbers go together, since there may be thousands
    for is_vector, run in groupby(arrays, key=lambda X: X.ndim == 1):
        members = list(run)
        runs += [np.array(members).T] if is_vector else members
    if thin:
        X = sparse.hstack([sparse.csr_array(run) for run in runs], format="csr")
        X.sort_indices()
        return X, names
    return dense(runs[0]) if len(runs) == 1 else np.hstack([dense(run) for run in runs]), names


def block_gaps(table: Table) -> Mask:
    """The rows that have a gap in the table's block."""
    gaps = np.zeros(table.n_rows, dtype=bool)
    if table.block is None:
        return gaps
    X = table.block.X

    def rows_with(found: Mask) -> Ints:
        if sparse.issparse(X):
            return np.searchsorted(X.indptr, np.flatnonzero(found), side="right") - 1
        return np.flatnonzero(found.any(axis=1))

    values = X.data if sparse.issparse(X) else X
    if len(endless := rows_with(np.isinf(values))):
        raise InputError(
            f"{table.place(endless[0])} holds infinity. Use a number, or NaN for a gap."
        )
    gaps[rows_with(np.isnan(values))] = True
    return gaps
