"""Decides which rows train, which validate, and which wait for the test."""

import numpy as np

from mlviz.arrays import UNLABELED, Ints, Mask
from mlviz.datasets.base import Dataset, Marks
from mlviz.errors import InputError

HELD_OUT_SHARE = 0.2  # of each class, for validation and again for the test
# A mark trains only if all its rows do: at this share, two thirds of pairs and half of triplets.
MARKED_SHARE = 0.1
TRAIN, VALIDATION, TEST, UNUSED = range(4)
MIN_CLASSES = 6  # to hold some out: two each to train, validate and test


def has_queries(dataset: Dataset) -> bool:
    """Whether all that is known are similar pairs, which are read as a query and its document."""
    marks = dataset.marks
    if marks is None or dataset.validation_rows is not None or not dataset.scored_by_marks:
        return False
    return dataset.may_have_queries and len(marks.similar) == marks.total > 0


def why_no_new_classes(dataset: Dataset) -> str:
    """Why whole classes cannot be held out; empty if they can."""
    if dataset.scored_by_marks:
        return "these data have no classes"
    if dataset.validation_rows is not None:
        return "a drawing's held-out points are chosen by hand"
    if dataset.groups is not None:
        return "that cannot be combined with tasks or domains"
    if (count := len(np.unique(dataset.y[dataset.y != UNLABELED]))) < MIN_CLASSES:
        return (
            f"that takes at least {MIN_CLASSES} classes (two each to train, validate and test), "
            f"and these data have {count}"
        )
    return ""


def check_new_classes(dataset: Dataset) -> None:
    if why := why_no_new_classes(dataset):
        raise InputError(f"New classes are tried by holding out whole classes, but {why}.")


def held_out_share(dataset: Dataset) -> float:
    return HELD_OUT_SHARE if dataset.marks is None or has_queries(dataset) else MARKED_SHARE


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


def _split_classes(dataset: Dataset, seed: int) -> list[Ints]:
    """Whole classes go to training, validation or the test."""
    check_new_classes(dataset)
    y, rng = dataset.y, np.random.default_rng([seed, 1])
    classes, order = rng.permutation(np.unique(y[y != UNLABELED])), rng.permutation(len(y))
    held = max(round(HELD_OUT_SHARE * len(classes)), 2)
    parts = np.r_[classes[2 * held :], UNLABELED], classes[:held], classes[held : 2 * held]
    train, *held_out = (order[np.isin(y[order], part)] for part in parts)
    return [train, *(_without_twins(dataset, rows) for rows in held_out)]


def _without_twins(dataset: Dataset, rows: Ints) -> Ints:
    """New classes' rows search each other, and a copy or a row of the same group is too easy.

    So each set that belongs together keeps one row of each class, unless it is the whole class.
    """
    if dataset.together is None:
        return rows
    y = dataset.y[rows]
    first = np.unique(np.column_stack([y, dataset.together[rows]]), axis=0, return_index=True)[1]
    kept = np.bincount(y[first])[y] == 1
    kept[first] = True
    return rows[kept]


def _split_queries(dataset: Dataset, seed: int, max_rows: int | None) -> list[Ints]:
    """Whole queries are held out. The documents are there for all, as an index would be."""
    assert dataset.marks is not None
    n, (queries, documents) = len(dataset.y), dataset.marks.similar.T
    is_query, role = np.isin(np.arange(n), queries), np.full(n, UNUSED)
    for number, rows in enumerate(_split_own(dataset, np.where(is_query, 0, UNLABELED), seed)):
        role[rows] = number
    role[~is_query] = TRAIN
    roles = _shuffled(role, np.random.default_rng([seed, 2]))
    if max_rows is None or max_rows >= n:
        return roles
    # A sample keeps its queries' documents, and its share of the rows that are in no pair.
    kind, kept = is_query + 2 * np.isin(np.arange(n), documents), np.zeros(n, dtype=bool)
    for rows in roles:
        kept[rows] = _first_of_each(kind[rows], max_rows / n, 1) & (kind[rows] != 2)
    kept[documents[kept[queries]]] = True
    return [rows[kept[rows]] for rows in roles]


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
        roles = _split_classes(dataset, seed)
    elif has_queries(dataset):
        return _split_queries(dataset, seed, max_rows)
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
