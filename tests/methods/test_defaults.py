"""Default settings give sound results, and quick fits are not refused."""

import numpy as np
import pytest
from scipy import sparse

from mlviz.arrays import dense
from mlviz.datasets.base import Dataset
from mlviz.datasets.scaling import fit_scaler
from mlviz.errors import InputError
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.fit_report import finish
from mlviz.runs.limits import check_fit, check_playable
from mlviz.runs.prepared import PreparedExperiment
from tests.runs.test_own_data import on


def mean_errors(experiment, seeds):
    """On the validation and test rows: the learned metric's, and the plain one's."""
    errors = []
    for seed in range(seeds):
        prepared = PreparedExperiment(experiment.with_settings({"seed": seed}))
        metrics = finish(prepared)[0].metric, prepared.scorer.plain
        for part in (prepared.split.validation, prepared.split.test):
            errors.append([prepared.scorer.error(metric, part) for metric in metrics])
    return np.mean(errors, axis=0)


@pytest.mark.parametrize("n", [60, 200])
def test_isd_separates_crossed_stripes(n):
    learned, plain = mean_errors(Experiment("crossed-stripes", "isd").with_settings({"n": n}), 5)
    assert learned < 0.02 and plain > 0.08


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_dividing_by_the_maximum_drops_features_unseen_in_training(stored):
    scale = fit_scaler("maximum", stored([[2.0, 0, -4], [1, 0, 2]]), 0)
    assert dense(scale(stored([[4.0, 943, 1]]))).tolist() == [[2, 0, 0.25]]


def test_the_kernel_trick_beats_chance_on_word_counts():
    assert mean_errors(Experiment("dexter", "lmnn").with_settings({"kernel": True}), 3)[0] < 0.35


def noise(n, p):
    X = np.random.default_rng(0).normal(size=(n, p))
    return Dataset(X, np.arange(n) % 3, [f"f{a}" for a in range(p)], list("abc"))


@pytest.mark.parametrize(("method", "n", "p", "measured"), [
    ("itml", 600, 1900, 22), ("lmnn", 50_000, 20, 15),
])  # fmt: skip
def test_estimates_are_near_the_seconds_that_fits_took(method, n, p, measured):
    assert measured / 2 < estimate(on(noise(n, p), method)).fit_seconds < measured * 2


@pytest.mark.parametrize("method", ["itml", "lmnn", "mmc", "eps-svm", "oasis", "sllc", "isd"])
def test_quick_methods_are_allowed_on_wide_data_and_slow_ones_refused(method):
    data = noise(600, 1900)
    check_fit(on(data, method))
    with pytest.raises(InputError, match="would take"):
        check_fit(on(data, "plml"))


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_the_plain_baseline_takes_any_number_of_features(stored):
    data = noise(30, 2497)
    experiment = on(Dataset(stored(data.X), data.y, data.feature_names, list("abc")), "euclidean")
    check_fit(experiment)
    prepared = PreparedExperiment(experiment)
    last, train, test = (
        finish(prepared)[0],
        dense(prepared.split.train.X),
        dense(prepared.split.test.X),
    )
    squared = ((test[:, None] - train) ** 2).sum(axis=2)
    np.testing.assert_array_equal(last.metric.neighbors(test, train, 3), np.argsort(squared)[:, :3])
    assert last.objective == pytest.approx(1, abs=0.05)  # noise sets no class apart
    with pytest.raises(InputError, match="pictures"):
        check_playable(experiment)
