"""LMNN's target pairs and triplets as lists, for the methods that measure them in their own way."""

from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats, Ints, crossed
from mlviz.constraints import class_neighbors, neighbor_triplets
from mlviz.errors import InputError
from mlviz.metrics import Euclidean
from mlviz.objectives.large_margin import LargeMargin, NeighborRule
from mlviz.optim.pairs import scatter
from mlviz.optim.terms import Hinges
from mlviz.training import Training

MAX_TRIPLETS = 120_000  # beyond these, only the nearest impostors are listed
MIN_IMPOSTORS = 5


@dataclass(frozen=True, eq=False)
class MarginConstraints:
    X: Floats
    pairs: Ints  # (point, target)
    triplets: Ints  # (point, target, impostor)
    rule: NeighborRule | None = None  # None if they were given
    tasks: Ints | None = None  # constraints stay inside a task

    @classmethod
    def of(
        cls, training: Training, n_targets: int, n_impostors: int | None, tasks: Ints | None = None
    ) -> "MarginConstraints":
        """`n_impostors` None means all; or if those are too many, the nearest, with a note."""
        X, y = training.X, training.y
        if y is None:
            return cls(X, *training.given_margins(), tasks=tasks)
        if n_impostors is None:
            n_impostors = max(MAX_TRIPLETS // (len(y) * n_targets), MIN_IMPOSTORS)
            cells = crossed(0 * y if tasks is None else tasks, y)
            if n_impostors < (cells.sum(axis=1, keepdims=True) - cells)[cells > 0].max():
                training.notes.append(
                    f"All triplets would be too many, so each point watches only its {n_impostors} "
                    "nearest impostors."
                )
        rule = NeighborRule(y, n_targets, n_impostors)
        pairs, triplets, dropped = _listed(X, rule, tasks, None, tasks)
        training.note_dropped(dropped)
        if not len(triplets):
            raise InputError("No task has two rows of one class and a row of another.")
        return cls(X, pairs, triplets, rule, tasks)

    def held_out(self, X: Floats, y: Ints, tasks: Ints | None = None) -> "MarginConstraints":
        """The same rule's constraints from the rows of X, which are stacked below the others."""
        assert self.rule is not None
        pairs, triplets, _ = _listed(self.X, self.rule, self.tasks, (X, y), tasks)
        both = None if self.tasks is None or tasks is None else np.r_[self.tasks, tasks]
        return MarginConstraints(np.vstack([self.X, X]), pairs, triplets, tasks=both)

    def hinges(self) -> Hinges:
        """Their mean is per target pair, as LMNN's risk is."""
        weights = np.full(len(self.triplets), 1 / max(len(self.pairs), 1))
        return Hinges.on_triplets(self.triplets, weights)

    def start(self) -> Floats:
        """The Euclidean distance, scaled so that targets lie at d² = 1 on average."""
        return np.eye(self.X.shape[1]) / np.trace(self.spread())

    def spread(self, weights: Floats | None = None) -> Floats:
        """How target pairs differ, and a little how all rows do: the scale of the problem."""
        if weights is None or not weights.any():
            weights = np.ones(len(self.pairs))
        centred = self.X - self.X.mean(axis=0)
        near = scatter(centred, self.pairs, weights / weights.sum())
        every = centred.T @ centred / len(centred)
        return near + (0.03 * np.trace(near) / np.trace(every) or 1) * every


def _listed(
    X: Floats,
    rule: NeighborRule,
    tasks: Ints | None,
    held_out: tuple[Floats, Ints] | None,
    query_tasks: Ints | None,
) -> tuple[Ints, Ints, int]:
    """The pairs, the triplets and the number of targets dropped, task by task."""
    assert rule.n_impostors is not None
    n, dropped = len(X), 0
    pairs, triplets = [np.empty((0, 2), dtype=np.int64)], [np.empty((0, 3), dtype=np.int64)]
    tasks = np.zeros(n, dtype=np.int64) if tasks is None else tasks
    for task in np.unique(tasks):
        rows = numbers = np.flatnonzero(tasks == task)
        queries = None
        if held_out is not None:
            others, labels = held_out
            in_task = np.ones(len(labels)) if query_tasks is None else query_tasks == task
            picked = np.flatnonzero(in_task)
            queries, numbers = (others[picked], labels[picked]), np.r_[rows, n + picked]
        own = NeighborRule(rule.y[rows], rule.n_targets, None)
        found = LargeMargin.from_rule(X[rows], 0.5, own, queries)
        impostors = class_neighbors(
            X[rows], own.y, rule.n_impostors, Euclidean(), similar=False, held_out=queries
        )
        offset = 0 if queries is None else len(rows)
        pairs.append(numbers[found.pairs])
        triplets.append(numbers[neighbor_triplets(found.targets, impostors, offset)])
        dropped += found.n_dropped
    return np.vstack(pairs), np.vstack(triplets), dropped
