"""Inputs that break other libraries, for every method."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_classification

import mlviz
from mlviz import HDSL, ITML, LMNN, MMC, NCA, OASIS, DataNote, InputError, Stop
from mlviz.arrays import dense
from mlviz.metrics import Similarity
from tests.methods.variants import PINNED, VARIANTS, fingerprint, quick

each_variant = pytest.mark.parametrize("learner", VARIANTS, ids=repr)
# What these learn does not depend on the unit of the data. All others have to say that it does.
UNIT_BOUND = HDSL | OASIS | mlviz.EpsilonSVM | mlviz.ISD | mlviz.MTLMNN | mlviz.TML | mlviz.ARCt
FROM_LABELS_ONLY = NCA | mlviz.MCML | mlviz.EpsilonSVM | mlviz.SLLC | mlviz.TML | mlviz.ARCt


def fit(learner, *data, **given):
    """The fitted metric, as its scores among the first rows."""
    learner.fit(*data, **given)
    scores = fingerprint(learner, data[0])
    assert np.isfinite(scores).all() and np.isfinite(learner.objective_)
    assert learner.stop_reason_ != Stop.DIVERGED
    return scores


def noted(learner, words):
    return any(words in note for note in learner.notes_)


@each_variant
def test_text_and_signed_labels_are_ordinary_classes(learner, wine):
    X, y = wine[0], (wine[1] > 0).astype(int)
    expected = fit(learner, X, y)
    for names in ([-1, 1], ["no", "yes"]):
        np.testing.assert_array_equal(fit(learner, X, np.array(names)[y]), expected)


@each_variant
def test_a_class_of_one_is_named(learner, wine):
    labels = wine[1].astype(str).astype(object)
    labels[0] = "lonely"
    with pytest.warns(DataNote, match="only be pushed away.*'lonely'"):
        fit(learner, wine[0], labels)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.eye(5), [1] * 5, "one class, and at least two"),
        (np.empty((0, 2)), [], "at least 3 rows"),
        (np.eye(2)[:1], [0], "at least 3 rows"),
        (np.eye(2), [0, 1], "at least 3 rows"),
        (np.full((6, 2), 0.1), [0, 1] * 3, "All rows are identical"),
        (np.eye(4), [0.1, 0.2, 0.3, 0.4], "label of its own"),
        (np.eye(4), pd.Series(["a", "a", None, "b"], dtype="string"), "gaps"),
        (np.eye(4) * 1e200, [0, 0, 1, 1], "too large"),
    ],
)
def test_hopeless_data_get_a_plain_message(method, X, y, message):
    with pytest.raises(InputError, match=message):
        method().fit(X, y)


@each_variant
@pytest.mark.parametrize("gap", [1e2, 1e7])
def test_classes_with_no_impostor(learner, gap):
    y = np.arange(30) % 2
    X = np.random.default_rng(0).normal(size=(30, 3)) + gap * (y[:, None] - 0.5)
    fit(learner, X, y)
    assert (y[learner.metric_.neighbors(X, X, 3)] == y[:, None]).all()


@each_variant
def test_duplicate_rows(learner):
    X, y = load_iris(return_X_y=True)
    X = X[:, :1] if learner.full_matrix and not learner.plane else X[:, :2].round()
    fit(learner, X, y)
    # The others build no pair that duplicates could spoil, or keep all for an unbiased risk.
    dropping = (
        LMNN | MMC | ITML | HDSL | OASIS | mlviz.Diag | mlviz.SCML | mlviz.Riemannian | mlviz.GBLMNN
        | mlviz.Siamese | mlviz.MMLMNN | mlviz.PLML | mlviz.MTLMNN | mlviz.Laplacian | mlviz.DAML
    )  # fmt: skip
    inner = getattr(learner, "estimator", learner)
    if getattr(learner, "triplet_rule", "") == "neighbors":
        return  # here none of its few triplets has two equal rows
    if learner.about.id in PINNED:
        assert noted(learner, "pairs of identical rows") == isinstance(inner, dropping)


@each_variant
def test_constant_and_copied_columns_are_named(learner, wine):
    frame = pd.DataFrame(wine[0][:, :3], columns=["a", "b", "c"]).assign(flat=0.1)
    fit(learner, frame.assign(twin=frame["b"]), wine[1])
    assert noted(learner, "'flat'") and noted(learner, "twin = b")


@each_variant
def test_a_column_that_is_the_label(learner, wine):
    X = np.column_stack([wine[0][:, :3], wine[1] - 1])
    fit(learner, X, wine[1])
    assert noted(learner, "ridge") or not isinstance(learner, MMC)


@pytest.mark.parametrize("kind", ["similar", "dissimilar"])
def test_pairs_of_one_kind(method, kind, wine):
    pairs, learner = {kind: [[0, 1], [2, 100]]}, quick(method)
    if method is ITML:
        fit(learner, wine[0], **pairs)
        assert noted(learner, f"only {kind} pairs")
    elif not method.needs_supervision or (method, kind) == (mlviz.Contrastive, "similar"):
        fit(learner, wine[0], **pairs)
    else:
        message = "class labels" if learner.needs_labels else "both similar and dis"
        with pytest.raises(InputError, match=message):
            learner.fit(wine[0], **pairs)


def test_only_some_methods_insist_on_labels(method):
    if method.about.id in PINNED:
        assert method.needs_labels == issubclass(method, FROM_LABELS_ONLY)


def test_a_pair_marked_both_ways(method, wine):
    pairs = {"similar": [[0, 1], [2, 3]], "dissimilar": [[1, 0], [0, 90], [2, 99]]}
    if (learner := quick(method)).needs_labels:
        with pytest.raises(InputError, match="needs class labels"):
            learner.fit(wine[0], **pairs)
        return
    fit(learner, wine[0], **pairs)
    assert noted(learner, "both similar and dissimilar, such as rows 0 and 1")


@pytest.mark.parametrize("triplets", [[[0, 1, 178]], [[0, 1, -1]], [[0, 1]], [[0.5, 1, 2]], "abc"])
def test_bad_indices(method, triplets, wine):
    with pytest.raises(InputError, match="triplets"):
        method().fit(wine[0], triplets=triplets)


@each_variant
@pytest.mark.parametrize("unit", [2.0**-30, 2.0**30])
def test_the_unit_changes_no_neighbour_or_a_note_says_so(learner, unit, wine):
    X, y = wine
    fit(learner, X, y)
    assert not noted(learner, "depends on the unit")
    expected = learner.metric_.neighbors(X, X, 4)
    fit(learner, unit * X, y)
    if isinstance(learner, UNIT_BOUND) and getattr(learner, "reduction", "none") == "none":
        assert noted(learner, "depends on the unit")
    elif learner.about.id in PINNED or not noted(learner, "depends on the unit"):
        np.testing.assert_array_equal(learner.metric_.neighbors(unit * X, unit * X, 4), expected)


@pytest.mark.parametrize(
    "learner",
    [
        mlviz.Hinge(strength=0.05),
        mlviz.Diag(strength=0.005),
        mlviz.TraceFW(radius=0.5),
        mlviz.SchultzJoachims(cost=0.1),
        mlviz.SCML(strength=0.01),
        mlviz.SLLC(strength=0.01),
        mlviz.Riemannian(strength=0.001),
        mlviz.MLR(cost=10.0),
        mlviz.DAML(kernel=False),
    ],
    ids=repr,
)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_given_penalty_says_that_it_depends_on_the_unit(learner, unit, wine):
    fit(learner.set_params(max_iter=20, random_state=0), unit * wine[0], wine[1])
    assert noted(learner, "depends on the unit")


@pytest.mark.parametrize("method", [LMNN, MMC])
@pytest.mark.parametrize("step_size", [1e3, 1e30])
def test_a_huge_step_recovers(method, step_size, wine):
    usual, rash = (method(random_state=0, step_size=s).fit(*wine) for s in (0.03, step_size))
    assert rash.objective_ == pytest.approx(usual.objective_, rel=1e-3)


@pytest.mark.parametrize(
    "learner", [NCA(step_size=1e30), mlviz.Siamese(learning_rate=1e6)], ids=repr
)
def test_a_huge_step_never_ends_worse_unannounced(learner, wine):
    first, *_, last = learner.set_params(max_iter=30, random_state=0).steps(*wine)
    gain = (last.objective - first.objective) * (1 if last.problem.maximise else -1)
    assert np.isfinite(gain) and (gain > 0 or noted(learner, "worse objective"))


def test_a_worse_result_than_the_start_is_announced(wine):
    worse = 0
    for seed in range(20):
        learner = ITML(gamma=1e3, step_by="projection", max_iter=2, random_state=seed)
        first, *_, last = learner.steps(*wine)
        assert noted(learner, "worse objective") == (last.objective > first.objective * (1 + 1e-9))
        worse += noted(learner, "worse objective")
    assert worse


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_lmnn_works_in_blocks():
    X, y = make_classification(9000, 27, n_informative=8, n_classes=3, flip_y=0.1, random_state=0)
    assert peak_bytes(lambda: LMNN(max_iter=8).fit(X, y)) < 200e6  # all distances: 648 MB


def test_nca_works_in_blocks():
    X, y = make_classification(1021, 122, n_informative=20, n_classes=3, random_state=0)
    assert peak_bytes(lambda: NCA(max_iter=3).fit(X, y)) < 30e6


@pytest.mark.parametrize("learner", [v for v in VARIANTS if v.full_matrix], ids=repr)
def test_wide_data_are_refused_before_any_square_array(learner):
    X = np.random.default_rng(0).normal(size=(100, 10_000))

    def refused():
        with pytest.raises(InputError, match="PCA, or use HDSL"):
            learner.fit(X, np.arange(100) % 2)

    assert peak_bytes(refused) < 50e6


@each_variant
@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(3, 14),
    p=st.integers(1, 6),
    levels=st.sampled_from([2, 3, 99]),
)
def test_tiny_tables_give_a_metric_or_a_message(learner, seed, n, p, levels):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(levels, size=(n, p)), rng.integers(3, size=n)
    try:
        scores = fit(learner, X, y)
    except InputError:
        return
    is_similarity = learner.about.traits.form == "bilinear" or isinstance(
        learner.metric_, Similarity
    )
    if not is_similarity:
        assert scores.min() >= -1e-9 * np.abs(scores).max() - 1e-15
    if hasattr(learner, "components_") and learner.about.traits.form != "spherical":
        M = dense(learner.get_mahalanobis_matrix())
        assert np.linalg.eigvalsh(M)[0] >= -1e-9 * np.abs(M).max()


@each_variant
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), n=st.integers(4, 20), levels=st.sampled_from([2, 99]))
def test_tiny_tasks_and_domains_with_few_labels(learner, seed, n, levels):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(levels, size=(n, 2)), rng.integers(3, size=n)
    given = {"labeled": rng.random(n) < 0.8, "tasks": rng.integers(3, size=n)}
    try:
        fit(learner, X, y, target=given["tasks"] == 2, **given)
    except InputError as error:
        assert str(error).endswith((".", "?"))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"labeled": [1, 0] * 89}, "True or False for each of the 178"),
        ({"labeled": np.arange(178) < 2}, "At least 3 rows need a label"),
        ({"labeled": np.arange(178) < 20}, "one class"),
        ({"tasks": [0, 1]}, "one task for each"),
        ({"tasks": [0.0, np.nan] * 89}, "no gaps"),
        ({"target": "yes"}, "True or False"),
        ({"target": (np.ones((4, 2)), None)}, "same features in both domains"),
        ({"target": (np.ones((4, 13)), [0])}, "4 rows, but 1 label"),
        ({"edges": [[0, 178]]}, "names row 178"),
        ({"edges": [[0, 1]], "edge_weights": [-1]}, "one positive number"),
    ],
)
def test_bad_side_information_is_named(given, message, wine):
    with pytest.raises(InputError, match=message):
        mlviz.Laplacian().fit(*wine, **given)


@each_variant
def test_hidden_labels_are_never_read(learner, wine):
    X, y = wine
    known = np.arange(len(y)) % 3 == 0
    expected = fit(learner, X, y, labeled=known)
    np.testing.assert_array_equal(
        fit(learner, X, np.where(known, y, np.nan), labeled=known), expected
    )
    if not learner.uses_unlabeled:
        learner.fit(X[known], y[known])
        np.testing.assert_array_equal(fingerprint(learner, X), expected)


def test_row_numbers_are_those_given_even_if_some_rows_have_no_label(wine):
    (X, y), rows = wine, np.arange(178)
    odd = rows % 2 == 1
    for whole, part in (
        (mlviz.SLLC(landmarks=[1, 61, 151]), mlviz.SLLC(landmarks=[0, 30, 75])),
        (mlviz.MMLMNN(clusters=rows % 3), mlviz.MMLMNN(clusters=rows[odd] % 3)),
    ):
        whole.set_params(max_iter=5, random_state=0).fit(X, y, labeled=odd)
        part.set_params(max_iter=5, random_state=0).fit(X[odd], y[odd])
        np.testing.assert_array_equal(whole.metric_.M, part.metric_.M)
    with pytest.raises(InputError, match="row 2, which has no label"):
        mlviz.SLLC(landmarks=[2]).fit(X, y, labeled=odd)


def test_a_task_without_labels_is_still_a_task(wine):
    given = {"tasks": np.arange(178) % 3, "labeled": np.arange(178) % 3 < 2}
    metric = mlviz.MTLMNN(max_iter=5).fit(*wine, **given).metric_
    np.testing.assert_array_equal(metric.within(2).M, metric.M)
    with pytest.raises(InputError, match="two classes in the target"):
        mlviz.TML().fit(*wine, **given)


def test_a_target_has_to_match_its_source(wine):
    frame, y = pd.DataFrame(wine[0][:, :3], columns=["a", "b", "c"]), wine[1]
    for target, message in (
        ((frame[["c", "b", "a"]], None), "same order"),
        ((frame, y.astype(str)), "such as '0', occurs"),
        ([frame, y], "True or False"),
    ):
        with pytest.raises(InputError, match=message):
            mlviz.DAML().fit(frame, y, target=target)
