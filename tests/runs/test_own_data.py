"""Rows as people bring them: with gaps, without labels, with marks, or too many."""

import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score

from mlviz.arrays import UNLABELED, dense
from mlviz.datasets.base import Dataset, Marks
from mlviz.errors import InputError
from mlviz.player.scene import Scene
from mlviz.player.wire import encode
from mlviz.reading.upload import Upload
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.fit_report import finish, report
from mlviz.runs.limits import alternatives, check_affordable, check_playable, is_playable
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.run import Run
from mlviz.runs.view import View


def table(n=150, p=4, seed=0):
    """Only the first feature, which is the narrowest, tells the classes apart."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    X = rng.normal(size=(n, p)) * np.r_[0.1, np.full(p - 1, 5)]
    X[:, 0] += y
    return Dataset(X, y, [f"f{a}" for a in range(p)], ["a", "b", "c"])


def marked(seed=0, kinds=("similar", "dissimilar", "triplets")):
    data, rng = table(seed=seed), np.random.default_rng(seed)
    i, j, k = rng.integers(50, size=(3, 200)) * 3 + np.array([[0], [0], [1]])
    shift = rng.integers(3, size=200)
    rows = ((np.column_stack([i, j, k]) + shift[:, None]) % 150)[i != j]
    tables = {"similar": rows[:60, :2], "dissimilar": rows[60:120, ::2], "triplets": rows[120:]}
    marks = Marks(**{kind: tables[kind] for kind in kinds})
    return replace(data, y=0 * data.y, class_names=["no label"], marks=marks)


def on(data, method="lmnn", **settings):
    return Experiment.on(Upload(data), method).with_settings(settings)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_gaps_are_filled_from_the_training_rows_alone(store):
    data = table()
    X = np.where(np.random.default_rng(1).random(data.X.shape) < 0.2, np.nan, data.X)
    split = on(replace(data, X=store(X)), scaling="none").split()
    imputer = SimpleImputer(strategy="median").fit(X[split.train.rows])
    for part in (split.train, split.validation, split.test):
        assert dense(part.X) == pytest.approx(imputer.transform(X[part.rows]))
    assert dense(split.scale(np.full((1, 4), np.nan)))[0] == pytest.approx(imputer.statistics_)


def test_rows_without_a_label_train_but_never_vote_or_count():
    data = table()
    y = np.where(np.arange(150) < 45, UNLABELED, data.y)
    split = on(replace(data, y=y)).split()
    assert sorted(split.unlabeled.rows) == list(range(45))
    assert min(part.y.min() for part in (split.train, split.validation, split.test)) == 0


def test_a_sample_keeps_the_classes_and_the_roles():
    data = table(3000)
    data = replace(data, y=np.where(np.arange(3000) < 6, 3, data.y), class_names="abcd")
    whole, sample = on(data).split(), on(data, max_rows=300).split()
    assert np.bincount(sample.train.y).tolist() == [60, 60, 60, 2]
    for name in ("train", "validation", "test"):
        assert set(getattr(sample, name).rows) < set(getattr(whole, name).rows)
    assert "of the 3,000 rows" in sample.notes[0]


@pytest.mark.parametrize("seed", range(3))
def test_marks_teach_without_labels_and_held_out_rows_change_nothing(seed):
    data = marked(seed)
    prepared = PreparedExperiment(on(data, "itml", seed=seed))
    last, notes = finish(prepared)
    figures = report(prepared, last, notes)
    assert figures["validation_error"] < 0.1 < figures["baseline_validation_error"]
    assert figures["classes"] == [] and "are learned from" in notes[0]

    X = data.X.copy()
    X[np.r_[prepared.split.validation.rows, prepared.split.test.rows]] += 100
    other = finish(PreparedExperiment(on(replace(data, X=X), "itml", seed=seed)))[0]
    assert np.array_equal(other.metric.M, last.metric.M)
    assert sum(marks.total for marks in prepared.split.marks) == data.marks.total


def test_the_comparison_error_against_plain_numpy():
    prepared = PreparedExperiment(on(data := marked(), "mmc", scaling="none", max_iter=2))
    metric, (similar, dissimilar, triplets) = finish(prepared)[0].metric, prepared.split.marks[1]

    def squared(pairs):
        V = data.X[pairs[:, 0]] - data.X[pairs[:, 1]]
        return np.einsum("ta,ab,tb->t", V, metric.M, V)

    is_far = np.r_[np.zeros(len(similar)), np.ones(len(dissimilar))]
    wrong = len(is_far) * (1 - roc_auc_score(is_far, squared(np.vstack([similar, dissimilar]))))
    wrong += (squared(triplets[:, :2]) > squared(triplets[:, ::2])).sum()
    error = prepared.scorer.error(metric, prepared.split.validation)
    assert 0 < error == pytest.approx(wrong / (len(is_far) + len(triplets)))


def test_every_method_takes_marks_or_says_that_it_needs_labels(method):
    experiment = on(marked(), method.about.id)
    if method.needs_labels:
        with pytest.raises(InputError, match="needs class labels"):
            Run(experiment)
        assert "Switch to ITML" in alternatives(experiment)
        return
    run = Run(experiment)
    scene = Scene(run, View(point=int(run.split.validation.rows[0]), test=1))
    assert encode([scene.stage(), scene.frame_at(1, math.inf), scene.figures()])
    assert "Test error at step 1" in scene.test_result(math.inf)


def test_too_many_rows_get_an_estimate_and_ways_out():
    experiment = on(table(100_000, 5), "nca")
    with pytest.raises(InputError, match=r"100,000 rows, each frame of NCA .* roughly \d+ seconds"):
        check_playable(experiment)
    offers = alternatives(experiment)
    assert "Use a sample of 20,000 rows" in offers and all(map(is_playable, offers.values()))
    with pytest.raises(InputError, match=r"roughly .*\. Try: --set max_rows=\d+; method .*--force"):
        check_affordable(on(table(400_000, 5), "mcml"))
    half = experiment.with_settings({"max_rows": 50_000})
    assert estimate(half).step_seconds == pytest.approx(estimate(experiment).step_seconds / 4, 0.01)


def test_a_million_features_are_sent_to_a_method_that_can_take_them():
    rng = np.random.default_rng(0)
    X = sparse.random_array((20_000, 1_000_000), density=5e-5, rng=rng, format="csr")
    offers = alternatives(on(Dataset(X, np.arange(20_000) % 2, range(10**6), "ab")))
    assert any(label.startswith("Switch to HDSL, on a sample") for label in offers)
    assert any(label.startswith("Reduce with PCA") for label in offers)


def test_a_long_label_is_not_copied_for_every_row():
    data = replace(table(3000), class_names=["a" * 100_000, "b", "c"])
    prepared = PreparedExperiment(on(data, "euclidean"))
    tracemalloc.start()
    prepared.start()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
