"""Baselines that do use the labels: shrinkage LDA and logistic regression, from scikit-learn."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Rows, dense
from mlviz.datasets.split import Part, Split
from mlviz.errors import InputError
from mlviz.knobs import Value
from mlviz.methods.driver import MAX_DENSE_FEATURES
from mlviz.metrics import Metric, Warped
from mlviz.metrics.reduction import unit_rows
from mlviz.runs.choosing import Model
from mlviz.runs.experiment import Experiment
from mlviz.runs.goals import CLASSIFICATION, ERROR, Judge, goal_of
from mlviz.runs.scores import Scorer

LDA, LOGISTIC = "Shrinkage LDA", "Logistic regression"
# Of C, the usual one first. Rows of length 1 have small values, and so need a weaker penalty.
C_VALUES, UNIT_C_VALUES = (1.0, 0.1, 10.0), (10.0, 100.0)
MAX_WEIGHTS = 2_000_000  # classes × features; L-BFGS keeps some twenty copies of them


def classical_baselines(experiment: Experiment) -> dict[str, str]:
    """Those that answer the experiment's question, each with what prevents it, if anything."""
    dataset = experiment.posed_dataset()
    if dataset.scored_by_marks:
        return {}
    X, found = dataset.X, {}
    too_wide = sparse.issparse(X) or X.shape[1] > MAX_DENSE_FEATURES
    found[LDA] = f"Not tried: it needs dense data of at most {MAX_DENSE_FEATURES:,} features."
    found[LDA] *= too_wide
    if goal_of(experiment) is CLASSIFICATION and not dataset.unseen_classes:
        too_many = len(dataset.class_names) * X.shape[1] > MAX_WEIGHTS
        found[LOGISTIC] = "Not tried: there are too many classes and features." * too_many
    return found


def usual_scaling(experiment: Experiment) -> str:
    """These baselines take the data's own, so that a poor choice of scaling cannot weaken them."""
    scaling = str(experiment.knobs["scaling"].default)
    is_raw = scaling == "none" and not sparse.issparse(experiment.dataset().X)
    return "standardise" if is_raw else scaling


@dataclass(frozen=True, eq=False)
class Projection:
    axes: Floats
    unit: bool

    @property
    def n_features(self) -> int:
        return len(self.axes)

    @property
    def nbytes(self) -> int:
        return self.axes.nbytes

    def __call__(self, X: Rows) -> Floats:
        Z = dense(X @ self.axes)
        return unit_rows(Z) if self.unit else Z


def lda_by_cosine(scaling: str, n_classes: int) -> bool:
    """Whether LDA's outputs are compared by the cosine, as its inputs are. One has only a sign."""
    return scaling == "unit" and n_classes > 2


def classical_tries(name: str, judge: Judge) -> Iterator[tuple[tuple[str, Value], Model]]:
    """Each setting of that baseline, the usual one first, with the model that it gives."""
    scorer = judge.scorer
    if name == LDA:
        # Shrinkage can hide classes that show in the difference of two correlated features.
        for shrinkage in ("auto",) if scorer.scaling == "unit" else ("auto", 0.0):
            metric = lda(scorer.split, scorer.scaling, shrinkage)
            yield ("shrinkage", shrinkage), partial(judge.values, metric)
    else:
        for C, model in logistic(scorer):
            yield ("C", C), model


def lda(split: Split, scaling: str, shrinkage: Value) -> Metric:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # not on the static site

    model = LinearDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage)
    if not shrinkage:
        model = LinearDiscriminantAnalysis()  # its solver copes with a singular covariance
    try:
        with warnings.catch_warnings(action="ignore"):  # of classes with one row
            model.fit(dense(split.train.X), split.train.y)
    except ValueError:  # which includes NumPy's LinAlgError
        raise InputError("LDA needs two classes, with more rows that vary within them.") from None
    n_classes = len(model.classes_)
    axes = model.scalings_[:, : n_classes - 1].copy()
    return Warped(Projection(axes, lda_by_cosine(scaling, n_classes)))


def logistic(scorer: Scorer) -> Iterator[tuple[float, Model]]:
    """For each C, a classifier of the rows that would vote in kNN."""
    from sklearn.linear_model import LogisticRegression

    split = scorer.split
    scored = np.unique(np.r_[split.validation.groups, split.test.groups]).tolist()
    voters = {group: scorer.voters(split.validation, group) for group in scored}
    if any(len(np.unique(part.y)) < 2 for part in voters.values()):
        each = " in each task" * (split.dataset.groups is not None)
        raise InputError(f"Logistic regression needs two classes{each}.")
    for C in UNIT_C_VALUES if scorer.scaling in ("unit", "sqrt") else C_VALUES:
        with warnings.catch_warnings(action="ignore"):  # nearly converged is good enough here
            models = {g: LogisticRegression(C=C).fit(part.X, part.y) for g, part in voters.items()}
        yield C, partial(_mistakes, models)


def _mistakes(models: dict[int, Any], part: Part, most: int | None) -> dict[str, Floats]:
    part = part.only(slice(most))
    wrong = np.empty(len(part.y))
    for group in np.unique(part.groups).tolist():
        own = part.groups == group
        wrong[own] = models[group].predict(part.X[own]) != part.y[own]
    return {ERROR: wrong}
