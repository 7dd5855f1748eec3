"""Mends the spelling of labels and categories: stray variants, and NA where it is a code."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from mlviz.reading.choices import Choices, folded
from mlviz.reading.table import Column
from mlviz.words import listed

MAX_VALUES = 10_000  # more are IDs or documents
STRAY_SHARE = 0.25  # of the commonest spelling's rows
TWO_CAPITALS = re.compile("[A-Z]{2}")


def plain(text: str) -> str:
    """Without regard to case, spaces, width, a closing full stop, or the .0 of a whole number."""
    return re.sub(r"(?<=\d)\.0+$|(?<=\w)[.。]$", "", folded(text))


def mend(column: Column, choices: Choices, notes: list[str]) -> Column:
    if column.codes is None or len(column.sizes) > MAX_VALUES:
        return column
    column = _with_na(column, choices.na, notes)
    return _joined(column, choices.merge_labels, notes)


def _with_na(column: Column, na: str, notes: list[str]) -> Column:
    if na == "gap" or not column.gaps.any():
        return column
    assert column.codes is not None
    codes = np.unique(column.codes[column.gaps])
    written = np.array(column.words.take(codes).to_pylist())
    rows, names = np.isin(column.codes, codes[written == "NA"]), column.levels.names
    among_codes = bool(names) and all(map(TWO_CAPITALS.fullmatch, names))
    if not rows.any() or not (among_codes or (na == "value" and column.strays.any())):
        return column
    notes.append(f"In {column.name!r}, NA was taken as a value. If it is a gap, set na to gap.")
    return replace(column, gaps=column.gaps & ~rows, strays=column.strays | rows)


def _joined(column: Column, merge: bool | None, notes: list[str]) -> Column:
    """With the commonest spelling in place of the others."""
    names, of = column.levels
    sizes = np.bincount(of[of >= 0], minlength=len(names))
    alike = defaultdict(list)
    for level in np.argsort(-sizes, kind="stable").tolist():
        alike[plain(names[level])].append(level)
    becomes, joined, apart = np.arange(len(names)), [], []
    for commonest, *others in alike.values():
        standing = [commonest]
        for level in others:
            same_case = [s for s in standing if _letters(names[s]) == _letters(names[level])]
            stray = sizes[level] <= STRAY_SHARE * sizes[commonest] or (
                sizes[level] == 1 < sizes[commonest]
            )
            if merge or (merge is None and (same_case or stray)):
                becomes[level] = commonest if merge or not same_case else same_case[0]
                joined.append(level)
            else:
                standing.append(level)
        apart += standing * (len(standing) > 1)
    if apart:
        notes.append(
            f"In {column.name!r}, these spellings stay apart: {listed([names[a] for a in apart])}. "
            "Set merge_labels to true to join them."
        )
    if not joined:
        return column
    changes = [f"{listed([names[a]])} as {listed([names[becomes[a]]])}" for a in joined[:4]]
    notes.append(
        f"In {column.name!r}, stray spellings were joined to the common ones: "
        f"{', '.join(changes)}{', and more' * (len(joined) > 4)}."
    )
    example = np.zeros(len(names), dtype=np.int64)  # a row of each level
    example[of[of >= 0]] = np.flatnonzero(of >= 0)
    rows = np.where(of >= 0, example[becomes][of], np.arange(len(of)))
    assert column.codes is not None
    cells = {name: getattr(column, name)[rows] for name in ("numbers", "strays", "codes")}
    return replace(column, **cells)


def _letters(text: str) -> list[bool]:
    """Which of its letters are capitals."""
    return [letter.isupper() for letter in text if letter.isalpha()]
