"""Splits a dataset into training, validation and test rows, and only then scales it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import UNLABELED, Ints, Mask, Rows, dense, stack
from mlviz.datasets.base import Dataset, Marks
from mlviz.datasets.roles import assign_roles, has_queries, labeled_rows, sort_marks
from mlviz.datasets.scaling import CENTRING, Scaler, check_scaling, fit_scaler, gap_filler
from mlviz.errors import InputError, UnscorableSplit
from mlviz.training import check_rows

WIDE = 200  # with more features than this, rows that are mostly zeros are stored sparse


class Part(NamedTuple):
    X: Rows  # scaled
    y: Ints
    rows: Ints  # their numbers in the dataset
    groups: Ints  # all 0, unless the dataset has tasks or domains

    def only(self, kept: Mask | Ints | slice) -> "Part":
        return Part(*(column[kept] for column in self))


@dataclass(frozen=True, eq=False)
class Split:
    dataset: Dataset  # with its gaps filled
    train: Part  # the training rows that have a label
    unlabeled: Part  # the other training rows, whose `y` nothing may read
    validation: Part
    test: Part
    feature_names: Sequence[str]  # after scaling
    scale: Scaler  # takes any rows with the dataset's columns to the space of the parts
    marks: tuple[Marks, ...] = ()  # for training, validation and the test, if the dataset has any
    sampled: bool = False  # whether `max_rows` left rows out

    def trimmed(self, most: int) -> "Split":
        """With at most this many validation rows. They are shuffled, so the first are a sample."""
        return replace(self, validation=self.validation.only(slice(most)))

    def for_fit(self, *, marks: bool = True) -> dict[str, Any]:
        """The arguments of an estimator's `fit`: the training rows, and what is known of them."""
        train, others, groups = self.train, self.unlabeled, self.dataset.groups
        given = {"X": stack(train.X, others.X) if len(others.rows) else train.X}
        if marks and self.marks:
            places = np.empty(len(self.dataset.y), dtype=np.int64)
            places[np.r_[train.rows, others.rows]] = np.arange(given["X"].shape[0])
            given |= {k: places[t] for k, t in self.marks[0]._asdict().items() if len(t)}
        else:
            given["y"] = np.r_[train.y, np.full(len(others.rows), UNLABELED)]
            if len(others.rows):
                given["labeled"] = given["y"] != UNLABELED
        if groups is not None:
            given["tasks"] = np.r_[train.groups, others.groups]
            if groups.target is not None:
                given["target"] = given["tasks"] == groups.target
        return given

    @property
    def notes(self) -> list[str]:
        n, parts = len(self.dataset.y), (self.train, self.unlabeled, self.validation, self.test)
        used, notes = sum(len(part.rows) for part in parts), list(self.dataset.notes)
        if self.sampled:
            notes.append(f"A random sample of {used:,} of the {n:,} rows is used.")
        if self.dataset.unseen_classes and self.dataset.is_test is not None:
            notes.append("Whole classes are held out, in place of the file's own test rows.")
        if (given := self.dataset.marks) and self.marks[0].total < given.total:
            notes.append(
                f"{self.marks[0].total:,} of {given.total:,} pairs or triplets are learned from. "
                "The others include a held-out row."
            )
        return notes


def unscaled(dataset: Dataset, rows: Ints, *, is_sparse: bool = False) -> Rows:
    return _stored(dataset.X[rows], is_sparse)


def _stored(X: Rows, is_sparse: bool) -> Rows:
    return sparse.csr_array(X, dtype=np.float64) if is_sparse else dense(X)


def _stays_sparse(X: Rows, scaling: str) -> bool:
    if sparse.issparse(X):
        return True
    return scaling not in CENTRING and X.shape[1] > WIDE and np.count_nonzero(X) < X.size / 2


def _check_held_out(dataset: Dataset, roles: list[Ints]) -> None:
    if dataset.validation_rows is not None or (len(roles[1]) and len(roles[2])):
        return
    if has_queries(dataset):
        raise InputError(
            "With only similar pairs, each is read as a query and its document. Holding queries "
            "out takes at least 4 separate ones."
        )
    if dataset.together is not None and (origin := dataset.origin):
        sets = f"values of {origin.group!r}" if origin.group else "different rows"
        advice = " If its rows need not stay together, give that column the role ignore."
        raise InputError(
            f"Too few {sets} to hold any out: at least one class needs 3 or 4 of them."
            + advice * bool(origin.group)
        )
    if dataset.groups is not None:
        raise InputError("Too few rows to hold any out: a class needs 4 within one task or domain.")
    largest = np.bincount(dataset.y[dataset.y != UNLABELED]).max(initial=0)
    raise InputError(
        "Too few rows to hold any out: at least one class needs 4 rows, and the largest has "
        f"{largest}. Are the labels really classes?"
    )


def split_and_scale(
    dataset: Dataset,
    scaling: str,
    n_components: int,
    seed: int,
    labeled_fraction: float = 1.0,
    max_rows: int | None = None,
) -> Split:
    roles = assign_roles(dataset, seed, max_rows)
    fill = gap_filler(dataset.X, roles[0])
    dataset = replace(dataset, X=fill(dataset.X))
    check_scaling(scaling, dataset.X)
    is_sparse = _stays_sparse(dataset.X, scaling)
    train = unscaled(dataset, roles[0], is_sparse=is_sparse)
    check_rows(train)
    _check_held_out(dataset, roles)
    scaler = fit_scaler(scaling, train, n_components)

    def scale(X: Rows) -> Rows:
        if not np.shape(X)[0]:  # scikit-learn refuses an empty part
            return scale(train[:1])[:0]
        Z = scaler(_stored(fill(X), is_sparse))
        return _stored(Z, sparse.issparse(Z))

    n, names = len(dataset.y), dataset.feature_names
    groups = np.zeros(n, dtype=np.int64) if dataset.groups is None else dataset.groups.of
    seen, validation, test = (
        Part(scale(dataset.X[rows]), dataset.y[rows], rows, groups[rows]) for rows in roles
    )
    if scaling == "pca":
        names = [f"PC {a + 1}" for a in range(seen.X.shape[1])]
    marks = sort_marks(dataset.marks, roles, n) if dataset.marks else ()
    if marks and not marks[0].total:
        raise UnscorableSplit(
            "More pairs or triplets are needed: none lies wholly among the training rows. More "
            "rows, or another seed, may also do."
        )
    known = labeled_rows(dataset, seen.rows, labeled_fraction)
    labeled, others = seen if known.all() else seen.only(known), seen.only(np.flatnonzero(~known))
    sampled = max_rows is not None and max_rows < n
    return Split(dataset, labeled, others, validation, test, names, scale, marks, sampled)
