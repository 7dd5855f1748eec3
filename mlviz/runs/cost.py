"""A rough estimate of what an experiment costs, made before anything is split or fitted.

The rates were measured on one core of a server, with three classes. They hold to within about a
factor of five; how much the classes overlap matters most.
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
# For each pair of rows, in a search for neighbours: by itself, for each feature, and if sparse.
SEARCH, SEARCH_FEATURE, SEARCH_SPARSE = 1.5, 0.065, 25.0
STEP_VALUE = 100.0  # for each training value, in a step
BATCH_STEP, BATCH_FEATURE = 1e6, 8e3  # for a step on one batch: by itself, and for each feature


class Cost(NamedTuple):
    rows: int
    features: int
    values: int  # nonzeros, after scaling
    step_seconds: float
    score_seconds: float  # for the leave-one-out error, which every frame shows
    fit_seconds: float

    @property
    def frame_seconds(self) -> float:
        return self.step_seconds + self.score_seconds


def sampled_queries(experiment: Experiment) -> int | None:
    """On many embeddings, scoring every row would take far longer than learning does."""
    rows = min(len(experiment.dataset().y), experiment["max_rows"] or math.inf)
    return QUERIES if experiment.method_type.takes_embeddings and rows > 5 * QUERIES else None


def estimate(experiment: Experiment) -> Cost:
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

    width = experiment["kernel_components"] if experiment.kernelized else p
    pairs = (TRAINING_SHARE * n) ** 2
    score = pairs * (SEARCH_SPARSE if is_sparse else SEARCH + SEARCH_FEATURE * p)
    shown = score * min((sampled_queries(experiment) or n) / (TRAINING_SHARE * n or 1), 1)
    effort, scan = learner.effort, 0.0
    step = STEP_VALUE * TRAINING_SHARE * values + effort.cube * p**3 * learner.full_matrix
    if learner.takes_embeddings:
        step = BATCH_STEP + BATCH_FEATURE * p
    if dataset.marks is None or learner.needs_labels:
        scan = pairs * effort.pair * (1 + width / 100)
    # A fit searches about three times: for its constraints, and for the held-out errors.
    fit = min(experiment.limit, effort.steps) * (step + effort.scan_share * scan) + 3 * score
    # Every frame shows the exact objective, and so pays for a scan.
    return Cost(n, p, values, *(NANOSECOND * time for time in (step + scan, shown, fit)))
