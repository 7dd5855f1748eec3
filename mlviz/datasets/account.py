"""Says what is predicted from a user's file, from what, and how rows are held out."""

from typing import NamedTuple

import numpy as np

from mlviz.datasets.base import Dataset, Origin
from mlviz.datasets.roles import held_out_share
from mlviz.words import counted, listed


class Account(NamedTuple):
    predicted: str
    features: str
    held_out: str

    def lines(self) -> list[tuple[str, str]]:
        return list(zip(("Predicted", "From", "Held out"), self, strict=True))


def account_of(dataset: Dataset) -> Account:
    origin = dataset.origin or Origin()
    count = counted(dataset.X.shape[1], "feature")
    features = f"{count}, made from {listed(origin.columns, 12)}" if origin.columns else count
    return Account(f"{predicted(dataset)}.", f"{features}.", _held_out(dataset, origin))


def predicted(dataset: Dataset) -> str:
    """'the column 'species', with the classes …'."""
    if dataset.scored_by_marks:
        return "which rows are alike, as the pairs or triplets say"
    label = dataset.origin and dataset.origin.label
    column = f"the column {listed([label])}" if label else "the label"
    return f"{column}, with the classes {listed(dataset.class_names)}"


def _held_out(dataset: Dataset, origin: Origin) -> str:
    if dataset.is_test is not None:
        rows = counted(np.count_nonzero(dataset.is_test), "test row")
        words = f"{rows}, as {origin.test}. A random quarter of the other rows validate."
    else:
        drawn = "the groups" if origin.group else "the rows"
        drawn += "" if dataset.scored_by_marks else " of each class"
        words = (
            f"a random {held_out_share(dataset):.0%} of {drawn} to validate, and as many to test."
        )
    if origin.group:
        words += f" Rows with the same {origin.group!r} are a group, and stay on one side."
    if origin.copies:
        words += f" Equal rows stay on one side, as they may be copies ({origin.copies:,} repeat)."
    if (groups := dataset.groups) and groups.target is not None:
        words += f" Only the rows of {groups.names[groups.target]!r} are scored."
    return words


def headline(dataset: Dataset, file_name: str) -> str:
    """For a page that scores the data."""
    return f"{file_name or 'Your file'}: predicting {predicted(dataset)}."
