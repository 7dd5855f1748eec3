"""The pair weights of a run's steps, and the sentence that says why a step was taken."""

from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache

from mlviz.arrays import Floats, dense, stack
from mlviz.datasets.shapes import Shape
from mlviz.metrics import Mahalanobis, Metric, MultiTask, Similarity, unwarp
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Pair, Problem, Step
from mlviz.why import explain
from mlviz.why.base import Explanation, Weights
from mlviz.why.cause import Cause, cause_of
from mlviz.words import shortened

MAX_ROWS = 1100  # every pair of them has an entry in several tables
ALIGNED = np.cos(np.radians(20))  # a direction this near to a named one takes its name


class Reasons:
    def __init__(self, prepared: PreparedExperiment) -> None:
        self.learner, self.split = prepared.learner, (split := prepared.split)
        self.experiment, self.n_rows = prepared.experiment, len(split.train.y)
        self.n_rows += len(split.unlabeled.rows)
        self._explained: tuple[Problem, Explanation | None] | None = None
        self._tables = LRUCache[Metric, Floats](3)

    @cached_property
    def X(self) -> Any:
        """The labelled training rows, and then the others."""
        return stack(self.split.train.X, self.split.unlabeled.X)

    def explanation(self, step: Step) -> Explanation | None:
        if self.n_rows > MAX_ROWS:
            return None
        if self._explained is None or self._explained[0] is not step.problem:
            self._explained = step.problem, explain(self.learner, step.problem, self.X)
        return self._explained[1]

    def obstacle(self, step: Step) -> str:
        """Why there is no explanation, if so."""
        if self.n_rows > MAX_ROWS:
            return f"Show why takes at most {MAX_ROWS:,} training rows. Lower Rows used."
        if self.explanation(step) is None:
            return f"Show why needs an objective on pairs, and {self.learner.about.name} has none."
        return ""

    def table(self, metric: Metric) -> Floats:
        """d², or minus the similarity, from each training row to each."""
        if (table := self._tables.get(metric)) is None:
            X, table = self.X, np.empty((self.n_rows, self.n_rows))
            groups = np.r_[self.split.train.groups, self.split.unlabeled.groups]
            for group in np.unique(groups):
                rows = np.flatnonzero(groups == group)
                table[rows] = metric.within(int(group)).table(X[rows], X)
            if not isinstance(unwarp(metric), Similarity):
                table = np.maximum(table, 0)  # against rounding
            self._tables[metric] = table
        return table

    def weights(self, step: Step) -> Weights:
        explanation = self.explanation(step)
        return explanation.weights(self.table(step.metric)) if explanation else {}

    def cause(self, weights: Weights, start: Step, end: Step) -> Cause | None:
        """Of the move between two steps, if one matrix moves. `weights` are those of `start`."""
        before, after = start.metric, end.metric
        if not (weights and isinstance(before, Mahalanobis) and isinstance(after, Mahalanobis)):
            return None
        if isinstance(before, MultiTask) or start.problem is not end.problem:
            return None
        return cause_of(dense(self.X), np.sum([*weights.values()], axis=0), before.M, after.M)

    def sentence(self, weights: Weights, start: Step, end: Step, *, ahead: bool) -> str:
        """Empty if no direction can be named. The move lies `ahead`, or has just been made."""
        explanation, cause = self.explanation(start), self.cause(weights, start, end)
        if explanation is None or cause is None or isinstance(end.focus, Pair):
            return ""  # a solver that takes one pair at a time names that pair itself
        where = self._direction(cause.direction)
        moves = ("squeezed", "stretched", "will squeeze", "will stretch")[
            2 * ahead + cause.stretches
        ]
        if not cause.by_pairs:
            return (
                f"M {moves} space {where}. The pairs do not ask for that: it comes from a penalty "
                "or from the solver's own rule."
            )
        pullers, pushers = explanation.pulling, explanation.pushers(weights)
        push = "pushed" if not ahead else "pushes" if pushers.startswith("1 ") else "push"
        pull, push = f"{pullers} {'pull' if ahead else 'pulled'}", f"{pushers} {push}"
        contest = f"{push} harder than {pull}" if cause.stretches else f"{pull} harder than {push}"
        if not any((W < 0).any() for W in weights.values()):
            contest = f"{pull} and nothing {'pushes' if ahead else 'pushed'} back"
        elif not any((W > 0).any() for W in weights.values()):
            contest = f"{push} and nothing {'pulls' if ahead else 'pulled'} back"
        return f"{where[0].upper()}{where[1:]}, {contest}, so M {moves} space that way."

    def _direction(self, unit: Floats) -> str:
        source, names = self.experiment.source(), self.split.feature_names
        if isinstance(source, Shape) and source.lines and self.experiment["scaling"] == "none":
            c, s = np.cos(np.radians(source.rotation)), np.sin(np.radians(source.rotation))
            for word, axis in (("along", (c, s)), ("across", (-s, c))):
                if abs(unit[:2] @ axis) > ALIGNED:
                    return f"{word} the {source.lines}"
        first, *others = (shortened(names[a], 24) for a in np.argsort(-np.abs(unit))[:2])
        if np.abs(unit).max() > ALIGNED:
            return f"along “{first}”"
        if len(unit) == 2:
            return f"along the {'rising' if unit[0] * unit[1] > 0 else 'falling'} diagonal"
        return f"along a mix led by “{first}” and “{others[0]}”"
