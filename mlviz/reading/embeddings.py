"""Decides whether a table's numbers are an embedding, and finds the rows that have no direction."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats
from mlviz.errors import InputError
from mlviz.reading import vectors
from mlviz.reading.choices import Choices, folded
from mlviz.reading.identifiers import words_of
from mlviz.reading.roles import holds_numbers, holds_text
from mlviz.reading.table import Block, Column, Names, Table

NUMBERED = re.compile(r"(.*?)\d+")
TAG_WORDS = {
    "id",
    "index",
    "row",
    "unnamed",
    "column",
    "label",
    "labels",
    "class",
    "target",
    "y",
    "category",
}


def with_embedding(table: Table, choices: Choices) -> Table:
    """If the table holds an embedding, that is its block, and its faults name the bad rows."""
    if choices.embedding == "no" or table.thumbnails is not None:
        return replace(table, is_embedding=False)
    if not table.is_embedding:
        table = _recognised(table, choices)
    if not table.is_embedding or table.block is None:
        return table
    X = table.block.X
    faults = dict.fromkeys(np.flatnonzero(~X.any(axis=1)).tolist(), "has a vector of zeros")
    for row in np.flatnonzero(~np.isfinite(X).all(axis=1)).tolist():
        gaps = np.isnan(X[row])
        what = "NaN or a gap" if gaps.any() else "infinity"
        faults[row] = "has no vector, or only NaN" if gaps.all() else f"has {what} in its vector"
    return replace(table, faults=faults)


def _recognised(table: Table, choices: Choices) -> Table:
    """A matrix, or a series of columns such as emb_0, emb_1 and so on."""
    insisted, block, members = choices.embedding == "yes", table.block, list[Column]()
    if block is None and len(members := _series(table, choices)) > 1:
        stem = NUMBERED.sub(r"\1", members[0].name[:100], count=1)
        rows = slice(None, None, max(table.n_rows // vectors.SAMPLE, 1))
        sample = np.column_stack([column.numbers[rows] for column in members])
    elif block is not None and not sparse.issparse(block.X):
        stem, sample = "", block.X
    elif insisted:
        raise InputError(
            f"{table.name} has no dense vectors: no column of lists, and no numbered columns of "
            "numbers. Set embedding to auto."
        )
    else:
        return table
    taken = {column.name for column in members}
    others = [column for column in table.columns if column.name not in taken]
    if not (insisted or _seems_so(table, stem, sample, others)):
        return table
    if block is None:
        X = np.ascontiguousarray(np.array([column.numbers for column in members]).T)
        block = Block(X, Names([column.name for column in members], range(0)))
    note = (
        f"The {len(block.names):,} numbers of each row were taken to be an embedding. If they are "
        "measurements, set embedding to no."
    )
    notes = table.notes if insisted else (*table.notes, note)
    return replace(table, columns=others, block=block, is_embedding=True, notes=notes)


def _seems_so(table: Table, stem: str, X: Floats, others: list[Column]) -> bool:
    rows = vectors.sample_of(X)
    if table.image_shape or not vectors.has_fractions(rows):
        return False
    if "emb" in stem.lower() and vectors.names_embedding(stem):
        return True
    if X.shape[1] < vectors.MIN_WIDTH:
        return False
    if vectors.has_unit_rows(rows) or vectors.names_embedding(stem):
        return True
    # The other signs are weak, and must not cost a table its measurements.
    has_names = bool(stem) and not stem.endswith(" ")  # as V1 has, and a list's entry has not
    if not vectors.has_both_signs(rows) or (has_names and any(map(_is_measured, others))):
        return False
    named = any(map(vectors.names_embedding, (table.name, table.sheet or "")))
    return named or vectors.looks_like_embedding(X) or any(map(holds_text, others))


def _is_measured(column: Column) -> bool:
    """Numbers that are not named as a label or an ID would be."""
    words = {*words_of(column.name)}
    tagged = column.declared not in (None, "number") or not words or words & TAG_WORDS
    return holds_numbers(column) and not tagged


def _series(table: Table, choices: Choices) -> list[Column]:
    """The most columns of numbers whose names differ only by a number."""
    chosen = {folded(name) for name, role in choices.roles if role != "number"}
    chosen.add(folded(choices.label or ""))
    families = defaultdict(list)
    for column in table.columns:
        numbered = NUMBERED.fullmatch(column.name[:100])
        stem = "" if column.declared == "number" and not numbered else numbered and numbered[1]
        free = column.declared in (None, "number") and folded(column.name) not in chosen
        if stem is not None and free and holds_numbers(column):
            families[stem].append(column)
    members = max(families.values(), key=len, default=[])
    # Without a header, whole numbers at either end are more likely an ID and a label.
    for end in (0, -1):
        if len(members) > 2 and _is_tag(members[end], members[len(members) // 2]):
            del members[end]
    return members


def _is_tag(column: Column, typical: Column) -> bool:
    whole = column.numbers.any() and not vectors.has_fractions(column.numbers)
    return bool(whole) and vectors.has_fractions(typical.numbers)
