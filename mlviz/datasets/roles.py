"""Decides which rows train, which validate, and which wait for the test."""

import numpy as np

from mlviz.arrays import UNLABELED, Ints, Mask
from mlviz.datasets.base import Dataset, Marks

HELD_OUT_SHARE = 0.2  # of each class, for validation and again for the test
# A mark trains only if all its rows do: at this share, two thirds of pairs and half of triplets.
MARKED_SHARE = 0.1


def held_out_share(dataset: Dataset) -> float:
    return HELD_OUT_SHARE if dataset.marks is None else MARKED_SHARE


def split_rows(
    y: Ints, seed: int, first_test_row: int | None = None, share: float = HELD_OUT_SHARE
) -> list[Ints]:
    """Stratified and shuffled. A class gives rows away only while it keeps two for training.

    Rows that the publisher held out are the test rows, and a quarter of the others validate.
    """
    rng = np.random.default_rng([seed, 1])
    role, free = np.full(len(y), 2), y[:first_test_row]
    role[: len(free)] = 0
    roles, fraction = (2, share) if first_test_row is None else (1, 0.25)
    for label in np.unique(free[free != UNLABELED]):
        members = rng.permutation(np.flatnonzero(free == label))
        count = max(round(fraction * len(members)), 1)
        held = members[: max(min(roles * count, len(members) - 2), 0)]
        role[held] = 1 + np.arange(len(held)) % roles
    order = rng.permutation(len(y))
    return [order[role[order] == part] for part in range(3)]


def _split_classes(y: Ints, seed: int) -> list[Ints]:
    """Whole classes go to training, validation or the test."""
    rng = np.random.default_rng([seed, 1])
    classes, order = rng.permutation(np.unique(y)), rng.permutation(len(y))
    held = max(round(HELD_OUT_SHARE * len(classes)), 2)
    parts = classes[2 * held :], classes[:held], classes[held : 2 * held]
    return [order[np.isin(y[order], part)] for part in parts]


def _cells(dataset: Dataset) -> Ints:
    """One number for each class of each group."""
    y, groups = dataset.y, dataset.groups
    return y if groups is None else np.where(y == UNLABELED, y, groups.of * (y.max() + 1) + y)


def assign_roles(dataset: Dataset, seed: int, max_rows: int | None = None) -> list[Ints]:
    """The training, validation and test rows. Groups other than a target are not scored."""
    n, groups, cells = len(dataset.y), dataset.groups, _cells(dataset)
    if (chosen := dataset.validation_rows) is not None:
        return [np.setdiff1d(np.arange(n), chosen), chosen, chosen[:0]]
    if dataset.unseen_classes:
        roles = _split_classes(dataset.y, seed)
    else:
        roles = split_rows(cells, seed, dataset.first_test_row, held_out_share(dataset))
    if groups and groups.target is not None:
        roles[1:] = [rows[groups.of[rows] == groups.target] for rows in roles[1:]]
    if max_rows is not None and max_rows < n:
        roles = [
            rows[_first_of_each(cells[rows], max_rows / n, fewest)]
            for rows, fewest in zip(roles, (2, 1, 1), strict=True)
        ]
    return roles


def _first_of_each(cells: Ints, fraction: float, fewest: int) -> Mask:
    """That share of each cell's rows. They are shuffled, so the first are a sample."""
    order = np.argsort(cells, kind="stable")
    _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    kept, quotas = np.empty(len(cells), dtype=bool), np.maximum(np.round(fraction * sizes), fewest)
    kept[order] = np.arange(len(cells)) < np.repeat(starts + quotas, sizes)
    return kept


def labeled_rows(dataset: Dataset, train: Ints, fraction: float) -> Mask:
    """That share of each class in each group, and at least two; with a target, only it loses any.

    A target that others vote on can do with none.
    """
    groups, cells = dataset.groups, _cells(dataset)[train]
    fewest = 0 if fraction == 0 and groups and groups.voters is not None else 2
    known = _first_of_each(cells, fraction, fewest)
    if groups and groups.target is not None:
        known |= groups.of[train] != groups.target
    return known & (cells != UNLABELED)


def sort_marks(marks: Marks, roles: list[Ints], n_rows: int) -> tuple[Marks, ...]:
    """A mark takes the role of its most hidden row, so no training mark touches a held-out row."""
    role = np.full(n_rows, len(roles))
    for number, rows in enumerate(roles):
        role[rows] = number
    return tuple(
        Marks(*(table[role[table].max(axis=1) == number] for table in marks))
        for number in range(len(roles))
    )
