"""The Playground's run: a Recording that scores risks, errors and the learned space's picture."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from mlviz.arrays import Floats, Rows, stack
from mlviz.metrics import Mahalanobis, Metric, MultiTask
from mlviz.runs.flatten import LANDMARKS, flatten
from mlviz.runs.recording import Recording
from mlviz.step import Step


class Score(NamedTuple):
    """What the curves show of one step."""

    iteration: int
    terms: Mapping[str, float]
    gap: float | None
    train_risk: float
    held_out_risk: float
    train_error: float
    validation_error: float
    classifier_error: float  # on the validation rows; NaN if the method has no classifier
    orientation: Floats  # of the learned space's picture
    small_matrix: Floats | None = None  # M, if it is 2 × 2

    @property
    def objective(self) -> float:
        return sum(self.terms.values())


class Run(Recording[Score]):
    @cached_property
    def _seen(self) -> Rows:
        return stack(self.split.train.X[:LANDMARKS], self.split.unlabeled.X[:LANDMARKS])

    def _score(self, step: Step, earlier: Score | None) -> Score:
        return Score(
            step.iteration,
            step.terms,
            step.gap,
            step.measure.risk,
            self.scorer.held_out_risk(step),
            self.scorer.error(step.metric, self.split.train),
            self.scorer.error(step.metric, self.split.validation),
            self.scorer.classifier_error(step.metric, self.split.validation),
            flatten(step.metric, self._seen, earlier.orientation if earlier else None).orientation,
            small_matrix(step.metric),
        )


def small_matrix(metric: Metric) -> Floats | None:
    single = isinstance(metric, Mahalanobis) and not isinstance(metric, MultiTask)
    return metric.M if single and metric.n_features == 2 else None  # type: ignore[attr-defined]
