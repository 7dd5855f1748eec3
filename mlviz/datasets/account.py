"""Says what is predicted from a user's file, from what, and how rows are held out."""

from typing import NamedTuple

import numpy as np

from mlviz.datasets.base import Dataset, Origin
from mlviz.datasets.roles import has_queries, held_out_share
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
    count = f"an embedding of {count}" if dataset.is_embedding else count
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
    if dataset.unseen_classes:
        return "a random 20% of the classes, and at least two, to validate, and as many to test."
    if dataset.is_test is not None:
        rows = counted(np.count_nonzero(dataset.is_test), "test row")
        words = f"{rows}, as {origin.test}. A random quarter of the other rows are validation rows."
    else:
        drawn = "the groups" if origin.group and dataset.together is not None else "the rows"
        drawn = "the queries" if has_queries(dataset) else drawn
        drawn += "" if dataset.scored_by_marks else " of each class"
        words = (
            f"a random {held_out_share(dataset):.0%} of {drawn} to validate, and as many to test."
        )
    if origin.group and dataset.together is None:
        words += f" No two rows have the same {origin.group!r}, so this column groups no rows."
    elif origin.group and dataset.together is not None:
        count = counted(len(np.unique(dataset.together)), "group")
        words += (
            f" By {origin.group!r}, the rows form {count}, each wholly in training or wholly held "
            "out."
        )
    if origin.copies:
        words += (
            " Equal rows are never split between training and held out, as they may be copies "
            f"({origin.copies:,} repeat)."
        )
    if (groups := dataset.groups) and groups.target is not None:
        words += f" Only the rows of {groups.names[groups.target]!r} are scored."
    return f"{words} {doubt(dataset)}".strip()


def doubt(dataset: Dataset) -> str:
    """Why held-out rows may not be new. Empty if there is no reason to think so."""
    if not (found := dataset.origin and dataset.origin.possible_group):
        return ""
    return (
        f"If {found.part!r} in {found.cell!r} names a subject, the same subjects are in training "
        "and held out, and the errors are too low."
    )


def headline(dataset: Dataset, file_name: str) -> str:
    """For a page that scores the data."""
    return f"{file_name or 'Your file'}: predicting {predicted(dataset)}."
