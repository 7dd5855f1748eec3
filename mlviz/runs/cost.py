"""A rough estimate of what an experiment costs, made before anything is split or fitted.

The rates were measured on one core of a server, with three classes: see `benchmarks/estimate.py`.
How much the classes overlap matters most. `trial.py` corrects them by the clock.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.datasets.scaling import CENTRING
from mlviz.runs.experiment import Experiment

TRAINING_SHARE = 0.6
QUERIES = 1000
NANOSECOND = 1e-9
# For each pair of rows, in a search for neighbours: for each feature, or in all if they are sparse.
SEARCH_FEATURE, SEARCH_SPARSE = 0.065, 25.0
READ_VALUE = 100.0  # the most that one pass over the training values takes, for each
STEP = 1e5  # however small the data
BATCH_STEP, BATCH_FEATURE = 1e6, 8e3  # for a step on one batch: by itself, and for each feature


class Cost(NamedTuple):
    rows: int
    features: int
    values: int  # nonzeros, after scaling
    steps: int  # that such a fit usually takes
    step_seconds: float
    score_seconds: float  # for the leave-one-out error, which every frame shows
    fit_seconds: float
    solving_seconds: float  # the part of the fit that its steps take
    row_seconds: float  # the part of a frame that compares the rows, and reads them once

    @property
    def frame_seconds(self) -> float:
        return self.step_seconds + self.score_seconds


def sampled_queries(experiment: Experiment) -> int | None:
    """On many embeddings, scoring every row would take far longer than learning does."""
    rows = min(len(experiment.dataset().y), experiment["max_rows"] or math.inf)
    return QUERIES if experiment.method_type.takes_embeddings and rows > 5 * QUERIES else None


def up_to(experiment: Experiment, step: int | None) -> Experiment:
    """For the cost of a run that is wanted only as far as that step."""
    if step is None or step >= experiment.limit or "max_iter" not in experiment.knobs:
        return experiment
    return experiment.with_settings({"max_iter": max(step, 1)})


def estimate(experiment: Experiment, *, refit: bool = False) -> Cost:
    """A `refit` learns from every row, and scores none."""
    dataset, scaling, learner = experiment.dataset(), experiment["scaling"], experiment.estimator()
    X, (given, p) = dataset.X, dataset.X.shape
    n, is_sparse = (
        min(given, experiment["max_rows"] or given),
        sparse.issparse(X) and scaling != "pca",
    )
    if scaling == "pca":
        p = min(p, experiment["pca_components"])
    values = n * p
    if scaling not in CENTRING:
        values = (X.nnz if is_sparse else int(np.count_nonzero(X))) * n // max(given, 1)

    share = 1.0 if refit else TRAINING_SHARE
    width = min(experiment["kernel_components"], share * n) if experiment.kernelized else p
    pairs = (share * n) ** 2
    effort, scan = learner.effort, 0.0
    score = pairs * (SEARCH_SPARSE if is_sparse else effort.search + SEARCH_FEATURE * p)
    shown = score * min((sampled_queries(experiment) or n) / (share * n or 1), 1)
    step = STEP + effort.value * share * (n * width if experiment.kernelized else values)
    if learner.full_matrix or experiment.kernelized:
        step += effort.square * width**2 + effort.cube * width**3
    read = min(effort.value, READ_VALUE) * share * values
    if learner.takes_embeddings:
        step, read = BATCH_STEP + BATCH_FEATURE * p, 0.0
    if dataset.marks is None or learner.needs_labels:
        scan = pairs * effort.pair * (1 + width / 100)

    # Rows without a label do not vote, and most methods do not learn from them.
    labelled = 1.0 if refit or dataset.groups else experiment["labeled_fraction"]
    learned = 1.0 if learner.uses_unlabeled else labelled
    # A fit searches about once for its constraints, and twice for the held-out errors.
    searches = 0.0 if dataset.scored_by_marks else learned**2 + (0 if refit else 2 * labelled)
    steps, exact = min(experiment.limit, effort.steps), scan * learned**2
    met = min(effort.partners / (share * n * learned or 1), 1)
    solving = steps * (step + effort.scan_share * met * exact)
    # Steps that meet only some rows leave the first and the last objective to be measured.
    fit = solving + searches * score + 2 * exact * (met < 1)
    # Every frame shows the exact objective, and so pays for a scan.
    times = (NANOSECOND * time for time in (step + scan, shown, fit, solving, read + scan + shown))
    return Cost(n, p, values, steps, *times)
