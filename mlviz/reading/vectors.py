"""A column with a vector in each cell: as lists, or as text such as [0.1, -0.2]."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.choices import find
from mlviz.reading.file import among
from mlviz.reading.identifiers import words_of
from mlviz.reading.table import Block, Column, Names, Table
from mlviz.words import counted, listed, shortened

EMBEDDING_WORDS = {"embedding", "embed", "emb", "vector", "vec"}
MIN_WIDTH = 32  # of an embedding that is not named as one
SAMPLE = 200  # rows that show what the vectors are like
WRITTEN = re.compile(r"(?:array\(|tensor\()?[\[{(]\s*(?:np\.float\d\d\()?(?:[-+]?\.?\d|(?i:nan))")
WRAPPING = re.compile(r"np\.float\d\d|^array|^tensor|dtype=[\w.]+")  # as Python prints numbers
PUNCTUATION = str.maketrans("[]{}(),;", " " * 8)


class Lists(NamedTuple):
    name: str
    values: Any  # row after row
    lengths: Ints  # 0 where a row has none


def names_embedding(name: str) -> bool:
    return any(word.removesuffix("s") in EMBEDDING_WORDS for word in words_of(name))


def has_fractions(X: Any) -> bool:
    """Unlike pixels, counts and the numbers of tokens."""
    return bool((np.floor(X) < X).any())


def sample_of(X: Floats) -> Floats:
    """Some whole rows. Files are often sorted by class."""
    rows = X[:: max(len(X) // SAMPLE, 1)]
    return rows[np.isfinite(rows).all(axis=1) & rows.any(axis=1)].astype(np.float64)


def looks_like_embedding(X: Floats) -> bool:
    """Its rows have length 1; or they have both signs, and a width that models have."""
    p, rows = X.shape[1], sample_of(X)
    if p < MIN_WIDTH or not has_fractions(rows):
        return False
    return has_unit_rows(rows) or (p % 128 == 0 and has_both_signs(rows))


def has_unit_rows(rows: Floats) -> bool:
    with np.errstate(over="ignore"):
        return np.allclose(np.linalg.norm(rows, axis=1), 1, atol=0.02)


def has_both_signs(rows: Floats) -> bool:
    return bool(len(rows)) and 0.25 < (rows < 0).mean() < 0.75


def _is_embedding(lists: Lists) -> bool:
    """Other lists become ordinary columns."""
    width = _usual_length(lists)
    if names_embedding(lists.name):
        # A short "vector" may well be a position or a velocity, beside other measurements.
        return width >= (2 if "emb" in lists.name.lower() else MIN_WIDTH)
    if width < MIN_WIDTH:
        return False
    fitting = lists.lengths == width
    if fitting.mean() < 0.5:
        return False
    values = lists.values if fitting.all() else lists.values[np.repeat(fitting, lists.lengths)]
    return looks_like_embedding(values.reshape(-1, width))


def _usual_length(lists: Lists) -> int:
    lengths, counts = np.unique(lists.lengths[lists.lengths > 0], return_counts=True)
    return int(lengths[counts.argmax()]) if len(lengths) else 0


def _matrix_of(table: Table, lists: Lists) -> Floats:
    """A row without a vector is all NaN."""
    width, filled = _usual_length(lists), lists.lengths > 0
    if (odd := filled & (lists.lengths != width)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{table.place(row)} has {counted(lists.lengths[row], 'number')} under "
            f"{lists.name!r}, but others have {width:,}. Give every row as many."
        )
    limits.check_size(table.name, columns=width, cells=width * len(filled))
    if filled.all():
        return np.asarray(lists.values, dtype=np.float64).reshape(-1, width)
    X = np.full((len(filled), width), np.nan)
    X[filled] = lists.values.reshape(-1, width)
    return X


def with_columns(table: Table, found: Sequence[Column | Lists], sheet: str | None) -> Table:
    """An embedding becomes the table's block, and any other list a column for each number."""
    embeddings = [item for item in found if isinstance(item, Lists) and _is_embedding(item)]
    taken, columns = {lists.name for lists in embeddings}, list[Column]()
    for item in (item for item in found if item.name not in taken):
        if isinstance(item, Column):
            columns.append(item)
        elif embeddings or not _are_vectors(item):
            columns.append(Column.of_numbers(item.name, np.full(table.n_rows, np.nan), "other"))
        else:
            X, name = _matrix_of(table, item), item.name
            columns += [Column.of_numbers(f"{name} {a}", x, "number") for a, x in enumerate(X.T, 1)]
            limits.check_size(table.name, columns=len(columns), cells=table.n_rows * len(columns))
    return _with_block(replace(table, columns=columns), embeddings, sheet)


def _are_vectors(lists: Lists) -> bool:
    """Most have one length, unlike lists of tokens or of tags."""
    lengths = lists.lengths[lists.lengths > 0]
    return bool(len(lengths)) and (lengths == _usual_length(lists)).mean() >= 0.5


def _with_block(table: Table, found: Sequence[Lists], sheet: str | None) -> Table:
    """`sheet` may name the embedding."""
    if not found:
        return table
    names = [lists.name for lists in found]
    chosen, notes = next((a for a, name in enumerate(names) if names_embedding(name)), 0), []
    if len(names) > 1 and not table.sheets:
        with among(names, sheet):
            chosen = chosen if sheet is None else find(sheet, names, "vector column")
        table = replace(table, sheets=tuple(names), sheet=names[chosen])
    if others := names[:chosen] + names[chosen + 1 :]:
        advice = " Set sheet to use one instead." * (table.sheet == names[chosen])
        notes.append(f"Other columns of vectors were left out: {listed(others)}.{advice}")
    with among(table.sheets, table.sheet):
        X = _matrix_of(table, found[chosen])
    features = Names([f"{names[chosen]} {a + 1}" for a in range(X.shape[1])], range(0))
    block = Block(X, features, names[chosen])
    return replace(table, block=block, is_embedding=True, notes=(*table.notes, *notes))


def with_written_vectors(table: Table, sheet: str | None) -> Table:
    """Reads the columns whose cells spell out embeddings, as those of a CSV file must."""
    if table.block is not None or table.paths:
        return table
    found = [_read(table, c) if _spells_vectors(c) else c for c in table.columns]
    return with_columns(table, found, sheet)


def _spells_vectors(column: Column) -> bool:
    """Most of its first few cells do."""
    if column.codes is None or not column.strays.any():
        return False
    named, rows = names_embedding(column.name), np.flatnonzero(column.strays)[:5].tolist()
    return 2 * sum(_spells_a_vector(column.cell(row), named) for row in rows) > len(rows)


def _spells_a_vector(cell: str, named: bool) -> bool:
    if not (named or WRITTEN.match(cell)):
        return False
    parts = [part for part in _parts(cell) if part != "..."]
    try:
        return len(_numbers(parts)) >= (2 if named or "..." in cell else MIN_WIDTH)
    except ValueError:
        return False


def _parts(cell: str) -> list[str]:
    if "(" in cell:
        cell = WRAPPING.sub("", cell)
    return cell.replace("null", "nan").replace("None", "nan").translate(PUNCTUATION).split()


def _numbers(parts: list[str]) -> Floats:
    return np.array(parts, dtype=np.float64)


def vector_in(cell: Any) -> Any:
    """From a list, or from one that is spelled out."""
    return _numbers(_parts(cell)) if isinstance(cell, str) else cell


def _read(table: Table, column: Column) -> Lists:
    rows, count = [], 0
    for row in range(table.n_rows):
        parts = [] if column.gaps[row] else _parts(column.cell(row))
        limits.check_size(table.name, cells=(count := count + len(parts)))
        try:
            rows.append(_numbers(parts))
        except ValueError:
            advice = "Write each vector as a list of numbers, such as [0.1, -0.2]."
            if "..." in parts:
                advice = "It was cut short at '...'. Save each with .tolist(), or use Parquet."
            raise InputError(
                f"{table.place(row)} has {shortened(column.cell(row), 40)!r} under "
                f"{column.name!r}, which is not a whole vector. {advice}"
            ) from None
    return Lists(column.name, np.concatenate(rows), np.array([*map(len, rows)]))
