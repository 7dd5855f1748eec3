"""What every method promises as a scikit-learn estimator."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlviz
from mlviz import HDSL, ITML, LMNN, MMC, InputError, Step, Stop
from mlviz.arrays import dense
from mlviz.methods import METHODS
from mlviz.methods.base import MapLearner
from mlviz.metrics import Euclidean
from tests.methods.variants import VARIANTS, fingerprint, quick

each_map = pytest.mark.parametrize(
    "method", [m for m in METHODS.values() if issubclass(m, MapLearner)]
)


def refused_checks(estimator):
    if getattr(estimator, "solver", None) != "textbook":
        return {}
    names = (
        "dont_overwrite_parameters", "fit2d_1feature", "fit2d_predict1d",
        "methods_sample_order_invariance", "methods_subset_invariance",
    )  # fmt: skip
    return {f"check_{name}": "It sets a rank limit, which this solver refuses." for name in names}


@parametrize_with_checks(VARIANTS, expected_failed_checks=refused_checks, xfail_strict=True)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", [m for m in METHODS.values() if hasattr(m, "transform")])
def test_grid_search_over_a_pipeline(method, wine):
    pipeline = Pipeline(
        [("scale", StandardScaler()), ("metric", quick(method)), ("knn", KNeighborsClassifier(3))]
    )
    grid = (
        {"metric__max_iter": [1, 50]} if method.needs_supervision else {"knn__n_neighbors": [1, 3]}
    )
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(*wine)
    assert search.best_score_ > (0.9 if method.needs_supervision else 0.8)


def test_fit_is_the_last_of_the_steps(method, wine):
    def made():
        return quick(method, max_iter=2) if method.needs_supervision else method()

    steps = list((learner := made()).steps(*wine))
    assert all(isinstance(step, Step) for step in steps)
    assert [step.iteration for step in steps] == list(range(learner.max_iter + 1))
    assert not any(step.stop for step in steps[:-1])
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted = made().fit(*wine)
    X = wine[0][:20]
    np.testing.assert_array_equal(fitted.metric_.table(X, X), steps[-1].metric.table(X, X))
    assert (fitted.n_iter_, fitted.stop_reason_) == (learner.max_iter, steps[-1].stop)
    if method.needs_supervision and method is not mlviz.TML:  # without sources it is one solve
        assert fitted.stop_reason_ == Stop.LIMIT == "iteration limit"
        assert any(w.category is ConvergenceWarning and "limit" in str(w.message) for w in caught)


def test_yielded_metrics_never_change(method, wine):
    X, seen = wine[0][:20], []
    for step in quick(method).steps(*wine):
        seen.append((step, pickle.loads(pickle.dumps(step.metric))))
    for step, copy in seen[:9]:
        np.testing.assert_array_equal(step.metric.table(X, X), copy.table(X, X))
        if hasattr(copy, "M"):
            np.testing.assert_array_equal(dense(step.metric.M), dense(copy.M))


@pytest.mark.parametrize("learner", VARIANTS, ids=repr)
def test_neighbours_follow_the_table_of_scores(learner, wine):
    X, y = wine
    metric = learner.fit(X, y).metric_
    table, found = metric.table(X[::9] + 0.1, X), metric.neighbors(X[::9] + 0.1, X, 4)
    np.testing.assert_allclose(
        np.take_along_axis(table, found, 1), np.sort(table)[:, :4], atol=1e-9 * np.abs(table).max()
    )


@each_map
def test_components_transform_and_matrix_agree(method, wine):
    X, y = wine
    fitted = pickle.loads(pickle.dumps(quick(method).fit(X, y)))
    L, M = dense(fitted.components_), dense(fitted.get_mahalanobis_matrix())
    np.testing.assert_allclose(L.T @ L, M, atol=1e-10 * np.abs(M).max())
    np.testing.assert_allclose(fitted.transform(X), X @ L.T, atol=1e-10)

    queries, references = X[::9], X[1::2]
    differences = queries[:, None] - references
    scores = (
        -queries @ M @ references.T if method is HDSL else ((differences @ M) * differences).sum(2)
    )
    expected = np.argsort(scores, axis=1, kind="stable")[:, :4]
    np.testing.assert_array_equal(fitted.metric_.neighbors(queries, references, 4), expected)


def test_frames_sparse_rows_and_one_seed_give_one_result(method, wine):
    X, y = wine
    frame = pd.DataFrame(X, columns=[f"f{a}" for a in range(13)])
    fits = [quick(method).fit(data, y) for data in (X, X, frame, sparse.csr_matrix(X))]
    first, second, *others = (fingerprint(fit, X) for fit in fits)
    np.testing.assert_array_equal(first, second)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-8 * np.abs(first).max())
    assert list(fits[2].feature_names_in_) == list(frame.columns)


@pytest.mark.parametrize(
    "method", [m for m in METHODS.values() if m.needs_supervision and not m.needs_labels]
)
def test_pairs_or_triplets_replace_labels(method):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = np.column_stack([2 * y - 1 + 0.1 * rng.normal(size=40), rng.normal(size=(40, 2))])
    i = np.arange(36)
    for given in (
        {"triplets": np.column_stack([i, i + 2, i + 3])},
        {
            "similar": np.column_stack([i, i + 2]).tolist(),
            "dissimilar": np.column_stack([i, i + 3]),
        },
    ):
        metric = method(random_state=0).fit(X, **given).metric_
        if hasattr(metric, "M") and metric.M.ndim == 2:
            assert np.diag(dense(metric.M)).argmax() == 0
        else:
            found = metric.neighbors(X, X, 8, skip=np.arange(40))
            assert (y[found] == y[:, None]).mean() > (
                y[Euclidean().neighbors(X, X, 8, skip=np.arange(40))] == y[:, None]
            ).mean()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LMNN(mu=1.0), "mu must be a number from 0 to 0.95, not 1.0"),
        (LMNN(n_neighbors=2.5), "n_neighbors must be a whole number"),
        (LMNN(n_components=14), "only 13 features"),
        (ITML(gamma=float("nan")), "gamma must be"),
        (ITML(bounds=(0, 1)), "two positive numbers"),
        (ITML(prior_matrix=-np.eye(13)), "positive definite"),
        (HDSL(search="best"), "one of heuristic, mini-batch, exact"),
        (MMC(random_state=-1), "random_state"),
        (mlviz.NCA(n_components=14), "only 13 features"),
        (mlviz.Kernelized(mlviz.Siamese()), "linear methods"),
        (mlviz.Kernelized(LMNN(mu=2.0)), "mu must be"),
        (mlviz.SLLC(landmarks=[178]), "landmarks names row 178"),
        (mlviz.MMLMNN(clusters=[0, 1]), "one cluster for each"),
        (mlviz.TML(source_matrices=[-np.eye(13)]), "symmetric PSD"),
        (mlviz.Laplacian("logdet", push_weight=1e6), "push_weight must be"),
        (mlviz.HandSet(feature_2=13), "two different features"),
        (mlviz.HandSet(weights=[1, 2]), "one number for each of 13"),
    ],
)
def test_bad_settings_are_named(estimator, message, wine):
    with pytest.raises(InputError, match=message):
        estimator.fit(*wine)
