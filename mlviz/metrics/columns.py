"""Matches a data frame's columns, by name, to those that a metric was learned on."""

from typing import Any, NamedTuple

import numpy as np

from mlviz.arrays import Rows, dense
from mlviz.errors import InputError
from mlviz.words import listed

Names = tuple[Any, ...] | None  # None for plain arrays


class Columns(NamedTuple):
    """They differ only for a similarity across two domains."""

    queries: Names = None
    references: Names = None


def names_of(X: Any) -> Names:
    """The columns of a data frame, or the labels of one of its rows."""
    if hasattr(X, "columns"):
        return tuple(X.columns)
    if hasattr(X, "iloc") and all(isinstance(label, str) for label in X.index):
        return tuple(X.index)
    return None


def in_order(X: Any, wanted: Names) -> Rows:
    """A data frame as an array with the `wanted` columns. Other rows are returned as they are."""
    if (given := names_of(X)) is None:
        return X
    if wanted is None or given == wanted:
        return np.atleast_2d(dense(X))
    places, known = {name: place for place, name in enumerate(given)}, set(wanted)
    faults = {
        "Missing": [name for name in wanted if name not in places],
        "Not seen in fit": [name for name in given if name not in known],
        "Repeated": [name for place, name in enumerate(given) if places[name] != place],
    }
    if any(faults.values()):
        found = " ".join(f"{fault}: {listed(names)}." for fault, names in faults.items() if names)
        raise InputError(f"The columns must be those that the metric was learned on. {found}")
    return np.atleast_2d(dense(X)).take([places[name] for name in wanted], axis=1)
