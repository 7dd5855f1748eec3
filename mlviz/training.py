"""Checks what is given to `fit`, once, and turns it into the constraints that a method needs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import UNLABELED, Floats, Ints, Mask, Rows, column_variances, dense, unpack
from mlviz.constraints import distinct_points, join_pairs, pair_keys, random_pairs
from mlviz.errors import InputError, TooFewMarks
from mlviz.words import counted, listed

MAX_DEFAULT_PAIRS = 5000


def check_rows(X: Rows) -> None:
    """Refuse rows from which no method can learn."""
    if X.shape[0] < 3:
        raise InputError(
            "Learning a metric needs at least 3 rows (two alike and one different), "
            f"but got {counted(X.shape[0], 'sample')}."
        )
    if max(float(X.max()), -float(X.min())) > 1e60:
        raise InputError("Some values are too large to square (above 1e60). Rescale them first.")
    spread = dense(X.max(axis=0) - X.min(axis=0))
    if not spread.any():
        raise InputError("All rows are identical. At least one feature has to vary.")
    if spread[spread > 0].min() < 1e-60:
        raise InputError("Some values are too small to square (below 1e-60). Rescale them first.")


@dataclass
class Training:
    """The rows that a method learns from, with either labels or explicit constraints."""

    X: Rows
    rng: np.random.Generator
    feature_names: Sequence[str] | None = None
    y: Ints | None = None  # class numbers from 0, or UNLABELED
    similar: Ints = field(default_factory=lambda: np.empty((0, 2), dtype=np.int64))
    dissimilar: Ints = field(default_factory=lambda: np.empty((0, 2), dtype=np.int64))
    triplets: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int64))
    classes: Any = None  # the label of each class number
    tasks: Ints | None = None  # task numbers from 0
    n_tasks: int = 1  # some may have no rows left
    kept: Mask | None = None  # which of the given rows these are, if not all
    target: Mask | None = None  # the rows of the target task or domain
    widths: tuple[int, int] | None = None  # of source and target, if one was padded with zeros
    edges: Ints | None = None  # a given graph
    edge_weights: Floats | None = None
    notes: list[str] = field(default_factory=list)

    def only(self, kept: Mask) -> "Training":
        """Some rows of a labelled set, with the same notes. A graph does not carry over."""
        if kept.all():
            return self
        columns: dict[str, Any] = {
            name: getattr(self, name) for name in ("X", "y", "tasks", "target")
        }
        columns = {name: c if c is None else c[kept] for name, c in columns.items()}
        return replace(self, edges=None, kept=kept, **columns)

    @property
    def given(self) -> Mask:
        """One entry for each row that was given: whether it is here."""
        return np.ones(self.X.shape[0], dtype=bool) if self.kept is None else self.kept

    @property
    def labeled(self) -> Mask:
        return np.ones(self.X.shape[0], dtype=bool) if self.y is None else self.y != UNLABELED

    def labels(self, method: str) -> Ints:
        """The class numbers, for a method that cannot do without."""
        if self.y is None:
            raise InputError(f"{method} needs class labels: pairs or triplets are not enough.")
        return self.y

    @property
    def unit(self) -> float:
        """The median variance of the features that vary: 1 for standardised data."""
        varies = dense(self.X.max(axis=0) - self.X.min(axis=0)).ravel() > 0
        return float(np.median(column_variances(self.X)[varies])) if varies.any() else 1.0

    def note_scale(self, what: str, advice: str = "Standardise them") -> None:
        """For objectives whose settings suit standardised features."""
        if not 1e-2 <= (unit := self.unit) <= 1e2:
            self.notes.append(
                f"{what} depends on the unit of the data, whose median variance is {unit:.3g}. "
                f"{advice}."
            )

    def note_useless_columns(self) -> None:
        if sparse.issparse(self.X):  # unused columns are the normal state of sparse data
            return
        constant = np.ptp(self.X, axis=0) == 0

        def name(a: int) -> str:
            return f"column {a}" if self.feature_names is None else self.feature_names[a]

        if constant.any():
            names = listed([name(a) for a in np.flatnonzero(constant).tolist()])
            self.notes.append(f"Constant on the training rows, so of no use: {names}.")
        seen: dict[bytes, int] = {}
        copies = []
        for a in np.flatnonzero(~constant).tolist():
            first = seen.setdefault(hashlib.sha256(self.X[:, a].tobytes()).digest(), a)
            if first != a:
                copies.append(f"{name(a)} = {name(first)}")
        if copies:
            self.notes.append(f"Copied columns, which add nothing new: {listed(copies)}.")

    def note_unit(self, method: str, knob: str) -> None:
        """For similarities, whose settings suit values of about 1."""
        if not 0.05 <= (largest := abs(self.X).max()) <= 20:
            self.notes.append(
                f"{method} depends on the unit of the data, and the largest value is "
                f"{largest:.3g}. Divide each feature by its maximum, or adapt {knob}."
            )

    def set_labels(self, labels: Any, labeled: Mask) -> None:
        """`labels` are those of the `labeled` rows."""
        try:
            classes, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        except TypeError:
            raise InputError("The labels have gaps, or mix text and numbers.") from None
        self.classes, self.y = classes, np.full(len(labeled), UNLABELED)
        self.y[labeled] = numbers
        if len(classes) < 2:
            raise InputError(
                f"All rows have the label {listed(classes.tolist())}: that is one class, "
                "and at least two are needed."
            )
        if sizes.max() < 2:
            raise InputError(
                "Every row has a label of its own. At least one class needs two rows: "
                "are these continuous measurements or IDs rather than classes?"
            )
        if (sizes == 1).any():
            self.notes.append(
                "These classes have one training row, so they can only be pushed away from others: "
                f"{listed(classes[sizes == 1])}."
            )

    def set_constraints(self, similar: Any, dissimilar: Any, triplets: Any) -> None:
        self.similar = self.indices("similar", similar, 2)
        self.dissimilar = self.indices("dissimilar", dissimilar, 2)
        self.triplets = self.indices("triplets", triplets, 3)
        both = np.intersect1d(pair_keys(self.similar), pair_keys(self.dissimilar))
        if len(both):
            i, j = unpack(both)[0]
            self.notes.append(
                f"{counted(len(both), 'pair')} marked both similar and dissimilar, such as rows "
                f"{i} and {j}. Both marks are kept."
            )

    def set_tasks(self, tasks: Any) -> None:
        problem = f"tasks must name one task for each of the {self.X.shape[0]} rows, with no gaps."
        try:
            names, self.tasks = np.unique(tasks, return_inverse=True)
        except (TypeError, ValueError):
            raise InputError(problem) from None
        if np.shape(tasks) != self.X.shape[:1] or (names != names).any():
            raise InputError(problem)
        self.n_tasks = len(names)

    def set_graph(self, edges: Any, weights: Any) -> None:
        self.edges = self.indices("edges", edges, 2)
        if not len(self.edges):
            raise InputError("edges is empty. Leave it out to join each row to its nearest.")
        if weights is None:
            return
        given = np.asarray(weights)
        usable = given.shape == (len(self.edges),) and given.dtype.kind in "iuf"
        if not (usable and (np.isfinite(given) & (given > 0)).all()):
            raise InputError("edge_weights must hold one positive number for each edge.")
        self.edge_weights = given.astype(np.float64)

    def indices(self, name: str, given: Any, width: int) -> Ints:
        """Checks a table of the given rows' numbers, and returns their places here."""
        problem = f"{name} must be a table of row indices with {width} columns."
        try:
            rows = np.asarray([] if given is None else given)
        except ValueError:
            raise InputError(problem) from None
        if rows.size == 0:
            return np.empty((0, width), dtype=np.int64)
        if rows.shape[1:] != (width,) or rows.dtype.kind not in "iuf" or (rows % 1 != 0).any():
            raise InputError(problem)
        outside = rows[(rows < 0) | (rows >= len(self.given))]
        if len(outside):
            raise InputError(
                f"{name} names row {outside[0]}, but the rows are 0 to {len(self.given) - 1}."
            )
        if not (here := self.given[rows := rows.astype(np.int64)]).all():
            raise InputError(f"{name} names row {rows[~here][0]}, which has no label.")
        return np.cumsum(self.given)[rows] - 1

    def pairs(self, count: int | None, fewest: int = 0) -> tuple[Ints, Ints]:
        """Similar and dissimilar pairs of distinct points; from labels, `count` of each.

        Without a count, the classes decide it, but it is at least `fewest`.
        """
        if self.y is not None:
            rows = np.flatnonzero(self.labeled)
            usual = max(20 * len(np.unique(self.y[rows])) ** 2, fewest)
            count = count or min(usual, MAX_DEFAULT_PAIRS)
            S, D = (
                rows[random_pairs(self.y[rows], count, self.rng, similar=s)] for s in (True, False)
            )
        else:
            S = np.vstack([self.similar, self.triplets[:, [0, 1]]])
            D = np.vstack([self.dissimilar, self.triplets[:, [0, 2]]])
        keep_S, keep_D = distinct_points(self.X, S), distinct_points(self.X, D)
        self.note_dropped(int((~keep_S).sum() + (~keep_D).sum()))
        return S[keep_S], D[keep_D]

    def both_pairs(self, count: int | None, method: str, fewest: int = 0) -> tuple[Ints, Ints]:
        """As `pairs`, for a method that needs some of each kind."""
        S, D = self.pairs(count, fewest)
        if not (len(S) and len(D)):
            raise TooFewMarks(
                f"{method} needs both similar and dissimilar pairs, but has no "
                f"{'dis' if len(S) else ''}similar pair of two distinct points."
            )
        return S, D

    def given_triplets(self, *, pulls_similar: bool = False) -> Ints:
        """The explicit triplets, and those that the explicit pairs imply."""
        triplets = np.vstack([self.triplets, join_pairs(self.similar, self.dissimilar)])
        if not len(triplets):
            raise TooFewMarks(
                "This method learns from triplets. Give a triplet, or both similar and dissimilar "
                "pairs that share a point."
            )
        self.note_unjoined(similar=False)
        if not pulls_similar:
            self.note_unjoined(similar=True)
        return triplets

    def note_unjoined(self, *, similar: bool) -> None:
        """Count the given pairs of one kind that are part of no triplet."""
        joined = join_pairs(self.similar, self.dissimilar)[:, [0, 1 if similar else 2]]
        pairs = self.similar if similar else self.dissimilar
        kind, other = ("similar", "dissimilar")[:: 1 if similar else -1]
        if count := (~np.isin(pair_keys(pairs), pair_keys(joined))).sum():
            self.notes.append(
                f"Ignored {counted(count, f'{kind} pair')}: this method learns from triplets, so "
                f"each has to share a point with a {other} pair."
            )

    def given_margins(self) -> tuple[Ints, Ints]:
        """The pairs to pull (the similar ones, or else the triplets' first two), and triplets."""
        triplets = self.given_triplets(pulls_similar=True)
        return self.similar if len(self.similar) else np.unique(triplets[:, :2], axis=0), triplets

    def check_rank(self, n_components: int | None) -> None:
        if n_components is not None and n_components > self.X.shape[1]:
            raise InputError(
                f"n_components is {n_components}, but the data have only "
                f"{counted(self.X.shape[1], 'feature')}. Lower the rank limit."
            )

    def note_dropped(self, count: int) -> None:
        if count:
            self.notes.append(
                f"Left out {counted(count, 'pair')} of identical rows: their distance is 0 under "
                "every metric."
            )
