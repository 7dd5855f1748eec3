"""Which rows of a file have to stay together, and which are its own test rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mlviz.arrays import Ints, Mask
from mlviz.datasets.base import PartOfId
from mlviz.errors import InputError
from mlviz.reading.choices import folded
from mlviz.reading.column_roles import FEATURES, ColumnRoles
from mlviz.reading.copies import find_copies
from mlviz.reading.given_split import marked_for_test
from mlviz.reading.identifiers import ID
from mlviz.reading.roles import MIN_GROUPS
from mlviz.reading.table import Column, Table
from mlviz.words import counted, listed

# Ways to cut an ID into pieces: at punctuation, also between letters and digits, or anywhere.
PIECES = tuple(map(re.compile, (r"[^\W_]+", r"[^\W\d_]+|\d+", r".")))
MAX_CHARACTERS = 300  # of an ID


class HoldOut(NamedTuple):
    """As in Dataset and its Origin."""

    together: Ints | None
    is_test: Mask | None
    group: str | None
    copies: int
    test: str | None
    possible_group: PartOfId | None


def hold_out(
    table: Table, found: ColumnRoles, kept: Mask, group_part: str | None, notes: list[str]
) -> HoldOut:
    groups = found.having("group")
    if group_part and not groups:
        raise InputError("group_part needs a column to take it from. Give one the role group.")
    if group_part:
        groups[0] = _part_of(groups[0], group_part)
    possible = None if group_part else _possible_group(found)
    if possible:
        notes.append(
            f"To hold out whole subjects, give {possible.column!r} the role group, with "
            f"{possible.part!r} as the part that names the group (group_part)."
        )
    for column in groups:
        found.findings[column.name] = f"{counted(len(column.sizes), 'group')}, each kept together"
    groupings = [_group_numbers(column)[kept] for column in groups]
    copies = find_copies(table, found.having(*FEATURES), documents=bool(found.having("text")))
    n_copies = 0 if copies is None else np.count_nonzero(kept) - len(np.unique(copies[kept]))
    together = _joined(groupings if copies is None else [*groupings, copies[kept]])
    is_test = test = None
    for column in found.having("split"):
        is_test = marked_for_test(table, column, notes)[kept]
        test = f"the column {column.name!r} says"
        test = "the file's arrays say" if column.declared == "split" else test
        found.findings[column.name] = counted(np.count_nonzero(is_test), "test row")
        if found.label is not None and found.label.gaps[kept][is_test].all():
            notes.append("The file's test rows have no labels, so others are held out.")
            is_test = test = None
    if together is not None and is_test is not None:
        _check_overlap(
            together, is_test, "share a group with" if groups else "are copies of", notes
        )
    group = " or ".join(column.name for column in groups) or None
    return HoldOut(together, is_test, group, int(n_copies), test, possible)


def _possible_group(found: ColumnRoles) -> PartOfId | None:
    """An ID such as S01_3 may start with its subject. Only the user can know."""
    groups = found.having("group")
    ids = [column for column in found.having("ignore") if found.roles[column.name].reason == ID]
    for column in groups[:1] or ids:
        if column.strays.all() and (not groups or column.sizes.max() == 1):
            cells = [column.cell(row)[:MAX_CHARACTERS] for row in range(min(len(column.gaps), 500))]
            starts = [re.sub(r"[\W_][^\W_]*$", "", cell) for cell in cells]
            if MIN_GROUPS <= len({*starts}) <= len({*cells}) / 2:
                return PartOfId(column.name, cells[0], starts[0])
    return None


def _part_of(column: Column, example: str) -> Column:
    """From each cell, the part that stands where `example` stands in the first that holds it."""
    names, of = column.levels
    names = [name[:MAX_CHARACTERS] for name in names]
    holders = [name for name in names if example in name][:100]
    for pieces in PIECES:
        wanted = pieces.findall(example)
        for cut in map(pieces.findall, holders):
            for start in range(len(cut)):
                if wanted and cut[start : (end := start + len(wanted))] == wanted:
                    parts = [" ".join(pieces.findall(name)[start:end]) for name in names]
                    return Column.of_words(column.name, np.array([*parts, ""], dtype=object)[of])
    raise InputError(
        f"No cell of the column {column.name!r} holds {listed([example])}. Set group_part to the "
        f"part of a cell, such as {listed(names[:1])}, that names its group."
    )


def _group_numbers(column: Column) -> Ints:
    """P1 and p1 are one subject. A row with a gap belongs with no other."""
    if column.strays.any():
        names, of = column.levels
        column = Column.of_words(column.name, np.array([*map(folded, names), ""], dtype=object)[of])
    alone = len(column.gaps) + np.arange(len(column.gaps))
    return np.where(column.gaps, alone, column.keys)


def _joined(groupings: Sequence[Ints]) -> Ints | None:
    """The smallest sets of rows that cut through no set of any of these groupings."""
    if not groupings:
        return None
    n, ends = len(groupings[0]), []
    for numbers in groupings:
        _, firsts, places = np.unique(numbers, return_index=True, return_inverse=True)
        ends.append(firsts[places])
    edges = np.tile(np.arange(n), len(ends)), np.concatenate(ends)
    graph = sparse.coo_array((np.ones(len(edges[0]), dtype=bool), edges), shape=(n, n))
    count, together = connected_components(graph, directed=False)
    return together.astype(np.int64) if count < n else None


def _check_overlap(together: Ints, is_test: Mask, why: str, notes: list[str]) -> None:
    """A training row that belongs with a test row is left out, unless that leaves too few."""
    count = np.count_nonzero(np.isin(together, together[is_test]) & ~is_test)
    if count > 0.75 * np.count_nonzero(~is_test):
        raise InputError(
            f"Most of the file's training rows {why} a test row, so its test would not be honest. "
            "Give the role ignore to the train/test column, to hold out others; or, if the test "
            "is meant to be on known subjects, to the group column."
        )
    if count:
        notes.append(f"Left out of training, as they {why} a test row: {counted(count, 'row')}.")
