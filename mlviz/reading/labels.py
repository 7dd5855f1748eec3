"""Classes from the label column, and groups from a column of tasks or domains."""

import numpy as np

from mlviz.arrays import Mask
from mlviz.datasets.base import Groups
from mlviz.errors import InputError
from mlviz.reading.choices import find
from mlviz.reading.roles import unlike_classes
from mlviz.reading.table import Column, Levels, Table
from mlviz.words import counted, listed


def classes_of(column: Column, kept: Mask, notes: list[str]) -> Levels:
    if likeness := unlike_classes(column):
        raise InputError(
            f"The label column {column.name!r} looks like {likeness}: it has "
            f"{len(column.levels.names):,} different values in {len(kept):,} rows. Are these "
            "really classes? Choose another label column, group the values into a few classes, or "
            "give a file of pairs."
        )
    names, y = column.sorted_levels(kept)
    if not names:
        raise InputError(f"The column {column.name!r} has no labels. Choose another label column.")
    if (missing := np.flatnonzero(column.gaps & kept)).size:
        written = sorted({column.cell(row) for row in missing[:100]} - {""})
        notes.append(
            f"{counted(len(missing), 'row')} with no label"
            + (f" (or {listed(written)})" if written else "")
            + " stayed in the data, unlabelled."
        )
    values = np.full(len(names) + 1, np.nan)
    values[y] = column.numbers[kept]
    distinct, counts = np.unique(values[:-1], return_counts=True, equal_nan=False)
    if (same := np.flatnonzero(np.isin(values[:-1], distinct[counts > 1]))).size:
        written = [names[level] for level in same]
        notes.append(
            f"Equal numbers, written differently, are separate classes: {listed(written)}."
        )
    return Levels(names, y)


def groups_of(
    table: Table, column: Column, role: str, kept: Mask, target: str | None, notes: list[str]
) -> Groups:
    if (column.gaps & kept).any():
        raise InputError(
            f"{table.place(int((column.gaps & kept).argmax()))} has no {role} in column "
            f"{column.name!r}. Fill it in, set gaps to drop, or give the column another role."
        )
    names, of = column.sorted_levels(kept)
    if not 2 <= len(names) <= len(of) / 2:
        raise InputError(
            f"The column {column.name!r} names {counted(len(names), role)} in {len(of):,} rows. At "
            "least two are needed, with several rows each. Give the column another role."
        )
    notes.append(f"The column {column.name!r} names the {role}s: {listed(names)}.")
    chosen = None if target is None else find(target, names, role)
    if role == "task":
        return Groups(of, names, chosen)
    plain = [name.lower() for name in names]
    if chosen is None:
        chosen = plain.index("target") if "target" in plain else int(of[-1])
    others = of[of != chosen]
    voters = plain.index("source") if "source" in plain else chosen
    voters = int(others[0]) if voters == chosen else voters
    notes.append(
        f"The rows of {names[voters]!r} vote on those of the target domain, {names[chosen]!r}."
        + " Set target for another." * (target is None)
    )
    return Groups(of, names, chosen, voters)
