"""Finds the label column, and joins indicator columns into one."""

import re
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np

from mlviz.arrays import Mask
from mlviz.reading.given_split import NO, YES
from mlviz.reading.roles import FEW, LABEL_NAMES, MANY, SIDE_ARRAY, Guess, unlike_classes
from mlviz.reading.table import Column

# Weaker signs than LABEL_NAMES, since features have these names too.
LIKELY_NAMES = ("status", "result", "category", "type", "kind", "default", "fraud", "group")
NO_INDICATOR = "(none)"


def label_by_name(columns: Sequence[Column]) -> Column | None:
    """Or the one that the file itself marks as the label."""
    columns = [column for column in columns if len(column.sizes) != 1 or column.gaps.any()]
    named = {re.sub(r"[\W_]?id$", "", column.name.lower()): column for column in reversed(columns)}
    named |= {column.name.lower(): column for column in reversed(columns)}
    found = [column for column in columns if column.declared == "label"]
    found += [named[name] for name in LABEL_NAMES if name in named]
    if "y" in named and "x" not in named:  # beside x, y is a coordinate
        found.append(named["y"])
    return next((c for c in found if not unlike_classes(c)), found[0] if found else None)


def label_by_content(columns: Sequence[Column], guesses: dict[str, Guess]) -> Column | None:
    """The last column if it could be classes, then the last of categories, the first, or any."""
    if extras := [c for c in columns if guesses[c.name].reason == SIDE_ARRAY]:
        return next((c for c in extras if not unlike_classes(c)), extras[0])
    usable = [c for c in columns if guesses[c.name].role in ("number", "category", "ask")]
    if columns and guesses[columns[-1].name].role == "group" and _names_people(columns[-1]):
        return columns[-1]
    last = usable[-1:] * (not _ends_in_a_series(usable))
    likely = [c for c in usable if c.name.lower() in LIKELY_NAMES]
    categories = [c for c in reversed(usable) if guesses[c.name].role == "category"]
    for column in [*last, *likely, *categories, *usable[:1]]:
        if _could_be_classes(column, MANY if column in categories else 2 * FEW):
            return column
    others = [c for c in usable if c.declared != "number" and _could_be_classes(c, FEW // 2)]
    return others[0] if len(others) == 1 else None


def _names_people(column: Column) -> bool:
    """By name, as when speakers are to be told apart, and not by a code."""
    return not any(map(str.isdigit, "".join(column.levels.names[:MANY])))


def _ends_in_a_series(columns: Sequence[Column]) -> bool:
    """The last few have the same wide range, so the last is one more of those features."""
    tail = [
        column
        for column in columns[-4:]
        if len(column.sizes) > FEW // 2 and not column.strays.any()
    ]
    return len(tail) == 4 and len({np.nanmax(column.numbers) for column in tail}) == 1


def candidates(columns: Sequence[Column]) -> list[str]:
    """For a user who has to choose."""
    return [c.name for c in columns[:MANY] if _could_be_classes(c, 2 * FEW)]


def _could_be_classes(column: Column, most: int) -> bool:
    sizes = column.sizes
    if not 2 <= len(sizes) <= most or (column.numbers > np.floor(column.numbers)).any():
        return False
    corner = len(sizes) > 5 and sizes.max() > 0.7 * sizes.sum()  # as an image's last pixel
    return not corner and not unlike_classes(column)


def ticks(column: Column) -> Mask | None:
    """The rows that say yes, if it is a column of yes and no, or of ticks and blanks."""
    if not column.strays.any() and not np.isin(column.numbers[~column.gaps], (0, 1)).all():
        return None
    if not 1 <= len(column.sizes) <= 2:
        return None
    names, of = column.levels
    values = [name.lower().removesuffix(".0") for name in names]
    if not {*values} <= {*YES, *NO, "x"}:
        return None
    said = np.array([value not in NO for value in values] + [False])[of]
    return said if 0 < said.sum() < len(said) else None


def indicators_with(label: Column, columns: Sequence[Column]) -> list[Column]:
    """The columns that say, with `label`, which one class a row has; none if it stands alone."""
    if (own := ticks(label)) is None:
        return []
    place = columns.index(label)
    exclusive = [
        (abs(a - place), column, rows)
        for a, column in enumerate(columns)
        if column is not label and (rows := ticks(column)) is not None and not (rows & own).any()
    ]
    exclusive.sort(key=lambda found: found[0])
    akin = [found for found in exclusive if _stem([label.name, found[1].name])]
    for tried in (akin, exclusive):
        members, covered = [label], own.copy()
        for _, column, rows in tried:
            if not (rows & covered).any():
                members.append(column)
                covered |= rows
        # Unrelated traits may exclude each other too, but few rows then have one. With a name of
        # their own in common, one class may have been left without a column.
        stem = _stem([column.name for column in members])
        named = tried is akin and stem.rstrip("_.=: -").lower() not in ("is", "has")
        if len(members) > 1 and covered.mean() >= (0.5 if named else 0.98):
            return sorted(members, key=columns.index)
    return []


def joined_indicators(members: Sequence[Column]) -> Column:
    """One column that holds the name of whichever is ticked."""
    names = [column.name for column in members]
    stem, cells = _stem(names), np.full(len(members[0].gaps), NO_INDICATOR, dtype=object)
    for column in members:
        cells[ticks(column)] = column.name.removeprefix(stem)
    cells[np.logical_and.reduce([column.gaps for column in members])] = ""
    return Column.of_words(
        " / ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]}", cells
    )


def _stem(names: Sequence[str]) -> str:
    """The start that names share, up to a separator: "is_" for is_red and is_green."""
    shared = commonprefix(list(names))  # noqa: RUF071 (these are not paths)
    stem = shared[: max(map(shared.rfind, "_.=: -")) + 1]
    return "" if stem in names else stem
