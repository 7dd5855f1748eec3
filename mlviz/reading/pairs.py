"""A second table, of pairs with a mark or of triplets, that names rows of the first."""

import re
from collections.abc import Sequence

import numpy as np

from mlviz.arrays import Ints, Mask
from mlviz.datasets.base import Marks
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading.choices import Choices, folded
from mlviz.reading.file import File
from mlviz.reading.parsing import parse
from mlviz.reading.roles import ID_NAME
from mlviz.reading.table import Column, Table
from mlviz.words import counted, listed

YES, NO = ("1", "+1", "yes", "y", "true", "t"), ("0", "-1", "no", "n", "false", "f")
ALIKE = ("similar", "sim", "s", "same", "alike", "match", "mustlink", "ml", "positive", "pos", "+")
UNLIKE = (
    "dissimilar", "dis", "dissim", "d", "different", "diff", "unlike", "mismatch", "nonmatch",
    "cannotlink", "cl", "negative", "neg", "-",
)  # fmt: skip
MARKS = {*YES, *NO, *ALIKE, *UNLIKE}
TRIPLET_NAMES = ("anchor", "positive", "negative")
SHAPE = "three columns: two rows and a mark (similar or dissimilar), or the three rows of a triplet"


def read_marks(
    file: File, data: Table, ids: Sequence[Column], kept: Mask, first_row: str, notes: list[str]
) -> Marks:
    """`ids` are the columns of `data` that might name its rows. Only the `kept` rows count."""
    ids = [column for column in ids if len(column.levels.names) == data.n_rows]
    table = parse(file)
    if table.lines is not None and any({*table.names[:2]} <= {*c.levels.names} for c in ids):
        table = parse(file, Choices(header="no"))  # IDs can pass for the names of columns
    notes += [f"In {file.name}: {note[0].lower()}{note[1:]}" for note in table.notes]
    columns = list(table.columns)
    if len(columns) > 2 and (not columns[0].named or (len(columns) == 4 and _is_index(columns[0]))):
        notes.append(f"The first column of {file.name}, an index, was left out.")
        del columns[0]
    for column in columns[::-1]:  # such as the name of a batch
        constant = len(column.sizes) <= 1 < table.n_rows
        if len(columns) > 3 and constant and not _is_only_mark(column, columns):
            notes.append(f"In {file.name}, the constant column {column.name!r} was left out.")
            columns.remove(column)
    if len(columns) not in (2, 3) or table.block:
        raise InputError(f"{file.name} has {counted(len(columns), 'column')}. It needs {SHAPE}.")
    alike = None
    if len(columns) == 2:
        alike = np.ones(table.n_rows, dtype=bool)
        notes.append(f"{file.name} has no column of marks, so all its pairs were taken as similar.")
    elif {column.name.lower() for column in columns} == set(TRIPLET_NAMES):
        columns.sort(key=lambda column: TRIPLET_NAMES.index(column.name.lower()))
    elif (mark := _mark_column(columns, ids)) is not None:
        columns.remove(mark)
        alike = _alike(table, mark, notes)
    for column in columns:
        if column.gaps.any():
            row = int(column.gaps.argmax())
            raise InputError(f"{table.place(row)} names no row in {column.name!r}. Fill it in.")

    rows = _rows(table, columns, data, ids, first_row, notes)
    repeats = (np.diff(np.sort(rows), axis=1) == 0).any(axis=1)
    lost = ~kept[rows].all(axis=1)
    for unusable, why in ((repeats, "name one row twice"), (lost, "name a row that was dropped")):
        if unusable.any():
            notes.append(f"Marks that {why} were left out: {np.count_nonzero(unusable):,}.")
    if not (usable := ~(repeats | lost)).any():
        raise InputError(f"No line of {file.name} names different rows that are in the data.")
    rows = (np.cumsum(kept) - 1)[rows]
    if alike is None:
        notes.append("In each triplet, the first row is to be nearer the second than the third.")
        return Marks(triplets=rows[usable])
    return Marks(rows[usable & alike], rows[usable & ~alike])


def _is_only_mark(constant: Column, columns: list[Column]) -> bool:
    """All pairs may be similar."""
    marks = [c for c in columns if all(_plain(name) in MARKS for name in c.levels.names[:9])]
    return marks == [constant]


def _is_index(column: Column) -> bool:
    return bool((np.diff(column.numbers) == 1).all()) or bool(ID_NAME.fullmatch(column.name[:100]))


def _plain(word: str) -> str:
    """'Must-link' is 'mustlink', and '1.0' is '1'."""
    return re.sub(r"(?<=[a-z])[._-]|[.,]0+$", "", folded(word).replace("−", "-"))


def _mark_column(columns: list[Column], ids: Sequence[Column]) -> Column | None:
    """The last or the first, if it holds marks. Otherwise these are triplets."""
    for column in (columns[2], columns[0]):
        names, of = column.levels
        if column.strays.mean() > 0.5:
            if not any({*names} & {*key.levels.names} for key in ids) and (
                column is columns[2] or all(_plain(name) in MARKS for name in names)
            ):
                return column
        # Row numbers can be 0 and 1 too, and the anchor of all triplets may be one of them.
        elif column is columns[2] or column.name.lower() in ("label", "mark", *ALIKE, *UNLIKE):
            known = np.array([_plain(name) in MARKS for name in names] + [True])
            if known[of].mean() >= 0.9:
                return column
    return None


def _alike(table: Table, column: Column, notes: list[str]) -> Mask:
    names, of = column.levels
    # Under the heading "different", yes means dissimilar.
    inverse = _plain(column.name).removeprefix("is") in UNLIKE and len(column.name) > 2
    yes, no = (NO, YES) if inverse else (YES, NO)
    meanings = dict.fromkeys([*yes, *ALIKE], 1) | dict.fromkeys([*no, *UNLIKE], 0)
    marks = np.array([meanings.get(_plain(name), -1) for name in names] + [-1])
    if (unknown := marks[of] < 0).any():
        row = int(unknown.argmax())
        raise InputError(
            f"{table.place(row)} has the mark {column.cell(row)[:40]!r}. Write similar or "
            "dissimilar, or 1 or 0."
        )
    if {"0", "-1"} <= {_plain(name) for name in names}:
        raise InputError(f"{table.name} has both 0 and -1 as marks. Write similar or dissimilar.")
    sides = [sorted(name for name, m in zip(names, marks, strict=False) if m == k) for k in (1, 0)]
    if any(_plain(name) in (*YES, *NO) for name in names):
        said = zip(sides, ("similar", "dissimilar"), strict=True)
        meant = " and ".join(f"{listed(side)} as {word}" for side, word in said if side)
        notes.append(f"In {table.name}, the marks were read with {meant}.")
    return np.asarray(marks[of] == 1)


def _by_id(columns: list[Column], key: Column) -> Ints:
    """The rows that have these values of `key`; -1 if none has."""
    names, of = key.levels
    rows = dict(zip((names[level] for level in of.tolist()), range(len(of)), strict=True))
    found = [
        np.array([rows.get(name, -1) for name in c.levels.names])[c.levels.of] for c in columns
    ]
    return np.column_stack(found)


def _rows(
    table: Table,
    columns: list[Column],
    data: Table,
    ids: Sequence[Column],
    first_row: str,
    notes: list[str],
) -> Ints:
    """The rows that the columns name, counted from 0."""
    n, numbers = data.n_rows, np.column_stack([column.numbers for column in columns])

    def refuse(wrong: Mask, reason: str) -> InputError:
        row, a = np.argwhere(wrong)[0]
        return InputError(
            f"{table.place(row)} names the row {columns[a].cell(row)[:40]!r}, {reason}"
        )

    whole = numbers == np.round(numbers)
    bases = [base for base in (0, 1) if (whole & (numbers >= base) & (numbers < n + base)).all()]
    if ids and first_row in (AUTO, "id"):
        key, rows = max(((k, _by_id(columns, k)) for k in ids), key=lambda f: (f[1] >= 0).sum())
        if (rows >= 0).all():
            if first_row == AUTO and bases and all((numbers - b != rows).any() for b in bases):
                raise InputError(
                    f"{table.name} may name rows by their number or by the column {key.name!r}. "
                    f"Set first_row to id, or to {' or '.join(map(str, bases))}."
                )
            notes.append(f"{table.name} was taken to name rows by the column {key.name!r}.")
            return rows
        if first_row == "id" or not whole.any() or (not bases and (rows >= 0).mean() > 0.5):
            raise refuse(rows < 0, f"which is not in the column {key.name!r}. Correct it.")
    if first_row == "id":
        raise InputError(f"{data.name} has no ID column without repeats. Set first_row to 0 or 1.")
    if not whole.all():
        raise refuse(~whole, "which is neither a row number nor in an ID column without repeats.")
    if first_row == AUTO and len(bases) == 2:
        raise InputError(
            f"{table.name} names neither row 0 nor row {n:,}, so it may count the rows from 0 or "
            "from 1. Set first_row to 0 or 1."
        )
    base = int(first_row) if first_row != AUTO else int(numbers.min() > 0)
    if base not in bases:
        outside = (numbers < base) | (numbers >= n + base)
        raise refuse(
            outside, f"but the rows are {base} to {n + base - 1}. Correct it, or set first_row."
        )
    if first_row == AUTO:
        notes.append(f"{table.name} names row {n * base}, so it counts the rows from {base}.")
    return numbers.astype(np.int64) - base
