"""Each showcase makes its point, on validation and test rows of six seeds."""

from functools import cache

import numpy as np
import pytest

import mlviz
from mlviz.methods.about import Family
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.lmnn_baseline import ALONE, GLOBAL
from mlviz.runs.run import Run
from mlviz.step import final

SEEDS = range(6)


@cache
def mean_errors(entry, **changes):
    rows = []
    for seed in SEEDS:
        run = Run(Experiment.showcase(entry).with_settings({"seed": seed, **changes}))
        metric = final(run.start(run.experiment.limit)[0]).metric
        for part in (run.split.validation, run.split.test):
            errors = {"Euclidean": run.scorer.error(mlviz.metrics.Euclidean(), part)}
            rows.append(
                {"learned": run.scorer.error(metric, part), **errors, **run.baselines(part)}
            )
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry != "euclidean"])
def test_it_halves_the_error_of_its_natural_baselines(entry):
    errors, natural = mean_errors(entry), ["Euclidean"]
    if ENTRIES[entry].family in (Family.LOCAL, Family.NONLINEAR):
        natural.append(GLOBAL)
    if entry in ("mt-lmnn", "tml", "arc-t"):
        natural.append(ALONE)
    natural += ["dot product"] * ("dot product" in errors)
    assert all(errors["learned"] < errors[name] / 2 for name in natural), errors


def test_the_euclidean_showcase_shows_that_units_matter():
    errors = mean_errors("euclidean")
    assert errors["learned"] == errors["Euclidean"] > 3 * errors["standardised"]


@pytest.mark.parametrize(
    ("entry", "without"),
    [("tml", {"transfer": 0.0}), ("daml", {"alignment": 0.0}), ("laplacian", {"smoothing": 0.0})],
)
def test_the_gain_comes_from_the_term_that_the_method_adds(entry, without):
    assert mean_errors(entry)["learned"] < mean_errors(entry, **without)["learned"] / 2


def test_mt_lmnn_beats_the_same_objective_on_each_task_alone():
    errors = []
    for seed in SEEDS:
        experiment = Experiment.showcase("mt-lmnn").with_settings({"seed": seed})
        run = Run(experiment)
        for part in (run.split.validation, run.split.test):
            for knn in run.scorer.knn_queries(part):
                alone = experiment.estimator().fit(knn.voters.X, knn.voters.y).metric_
                errors.append((knn._replace(group=0).votes(alone, 3) != knn.queries.y).mean())
    assert mean_errors("mt-lmnn")["learned"] < np.mean(errors) / 2
