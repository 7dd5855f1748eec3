"""A file's own division into training and test rows."""

import re

import numpy as np

from mlviz.arrays import Mask
from mlviz.errors import InputError
from mlviz.reading.identifiers import words_of
from mlviz.reading.table import Column, Table
from mlviz.words import counted, listed

PARTS = {
    **dict.fromkeys(("train", "training", "tr", "trn", "learn", "learning"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "te", "tst", "holdout", "heldout", "eval"), "test"),
}
YES, NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")


def _parts(column: Column, *, chosen: bool) -> list[str | None]:
    """The part that each of the column's values names."""
    values = [
        re.sub(r"[\W_]|set$|data$|^public|^private", "", name.lower())
        for name in column.levels.names
    ]
    words = [word for word in words_of(column.name) if word != "data"]
    about = {PARTS[word] for word in words if word in PARTS}
    # A yes under "test" or "training" alone is more likely a result or a course than a split.
    flag = words in (["train"], ["holdout"]) or (
        len(words) == 2 and {"is", "in", "set", "flag"} & {*words} and about <= {"train", "test"}
    )
    if len(about) == 1 and (chosen or flag) and {*values} <= {*YES, *NO}:
        yes = about.pop()
        no = "test" if yes == "train" else "train"
        return [yes if value in YES else no for value in values]
    return [PARTS.get(value) for value in values]


def names_parts(column: Column) -> bool:
    if len(column.sizes) > 6:
        return False
    parts = {*_parts(column, chosen=False)}
    return None not in parts and "train" in parts and len(parts) > 1


def marked_for_test(table: Table, column: Column, notes: list[str]) -> Mask:
    """Those marked for the test; or for validation, if no row is marked for the test."""
    parts = _parts(column, chosen=True)
    if None in parts:
        row = int((column.levels.of == parts.index(None)).argmax())
        raise InputError(
            f"{table.place(row)} has {listed([column.cell(row)])} in column {column.name!r}. Write "
            "train or test there, or give the column another role."
        )
    part = np.array([*parts, "train"])[column.levels.of]
    is_test, validates = part == "test", part == "validation"
    if validates.any() and is_test.any():
        notes.append(
            f"The file's {counted(validates.sum(), 'validation row')} join its training rows, from "
            "which each split draws validation rows of its own."
        )
    elif validates.any():
        is_test = validates
        notes.append("The file marks no test rows, so its validation rows are the test rows.")
    if is_test.all() or not is_test.any():
        raise InputError(
            f"The column {column.name!r} must mark training rows and test rows. Change its role."
        )
    return is_test
