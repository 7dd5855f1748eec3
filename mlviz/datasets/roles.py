"""Decides which rows train, which validate, and which wait for the test."""

import numpy as np

from mlviz.arrays import UNLABELED, Ints, Mask
from mlviz.datasets.base import Dataset, Marks

HELD_OUT_SHARE = 0.2  # of each class, for validation and again for the test
# A mark trains only if all its rows do: at this share, two thirds of pairs and half of triplets.
MARKED_SHARE = 0.1
TRAIN, VALIDATION, TEST, UNUSED = range(4)


def held_out_share(dataset: Dataset) -> float:
    return HELD_OUT_SHARE if dataset.marks is None else MARKED_SHARE


def split_rows(
    y: Ints, seed: int, first_test_row: int | None = None, share: float = HELD_OUT_SHARE
) -> list[Ints]:
    """Stratified and shuffled. The rows from `first_test_row` on, if given, are the test rows."""
    is_test = None if first_test_row is None else np.arange(len(y)) >= first_test_row
    rng = np.random.default_rng([seed, 1])
    return _shuffled(_draw_roles(y, np.ones(len(y), dtype=np.int64), is_test, share, rng), rng)


def _draw_roles(
    classes: Ints, sizes: Ints, is_test: Mask | None, share: float, rng: np.random.Generator
) -> Ints:
    """A role for each of some sets of rows, of these sizes. A class keeps two rows for training.

    If the test rows are given, a quarter of the others validate.
    """
    role = np.full(len(classes), TRAIN) if is_test is None else np.where(is_test, TEST, TRAIN)
    free = np.where(role == TEST, UNLABELED, classes)
    n_roles, fraction = (2, share) if is_test is None else (1, 0.25)
    for label in np.unique(free[free != UNLABELED]):
        members = rng.permutation(np.flatnonzero(free == label))
        wanted = n_roles * max(round(fraction * len(members)), 1)
        rows_left = sizes[members].sum() - np.cumsum(sizes[members])
        held = members[: min(wanted, np.count_nonzero(rows_left >= 2))]
        role[held] = VALIDATION + np.arange(len(held)) % n_roles
    return role


def _shuffled(role: Ints, rng: np.random.Generator) -> list[Ints]:
    order = rng.permutation(len(role))
    return [order[role[order] == part] for part in (TRAIN, VALIDATION, TEST)]


def _split_own(dataset: Dataset, cells: Ints, seed: int) -> list[Ints]:
    """As `split_rows`, but rows that belong together are drawn as one."""
    rng, is_test = np.random.default_rng([seed, 1]), dataset.is_test
    together = np.arange(len(cells)) if dataset.together is None else dataset.together
    _, together, sizes = np.unique(together, return_inverse=True, return_counts=True)
    labeled, mixed = cells != UNLABELED, cells.max() + 1
    lowest, highest = np.full(len(sizes), mixed), np.full(len(sizes), UNLABELED)
    np.minimum.at(lowest, together[labeled], cells[labeled])
    np.maximum.at(highest, together, cells)
    # Sets that hold several classes are drawn as a class of their own.
    classes = np.where(lowest < highest, mixed, highest)
    tested = None if is_test is None else np.bincount(together, is_test) > 0
    role = _draw_roles(classes, sizes, tested, held_out_share(dataset), rng)[together]
    if is_test is not None:  # what belongs with a test row can neither train nor be tested
        role[(role == TEST) & ~is_test] = UNUSED
    role[(role != TRAIN) & ~labeled] = UNUSED
    return _shuffled(role, rng)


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
    elif dataset.together is not None or dataset.is_test is not None:
        roles = _split_own(dataset, cells, seed)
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
