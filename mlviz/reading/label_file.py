"""Labels from a second file, joined to the rows by an ID or by their order."""

from dataclasses import replace

import numpy as np

from mlviz.arrays import Ints
from mlviz.errors import InputError
from mlviz.reading.choices import Choices, folded
from mlviz.reading.file import File
from mlviz.reading.parsing import parse
from mlviz.reading.table import Column, Table, distinct_names
from mlviz.words import counted


def with_labels(data: Table, file: File) -> tuple[Table, list[str]]:
    """The table with the file's columns, of which none becomes a feature, and their names."""
    labels = _parse(file, data.n_rows)
    notes = [*data.notes, *(f"In {file.name}: {n[0].lower()}{n[1:]}" for n in labels.notes)]
    columns = list(labels.columns)
    rows: Ints = np.arange(labels.n_rows)
    if match := _by_id(data, labels):
        key, rows = match
        columns.remove(key)
        notes.append(f"{file.name} was matched to the rows by the column {key.name!r}.")
    elif labels.n_rows != data.n_rows:
        raise InputError(
            f"{data.name} has {counted(data.n_rows, 'row')}, but {file.name} has "
            f"{counted(labels.n_rows, 'label')}. Give each row one, in the same order, with ? for "
            "one that is unknown; or give both files an ID column."
        )
    if len(columns) > 1 and not columns[0].named:  # an index
        del columns[0]
    given = [column.name for column in columns]
    given = ["label"] if given in (["column 1"], ["feature 1"], ["0"]) else given
    names = distinct_names([*data.names, *given], notes)[len(data.names) :]
    added = [_reordered(column, name, rows) for column, name in zip(columns, names, strict=True)]
    return replace(data, columns=[*data.columns, *added], notes=tuple(notes)), names


def _parse(file: File, n_rows: int) -> Table:
    """A single column cannot show whether it has a header, but the count of rows can."""
    choices = Choices()
    table = parse(file, choices)
    if table.separator == "space" and all(column.strays.any() for column in table.columns):
        table = parse(file, choices := Choices(separator="none"))  # labels of several words
    if table.separator and abs(table.n_rows - n_rows) == 1:
        headed = table.n_rows > n_rows
        other = parse(file, replace(choices, header="yes" if headed else "no"))
        if _starts_with_names(table if headed else other) == headed:
            return other
    return table


def _starts_with_names(table: Table) -> bool:
    """Its first row lacks an index, or holds a label that no other row has."""
    labels = table.columns[-1].keys
    return bool(table.columns[0].gaps[0]) or not (labels[1:] == labels[0]).any()


def _by_id(data: Table, labels: Table) -> tuple[Column, Ints] | None:
    """A column of `labels` that names rows of `data`, and each row's place in it, or -1."""
    for key in labels.columns[:10] if len(labels.columns) > 1 else ():
        if len(key.sizes) < labels.n_rows:
            continue
        places = dict(zip(key.texts(~key.gaps).tolist(), range(labels.n_rows), strict=True))
        for column in data.columns:
            # Numbers match by accident, so they need the same name. pandas' index has none.
            namesake = folded(column.name) == folded(key.name) and key.named == column.named
            if (namesake and not key.name.startswith("column ")) or (
                key.strays.all() and column.strays.any()
            ):
                names, of = column.levels
                rows = np.array([places.get(name, -1) for name in names] + [-1])[of]
                if (rows >= 0).mean() > (0 if namesake else 0.5):
                    return key, rows
    return None


def _reordered(column: Column, name: str, rows: Ints) -> Column:
    """Row -1 is a gap."""
    cells = np.array([*map(column.cell, range(len(column.gaps))), ""], dtype=object)
    return Column.of_words(name, cells[rows], "label" if column.declared == "label" else "extra")
