"""An Experiment made ready to run: its rows, its estimator and its scorer."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from mlviz.datasets.drawing import Drawing
from mlviz.datasets.split import Part, Split
from mlviz.errors import TooFewMarks
from mlviz.methods.driver import drive, prepare
from mlviz.runs.documents import scorer_type
from mlviz.runs.experiment import Experiment
from mlviz.runs.lmnn_baseline import LmnnBaseline
from mlviz.step import Step


class PreparedExperiment:
    """It keeps no steps and scores nothing unasked."""

    def __init__(self, experiment: Experiment, split: Split | None = None) -> None:
        """`split` is the experiment's own, if that is already at hand."""
        self.experiment = experiment
        self.split = self._scored_split(split or experiment.split())
        self.learner = experiment.estimator()
        self.scorer = scorer_type(self.split.dataset)(
            self.split, experiment["k"], self.learner.baseline, experiment["scaling"]
        )

    def _scored_split(self, split: Split) -> Split:
        return split

    @property
    def learns_from_marks(self) -> bool:
        return bool(self.split.marks) and not self._why_classes

    @cached_property
    def _why_classes(self) -> str:
        """Why the classes are learned from in place of the marks; empty if they are not."""
        if not self.split.marks or self.split.dataset.scored_by_marks:
            return ""
        if self.learner.needs_labels:
            return (
                f"{self.learner.about.name} learns from the classes, not from the marked pairs or "
                "triplets."
            )
        # A drawing gets its marks one by one, and its pictures should not go blank meanwhile.
        if isinstance(self.experiment.own, Drawing):
            trial, given = self.experiment.estimator(), self.split.for_fit()
            try:
                trial.pose(prepare(trial, y=None, **given))
            except TooFewMarks as missing:
                return f"{missing} For now it learns from the classes."
        return ""

    def for_fit(self) -> dict[str, Any]:
        return self.split.for_fit(marks=self.learns_from_marks)

    def start(self, limit: float = math.inf) -> tuple[Iterator[Step], list[str]]:
        """The solver's steps from the beginning, and the notes on the data."""
        given, split, notes = self.for_fit(), self.split, self.split.notes
        X, y, classes = given.pop("X"), given.pop("y", None), split.dataset.class_names
        labels = None if y is None else np.array(classes, dtype=object)[y]
        training = prepare(self.learner, X, labels, split.feature_names, **given)
        if y is not None:  # number the classes as the held-out rows' are
            training.y, training.classes = y[training.given], classes
        steps = drive(self.learner, training, limit)
        if self._why_classes:
            notes.append(self._why_classes)
        return steps, notes + training.notes

    @cached_property
    def lmnn_baseline(self) -> LmnnBaseline:
        curved = self.experiment.kernelized or not self.learner.about.linear
        return LmnnBaseline(self.scorer, curved=curved)

    def baselines(self, part: Part) -> dict[str, float]:
        """The errors to beat on some rows."""
        scorer = self.scorer
        plain = (
            scorer.validation_baselines if part is scorer.scored_part else scorer.baselines(part)
        )
        return plain | self.lmnn_baseline.errors(part) | scorer.majority(part)
