"""The metric learned from all rows, as one file for a vector index."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlviz.arrays import dense, evenly
from mlviz.datasets.split import Split
from mlviz.errors import InputError
from mlviz.export.affine import VectorMap, vector_map, why_not_affine
from mlviz.export.relearn import Work, on_rows, relearn
from mlviz.metrics import Metric
from mlviz.runs.experiment import Experiment
from mlviz.step import Step
from mlviz.words import counted

CHECKED_ROWS = 200
MAX_ROUNDING = 1e-3  # relative to how much the mapped rows differ
UNSCORED = "No row was held out, so it has no score of its own."


class Refit(NamedTuple):
    map: VectorMap
    features: Sequence[str]
    n_rows: int
    steps: int
    notes: list[str]

    def summary(self) -> str:
        outputs, p = self.map.W.shape
        return (
            f"W is {outputs:,} × {p:,}, learned from all {self.n_rows:,} rows in "
            f"{counted(self.steps, 'step')}. {UNSCORED}"
        )

    def npz(self) -> bytes:
        """Numbers and text only, so that NumPy opens it without pickle."""
        file, features = io.BytesIO(), np.array(list(self.features), dtype=str)
        np.savez(file, **self.map._asdict(), rule=self.map.rule(), features=features)
        return file.getvalue()


def on_all_rows(experiment: Experiment) -> Experiment:
    return on_rows(experiment, experiment.dataset(), np.empty(0, dtype=np.int64))


def refit(experiment: Experiment, limit: int) -> Work[Refit]:
    """Raises InputError if the result is not one affine map."""
    X, scaling = experiment.dataset().X, experiment["scaling"]

    def check(step: Step) -> None:
        if reason := why_not_affine(step.metric, scaling, X.shape[1]):
            raise InputError(reason)

    everything = on_all_rows(experiment)
    prepared, last, notes = yield from relearn(everything, limit, "Refitting", check)
    check(last)
    split = prepared.split
    folded = vector_map(split, last.metric, scaling)
    if split.dataset.X is not X and np.isnan(X.sum()):
        notes.append("Gaps were filled with each feature's median. W and b take no gaps.")
    if not _rounding(folded, split, last.metric) <= MAX_ROUNDING:
        notes.append(
            "In float32, W and b do not give the learned coordinates to three digits, so "
            "neighbours may differ. Shift features with very large values towards 0 first."
        )
    return Refit(folded, split.dataset.feature_names, X.shape[0], last.iteration, notes)


def _rounding(folded: VectorMap, split: Split, metric: Metric) -> float:
    X = split.dataset.X[evenly(len(split.dataset.y), CHECKED_ROWS)]
    exact = dense(metric.embed(split.scale(X)))
    spread = np.linalg.norm(exact - exact.mean(axis=0))
    return float(np.linalg.norm(folded(X) - exact) / (spread or 1))
