"""What a user of scikit-learn, pandas or metric-learn expects of the estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlviz
from mlviz import HDSL, ITML, LMNN, SLLC, EpsilonSVM, InputError, Kernelized, KNNClassifier
from mlviz.arrays import dense
from mlviz.metrics import Local, Similarity
from tests.methods.variants import VARIANTS, quick

each_variant = pytest.mark.parametrize("learner", VARIANTS, ids=repr)
NAMES = ["a", "b", "c", "d"]
OTHER_ORDER = ["c", "a", "d", "b"]


@pytest.fixture
def rows(wine):
    return np.ascontiguousarray(wine[0][::3, [0, 6, 9, 12]]), wine[1][::3]


@each_variant
def test_a_metric_matches_columns_by_name(learner, rows):
    X, y = rows
    frame = pd.DataFrame(X, columns=NAMES)
    mixed, fitted = frame[OTHER_ORDER], clone(learner).fit(frame, y).metric_
    for metric in (fitted, fitted.within(0), pickle.loads(pickle.dumps(fitted))):
        for queries, references in ((mixed, frame), (frame, mixed), (mixed, X), (mixed, mixed)):
            np.testing.assert_allclose(
                metric.table(queries, references), metric.table(X, X), atol=1e-9
            )
            np.testing.assert_array_equal(
                metric.neighbors(queries + 0.1, references, 3), metric.neighbors(X + 0.1, X, 3)
            )
        for member in (metric.embed, metric.embed_references, metric.between):
            np.testing.assert_allclose(dense(member(mixed)), dense(member(X)), atol=1e-9)
    np.testing.assert_array_equal(
        fitted.neighbors(mixed.iloc[5], frame, 3), fitted.neighbors(X[5], X, 3)
    )
    if isinstance(fitted, Local):
        np.testing.assert_array_equal(
            fitted.at(mixed.iloc[5]).embed(mixed), fitted.at(X[5]).embed(X)
        )
    with pytest.raises(InputError, match=r"Missing: 'a'\. Not seen in fit: 'z'"):
        fitted.neighbors(frame.rename(columns={"a": "z"}), frame, 1)


def test_frames_must_agree_if_the_metric_has_no_names(rows):
    frame, metric = pd.DataFrame(rows[0], columns=NAMES), LMNN().fit(*rows).metric_
    assert metric.neighbors(frame, frame, 1).ravel().tolist() == list(range(len(frame)))
    with pytest.raises(InputError, match="same order"):
        metric.neighbors(frame[OTHER_ORDER], frame, 1)


def test_each_domain_keeps_its_own_column_names(rows):
    X, y = rows
    source, target = pd.DataFrame(X, columns=NAMES), pd.DataFrame(X[:, :2], columns=["u", "v"])
    knn = KNNClassifier(mlviz.ARCt()).fit(source, y, target=(target, y))
    metric = knn.estimator_.metric_
    expected = (X[:, :2] - X[:, :2].mean(axis=0)) @ metric.M.T @ (X - X.mean(axis=0)).T
    np.testing.assert_allclose(-metric.table(target[["v", "u"]], source[OTHER_ORDER]), expected)
    assert knn.score(target[["v", "u"]], y) == knn.score(X[:, :2], y) > 0.8


CLASSIFIERS = [EpsilonSVM(), SLLC(random_state=0)]
CLASSIFIERS += [Kernelized(inner) for inner in CLASSIFIERS]


@pytest.mark.parametrize("learner", CLASSIFIERS, ids=repr)
def test_classifiers_get_stratified_folds(learner):
    X, y = load_iris(return_X_y=True)  # sorted by class, so plain folds would score 0
    pipeline = make_pipeline(StandardScaler(), learner)
    scores = cross_val_score(pipeline, X, y, cv=3, scoring="accuracy")
    np.testing.assert_array_equal(scores, cross_val_score(pipeline, X, y, cv=StratifiedKFold(3)))
    assert scores.mean() > 2 / 3  # what telling only setosa apart would give
    assert cross_val_score(pipeline, X[50:], y[50:], cv=3, scoring="roc_auc").min() > 0.8


@each_variant
def test_exactly_those_that_predict_are_classifiers(learner):
    assert is_classifier(learner) == hasattr(learner, "predict") == hasattr(learner, "score")


@parametrize_with_checks([
    *(Kernelized(quick(method)) for method in (EpsilonSVM, SLLC)),
    *map(KNNClassifier, (ITML(), HDSL(max_iter=40), mlviz.ISD(max_iter=40))),
])  # fmt: skip
def test_scikit_learn_checks_of_wrappers(estimator, check):
    check(estimator)


@each_variant
def test_metric_learn_style_tuples_are_refused(learner, rows):
    pairs, marks = np.array([[0, 1], [30, 31], [0, 30], [1, 55], [54, 55]]), [1, 1, -1, -1, 1]
    triplets = rows[0][[[0, 1, 30], [30, 31, 55], [54, 55, 2]]]
    for model in (clone(learner), KNNClassifier(learner)):
        for given in (pairs, pairs.tolist(), pd.DataFrame(pairs), rows[0][pairs]):
            with pytest.raises(InputError, match=r"similar=.*dissimilar="):
                model.fit(given, marks)
    with pytest.raises(InputError, match="triplets="):
        clone(learner).fit(triplets)


def test_two_whole_features_with_signs_as_labels_are_data():
    rng, y = np.random.default_rng(0), np.resize([1, -1], 60)
    age_and_income = rng.integers([20, 1000], [70, 9000], (60, 2))
    ratings, places = rng.integers(1, 4, (60, 2)), rng.integers(0, 500, (60, 2))
    for X in (age_and_income, ratings, places - 250, places.astype(float)):
        assert ITML(random_state=0).fit(X, y).get_mahalanobis_matrix().shape == (2, 2)


@each_variant
def test_the_knn_classifier_votes_by_the_metric(learner, rows):
    X, y = rows
    labels, queries = np.array(["x", "y", "z"])[y], X[::2] + 0.3
    knn = KNNClassifier(learner).fit(X, labels)
    near = labels[np.argsort(knn.estimator_.metric_.table(queries, X), kind="stable")[:, :3]]
    expected = [max(row, key=row.count) for row in near.tolist()]  # a tie goes to the first
    assert knn.predict(queries).tolist() == expected
    shares = knn.predict_proba(queries)
    np.testing.assert_allclose(shares, (near[:, :, None] == knn.classes_).mean(axis=1))
    assert knn.classes_[shares.argmax(axis=1)].tolist() == expected


def test_a_similarity_is_scored_in_a_pipeline_by_its_largest_values(wine):
    X, y = wine
    pipeline = make_pipeline(StandardScaler(), KNNClassifier(quick(HDSL), 1)).fit(X[::2], y[::2])
    train, test = pipeline[0].transform(X[::2]), pipeline[0].transform(X[1::2])
    similarities = test @ dense(pipeline[1].estimator_.get_mahalanobis_matrix()) @ train.T
    np.testing.assert_array_equal(pipeline.predict(X[1::2]), y[::2][similarities.argmax(axis=1)])


def test_rows_without_a_label_do_not_vote(rows):
    X, y = rows
    known = np.arange(len(y)) % 2 == 0
    knn = KNNClassifier(mlviz.Euclidean(), 1).fit(X, np.where(known, y, 9), labeled=known)
    assert knn.classes_.tolist() == [0, 1, 2]
    np.testing.assert_array_equal(knn.predict(X), y[known][cdist(X, X[known]).argmin(axis=1)])


@pytest.mark.parametrize(
    ("knn", "message"),
    [
        (KNNClassifier(StandardScaler()), "one of mlviz's estimators"),
        (KNNClassifier(ITML(), 0), "n_neighbors must be"),
        (KNNClassifier(ITML(), 61), "only 60 rows"),
    ],
)
def test_the_knn_classifier_names_bad_settings(knn, message, rows):
    with pytest.raises(InputError, match=message):
        knn.fit(*rows)


@each_variant
def test_pair_distances_are_those_that_rank_the_neighbours(learner, rows):
    X, y = rows
    model, pairs = clone(learner).fit(X, y), np.stack([X[:20] + 0.1, X[40:]], axis=1)
    if isinstance(model.metric_, Similarity):
        for call in (model.get_metric, lambda: model.pair_distance(pairs)):
            with pytest.raises(InputError, match="similarity, not a distance"):
                call()
        return
    distances = model.pair_distance(pairs)
    table = model.metric_.table(pairs[:, 0], pairs[:, 1])
    np.testing.assert_allclose(distances**2, np.diag(table), atol=1e-9 * table.max())
    assert not model.pair_distance(np.stack([X, X], axis=1)).any()
    if isinstance(model.metric_, Local):
        with pytest.raises(InputError, match="not symmetric"):
            model.get_metric()
    else:
        np.testing.assert_allclose([model.get_metric()(*pair) for pair in pairs], distances)


def test_get_metric_is_the_mahalanobis_distance_and_outlives_a_new_fit(rows):
    X, y = rows
    frame = pd.DataFrame(X, columns=NAMES)
    model = LMNN().fit(frame, y)
    distance, M = pickle.loads(pickle.dumps(model.get_metric())), model.get_mahalanobis_matrix()
    expected = cdist(X[:9] + 0.1, X, "mahalanobis", VI=M)
    original = model.get_metric()
    model.fit(frame[OTHER_ORDER], y[::-1])
    found = KNeighborsClassifier(3, metric=distance).fit(X, y).kneighbors(X[:9] + 0.1)[0]
    np.testing.assert_allclose(found, np.sort(expected)[:, :3])
    assert original(X[0] + 0.1, frame[OTHER_ORDER].iloc[1], squared=True) == pytest.approx(
        expected[0, 1] ** 2
    )


def test_pair_distance_refuses_what_is_no_pair_of_points(rows):
    with pytest.raises(NotFittedError):
        LMNN().pair_distance(np.zeros((1, 2, 4)))
    model = LMNN().fit(*rows)
    for bad in ([[0, 1], [2, 3]], np.zeros((2, 3, 4)), np.full((1, 2, 4), np.nan), [[[1], []]]):
        with pytest.raises(InputError, match=r"\(pairs, 2, 4\)"):
            model.pair_distance(bad)
    with pytest.raises(InputError, match="negative eigenvalue"):
        mlviz.HandSet(weights=[-1, 1, 1, 1]).fit(rows[0]).pair_distance(
            [np.eye(2, 4) * [2, 0, 0, 0]]
        )


def test_the_euclidean_distance_needs_no_square_array():
    X = sparse.random_array((40, 10**6), density=2e-5, rng=np.random.default_rng(0), format="csr")
    model = mlviz.Euclidean(random_state=0).fit(X, np.arange(40) % 2)  # a dense M: 8 TB
    assert model.get_mahalanobis_matrix().nnz == model.components_.nnz == 10**6
    used = dense(X[:, np.unique(X.indices)])
    np.testing.assert_array_equal(
        model.metric_.neighbors(X, X, 3), np.argsort(cdist(used, used))[:, :3]
    )
