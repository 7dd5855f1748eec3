"""The many points that the Large n studies share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import minimize_scalar

from mlviz.arrays import Floats, Ints
from mlviz.constraints.sampling import random_tuples
from mlviz.datasets import DATASETS
from mlviz.datasets.base import Dataset
from mlviz.datasets.roles import split_rows
from mlviz.datasets.scaling import principal_axes
from mlviz.metrics import Metric
from mlviz.optim.pair_terms import AllPairs, hinges, signs_of
from mlviz.runs.experiment import PCA_COMPONENTS
from mlviz.studies.base import data_knob
from mlviz.studies.selection import Labelled, mistakes
from mlviz.training import Training

MAX_HELD_OUT = 2000
SYNTHETIC_ROWS = 3334  # of which 2,000 train

DATA = data_knob("mnist", "mnist-full", "digits", "two-blobs")
COMPONENTS = replace(PCA_COMPONENTS, only_if=("data", "mnist", "mnist-full", "digits"))


@dataclass(frozen=True, eq=False)
class Population:
    """Training points with features of mean variance 1, and some held-out points."""

    X: Floats
    y: Ints
    held: Labelled

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.y), 2)

    def training(self, *seed: int) -> Training:
        return Training(self.X, np.random.default_rng(seed), y=self.y)

    def risk(self, M: Floats) -> float:
        return AllPairs(self.held.X, self.held.y).means(M).loss

    def knn_error(self, metric: Metric) -> float:
        return mistakes(metric, Labelled(self.X, self.y), self.held) / len(self.held.y)

    @cached_property
    def euclidean_risk(self) -> float:
        """The held-out risk of the multiple of I that is best on training pairs."""
        pairs = random_tuples(len(self.y), 50_000, np.random.default_rng(0))
        squared = ((self.X[pairs[:, 0]] - self.X[pairs[:, 1]]) ** 2).sum(axis=1)
        signs, unit = signs_of(self.y, pairs), 1 / squared.mean()
        best = minimize_scalar(lambda c: hinges(c * unit * squared, signs).mean(), bounds=(0, 100))
        return self.risk(best.x * unit * np.eye(self.X.shape[1]))


def training_rows(data: str) -> tuple[Dataset, Ints, Ints]:
    """The dataset, its training rows and its held-out rows. A study's seed does not move them."""
    source = DATASETS[data]
    dataset = source(**{"n": SYNTHETIC_ROWS} if data == "two-blobs" else {}).load(0)
    train, validation, test = split_rows(dataset.y, 0, dataset.first_test_row)
    if dataset.first_test_row is not None:  # learn from all of the publisher's training rows
        train, validation = np.r_[train, validation], test
    return dataset, train, validation[:MAX_HELD_OUT]


@lru_cache(maxsize=4)
def population(data: str, n_components: int) -> Population:
    dataset, train, held = training_rows(data)
    # Single precision halves the memory that 60,000 images take, and is ample for pixels.
    X, others = (dataset.X[rows].astype(np.float32) for rows in (train, held))
    if X.shape[1] > n_components:
        X, others = map(principal_axes(X, n_components).transform, (X, others))
    X, others = X.astype(np.float64), others.astype(np.float64)
    unit = np.sqrt(X.var(axis=0).mean())
    return Population(X / unit, dataset.y[train], Labelled(others / unit, dataset.y[held]))
