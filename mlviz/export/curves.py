"""A run's curves as named columns, and a light way to record them during a plain fit."""

import math
import time
from collections.abc import Iterator, Sequence

import numpy as np

from mlviz.arrays import Floats
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.run import Run, Score
from mlviz.step import Step

Curves = dict[str, Floats]

COLUMNS = (
    "iteration", "objective", "gap", "train_risk", "held_out_risk", "train_error",
    "validation_error", "classifier_error",
)  # fmt: skip
SPACING = 1.1  # a plain fit scores steps whose numbers grow by this factor
FREE_SECONDS, SHARE = 2.0, 0.2  # and pauses while scoring has taken more than this of its time
MAX_ROWS = 5000  # above this, it leaves out the scores that cost more than the validation error


def curves_of(prepared: PreparedExperiment, scores: Sequence[Score]) -> Curves:
    """NaN stands for what does not exist or was not measured. No test row plays a part."""
    columns = {name: [getattr(score, name) for score in scores] for name in COLUMNS}
    for name in scores[-1].terms:
        columns[f"term: {name}"] = [score.terms.get(name) for score in scores]
    for name, error in prepared.baselines(prepared.scorer.scored_part).items():
        columns[f"baseline: {name}"] = [error] * len(scores)
    return {name: np.array(values, dtype=np.float64) for name, values in columns.items()}


def curves_until(run: Run, step: Step) -> Curves:
    earlier = [score for score in run.curve if score.iteration < step.iteration]
    return curves_of(run, [*earlier, run.score(step)])


class ScoredFit(PreparedExperiment):
    """Scores its first step, its last, and as many between as hardly slow it down."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.curve: list[Score] = []

    def start(self, limit: float = math.inf) -> tuple[Iterator[Step], list[str]]:
        steps, notes = super().start(limit)
        return self._scoring(steps), notes

    def _scoring(self, steps: Iterator[Step]) -> Iterator[Step]:
        self.curve, began, spent, due = [], time.monotonic(), 0.0, 0.0
        for step in steps:
            now = time.monotonic()
            affordable = spent <= FREE_SECONDS + SHARE * (now - began)
            if step.stop or (step.iteration >= due and affordable):
                self.curve.append(self._score(step))
                spent, due = spent + time.monotonic() - now, SPACING * step.iteration
            yield step

    def _score(self, step: Step) -> Score:
        scorer, split, metric = self.scorer, self.split, step.metric
        small = len(split.train.y) <= MAX_ROWS
        return Score(
            step.iteration,
            step.terms,
            step.gap,
            step.measure.risk,
            scorer.held_out_risk(step) if small else math.nan,
            scorer.error(metric, split.train) if small else math.nan,
            scorer.error(metric, split.validation),
            scorer.classifier_error(metric, split.validation),
            orientation=np.empty(0),
        )
