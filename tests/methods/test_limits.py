"""Limiting cases and invariants: what each method must become, and what must hold at every step."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import KernelPCA
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, SVR

import mlviz
from mlviz.methods.daml import discrepancy
from mlviz.methods.hinge import rank_and_features
from mlviz.methods.mlr import mean_auc
from mlviz.methods.tml import correlations
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from mlviz.step import final


@pytest.fixture
def small(wine):
    return wine[0][::3, :4], wine[1][::3]


@pytest.fixture
def two(wine):
    return wine[0][wine[1] < 2, 1:5], wine[1][wine[1] < 2]


def result(entry, **changes):
    run = Run(Experiment.showcase(entry).with_settings(changes))
    return final(run.start(run.experiment.limit)[0])


def test_one_cluster_is_lmnn_and_more_are_no_worse(small):
    lmnn = mlviz.LMNN(tol=1e-5).fit(*small)
    one = mlviz.MMLMNN("k-means", 1, tol=1e-5).fit(*small)
    assert one.objective_ == pytest.approx(lmnn.objective_, rel=1e-3)
    np.testing.assert_allclose(one.metric_.M[0], lmnn.metric_.M, atol=0.03)
    assert mlviz.MMLMNN().fit(*small).objective_ < lmnn.objective_


@pytest.mark.parametrize("method", [mlviz.MMLMNN, mlviz.PLML, mlviz.ISD])
def test_whose_matrix_measures_a_local_distance(method, small):
    X, y = small
    metric = method(max_iter=30, random_state=0).fit(X, y).metric_
    queries = X[:5] + 0.1
    table = metric.table(queries, X)
    for i, j in np.ndindex(5, 8):
        M, v = (
            metric.at(X[7 * j] if method is mlviz.MMLMNN else queries[i]).M,
            queries[i] - X[7 * j],
        )
        assert table[i, 7 * j] == pytest.approx(v @ M @ v, abs=1e-9)
    assert not np.allclose(metric.table(X, X), metric.table(X, X).T)


def test_plml_with_one_anchor_is_lmnn_on_nearest_impostors(small):
    lmnn = mlviz.LMNN(impostors="nearest", tol=1e-5).fit(*small)
    plml = mlviz.PLML(1, strength=1e-9, tol=1e-5).fit(*small)
    assert plml.objective_ == pytest.approx(2 * lmnn.objective_, rel=1e-3)


def test_without_pull_it_is_the_svm_and_with_equal_pull_a_regression(two):
    X, y = two
    ours, svm = (
        mlviz.EpsilonSVM(0.0, 3.0, tol=1e-8).fit(X, y),
        SVC(C=1.5, kernel="linear", tol=1e-8).fit(X, y),
    )
    np.testing.assert_allclose(ours.metric_.separator.W, svm.coef_, atol=1e-3)
    np.testing.assert_array_equal(ours.predict(X), svm.predict(X))
    regression = SVR(kernel="linear", C=1.5, epsilon=0, tol=1e-8).fit(X, 2 * y - 1)
    ours = mlviz.EpsilonSVM(3.0, 3.0, tol=1e-8).fit(X, y)
    np.testing.assert_allclose(ours.components_, regression.coef_, atol=1e-3)


@pytest.mark.parametrize("method", [mlviz.EpsilonSVM, mlviz.SLLC])
def test_classifiers_predict_the_given_labels(method, wine):
    names = np.array(["c", "a", "b"])[wine[1]]
    for learner in (method(random_state=0), mlviz.Kernelized(method(random_state=0))):
        assert (learner.fit(wine[0], names).predict(wine[0]) == names).mean() > 0.9


@pytest.mark.parametrize("sparsity", [0.1, 30.0, 1e3])
def test_one_landmark_solves_the_linear_program_of_sllc(sparsity, two):
    X, y = two[0] - two[0].mean(axis=0), 2 * two[1] - 1
    metric, n = mlviz.SLLC(sparsity=sparsity, random_state=0).fit(X, y).metric_, len(y)
    assert np.linalg.matrix_rank(metric.M) == 1 and len(metric.landmarks) <= 1
    A = y[:, None] * (X @ metric.M @ X.T)
    costs = np.r_[np.full(2 * n, sparsity), np.ones(n)]
    best = linprog(costs, -np.hstack([A, -A, np.eye(n)]), -np.ones(n)).fun
    margins = y * metric.separator.scores(X)[:, 0]
    weight = sum(abs(margins[0] / A[0, k]) for k in metric.landmarks)
    assert np.maximum(1 - margins, 0).sum() + sparsity * weight == pytest.approx(best, rel=1e-6)


def test_kernel_coordinates_keep_the_kernel_distances(small):
    X, y = small
    warp = mlviz.Kernelized(mlviz.Euclidean(), 0.3, 100).fit(X, y).metric_.warp
    assert warp.sigma == pytest.approx(0.3 * np.median(pdist(X)))
    K = np.exp(-cdist(X, X, "sqeuclidean") / (2 * warp.sigma**2))
    Z = warp(X) / warp.scale
    np.testing.assert_allclose(cdist(Z, Z, "sqeuclidean"), 2 - 2 * K, atol=1e-8)
    theirs = KernelPCA(5, kernel="rbf", gamma=0.5 / warp.sigma**2).fit(X).transform(X + 0.3)
    np.testing.assert_allclose(np.abs(warp(X + 0.3)[:, :5]) / warp.scale, np.abs(theirs), atol=1e-8)


def test_the_kernel_switch_runs_the_method_on_those_coordinates(method, small):
    if not method.about.linear:
        with pytest.raises(mlviz.InputError, match="linear methods"):
            mlviz.Kernelized(method()).fit(*small)
        return
    inner = method(random_state=0, **({"max_iter": 3} if method.needs_supervision else {}))
    outer = mlviz.Kernelized(inner, kernel_components=6).fit(*small)
    Z = outer.metric_.warp(small[0])
    assert outer.objective_ == pytest.approx(inner.fit(Z, small[1]).objective_)
    np.testing.assert_allclose(
        outer.metric_.table(small[0], small[0]), inner.metric_.table(Z, Z), atol=1e-8
    )


def test_gb_lmnn_starts_at_lmnn_and_every_tree_gains(small):
    steps = list(mlviz.GBLMNN(max_iter=15).steps(*small))
    assert steps[0].objective == pytest.approx(mlviz.LMNN().fit(*small).objective_)
    assert (np.diff([step.objective for step in steps]) < 0).all()
    moves = steps[1].metric.embed(small[0]) - steps[0].metric.embed(small[0])
    sizes = np.unique(moves.round(9), axis=0, return_counts=True)[1]
    assert len(sizes) <= 16 and sizes.min() >= 5


def test_the_rank_never_changes_and_the_objective_never_rises(wine):
    steps = list(mlviz.Riemannian(rank=3, max_iter=60, random_state=0).steps(*wine))
    assert {np.linalg.matrix_rank(step.metric.M) for step in steps} == {3}
    assert (np.diff([step.objective for step in steps]) <= 1e-12).all()
    assert not np.allclose(steps[-1].metric.M, steps[-1].metric.M.T)


def test_frank_wolfe_adds_at_most_one_rank_a_step(wine):
    for step in mlviz.TraceFW(0.3, max_iter=8, random_state=0).steps(*wine):
        assert (
            rank_and_features(step)[0] <= step.iteration and np.trace(step.metric.M) <= 0.3 + 1e-12
        )


@pytest.mark.parametrize("seed", range(5))
def test_l21_finds_the_features_and_the_trace_only_the_rank(seed):
    kept = np.diag(result("hinge", seed=seed, strength=4.0).metric.M) > 0
    assert kept[:2].all() and kept.sum() <= 3
    rank, features = rank_and_features(result("hinge", seed=seed, penalty="trace"))
    assert rank <= 2 and features == 12


@pytest.mark.parametrize("penalty", ["frobenius", "logdet", "l21", "trace"])
def test_the_path_passes_through_the_optima(penalty, small):
    steps = list(
        mlviz.PenaltyPath(penalty=penalty, n_strengths=4, tol=1e-4, random_state=0).steps(*small)
    )
    assert (np.diff([step.measure.risk for step in steps]) <= 1e-3).all()
    assert steps[0].metric.M.any() == (penalty in ("frobenius", "logdet"))
    for step in steps:
        strength = step.facts["strengths"][step.iteration]
        assert strength == pytest.approx(step.problem.strength)
        if penalty != "logdet":
            alone = mlviz.Hinge("triplet", penalty, strength=strength, random_state=0).fit(*small)
            assert step.objective == pytest.approx(alone.objective_, rel=1e-3)


def test_scml_reaches_the_optimum_of_its_linear_program(small):
    step = final(mlviz.SCML(20, 0.05, tol=1e-5, random_state=0).steps(*small))
    (pairs, near, far, *_), Q = step.problem.terms.hinges, step.metric.bases
    squares = (np.diff(small[0][pairs], axis=1)[:, 0] @ Q.T) ** 2
    Z = squares[far] - squares[near]
    costs = np.r_[np.full(len(Q), 0.05), np.full(len(Z), 1 / len(Z))]
    best = linprog(costs, -np.hstack([Z, np.eye(len(Z))]), -np.ones(len(Z))).fun
    assert step.bound <= best * (1 + 1e-9) and step.objective == pytest.approx(best, rel=1e-3)
    assert (
        np.allclose(np.linalg.norm(Q, axis=1), 1)
        and np.count_nonzero(step.metric.weights) < len(Q) / 2
    )


def test_mlr_bounds_one_minus_the_auc(small):
    X, y = small
    for step in list(mlviz.MLR().steps(X, y))[::20]:
        scores, others = -step.metric.table(X, X), ~np.eye(len(y), dtype=bool)
        auc = np.mean(
            [roc_auc_score(y[o] == c, s[o]) for s, o, c in zip(scores, others, y, strict=True)]
        )
        assert mean_auc(step) == pytest.approx(auc) and step.measure.risk >= 1 - auc


def test_an_unlabelled_point_takes_the_mean_of_its_neighbours_weights(wine):
    X, y, known = wine[0][::2, :3], wine[1][::2], np.arange(89) % 4 == 0
    step = final(mlviz.ISD("l2", tol=1e-8, max_iter=20_000).steps(X, y, labeled=known))
    G = step.problem.graph.matrix.toarray()
    E, W = G / np.sqrt(np.outer(G.sum(axis=1), G.sum(axis=1))), step.metric.weights
    np.testing.assert_allclose(W[~known], (E @ W / E.sum(axis=1, keepdims=True))[~known], atol=1e-4)


def test_isd_reports_rows_that_no_label_reaches():
    X = np.random.default_rng(0).normal(size=(24, 2)) + np.repeat([[0, 0], [15, 0]], 12, axis=0)
    learner = mlviz.ISD(max_iter=30).fit(X, np.arange(24) % 2, labeled=np.arange(24) < 8)
    assert any("12 rows" in note for note in learner.notes_)
    np.testing.assert_allclose(learner.metric_.weights[12:], 1)


def test_a_large_penalty_gives_all_tasks_one_metric():
    shared, *own = result("mt-lmnn", own_strength=1e9).metric.matrices
    assert np.abs(own).max() < 1e-4 * np.abs(shared).max()


@pytest.mark.parametrize(("seed", "relative"), [(0, 1), (1, 2), (2, 3), (3, 1), (4, 3)])
def test_tml_finds_the_related_source(seed, relative):
    assert correlations(result("tml", seed=seed, relative=relative)).argmax() + 1 == relative


def test_tml_reports_the_papers_objective_and_lowers_it(small):
    X, y = small
    sources = np.array([np.eye(4), np.diag([2.0, 0, 1, 0])])
    steps = list(mlviz.TML(0.3, 0.02, source_matrices=sources).steps(X, y))
    M = steps[-1].metric.M
    W, (i, j) = np.vstack([sources, M[None]]).reshape(3, -1).T, np.triu_indices(len(y), 1)
    squared = (((X[i] - X[j]) @ M) * (X[i] - X[j])).sum(axis=1)
    loss = 2 / len(y) ** 2 * np.maximum(1 - np.where(y[i] == y[j], 1, -1) * (1 - squared), 0).sum()
    omega = (root := steps[-1].problem.root(M)) / np.trace(root)
    coupling = np.trace(np.linalg.solve(omega, W.T @ W + 1e-3 * np.eye(3)))
    assert steps[-1].objective == pytest.approx(loss + 0.01 * (M**2).sum() + 0.15 * coupling)
    assert (np.diff([step.objective for step in steps]) <= 0).all()
    for change in np.random.default_rng(0).normal(scale=0.02, size=(50, 4, 4)):
        nearby = mlviz.metrics.Mahalanobis((np.eye(4) + change) @ M @ (np.eye(4) + change).T)
        assert sum(steps[-1].problem.measure(nearby).terms.values()) > steps[-1].objective * (
            1 - 1e-4
        )


def test_the_discrepancy_falls_as_its_weight_grows():
    values = [discrepancy(result("daml", alignment=weight)) for weight in (0.0, 0.1, 1.0, 10.0)]
    assert (np.diff(values) < 1e-6).all() and values[-1] < values[0] / 100


def test_the_log_det_form_spends_one_unit_a_dimension(small):
    step = final(mlviz.Laplacian("logdet", random_state=0).steps(*small))
    assert step.terms["graph"] + step.terms["pairs"] == pytest.approx(4)


def test_arc_t_relates_domains_of_different_sizes():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    source, hidden = 3 * np.eye(3, 4)[y] + rng.normal(scale=0.3, size=(2, 90, 4))
    target = hidden @ rng.normal(size=(4, 5)) + 7
    learner = mlviz.ARCt().fit(source, y, target=(target[:15], y[:15]))
    assert learner.get_mahalanobis_matrix().shape == (4, 5)
    assert (y[learner.metric_.neighbors(target, source, 1)[:, 0]] == y).mean() > 0.95
    with pytest.raises(mlviz.InputError, match="target's 5 features"):
        learner.metric_.neighbors(source, target, 1)


def test_the_metrics_that_are_set(wine):
    X = wine[0] * np.arange(1, 14)
    np.testing.assert_allclose(
        np.cov(mlviz.Whitening().fit_transform(X).T, bias=True), np.eye(13), atol=1e-9
    )
    M = mlviz.HandSet(angle=30.0, eigenvalue_2=-0.5).fit(X[:, :2]).get_mahalanobis_matrix()
    along, across = np.array([[3**0.5, 1], [-1, 3**0.5]]) / 2
    np.testing.assert_allclose([M @ along, M @ across], [along, -0.5 * across])
    hand = mlviz.HandSet(weights=[1, -1]).fit(X[:, :2])
    assert "not a distance" in hand.notes_[0]
    assert hand.metric_.neighbors([[0, 0]], [[0.1, 0], [0, 5]], 1).item() == 1


def test_itml_shows_half_its_divergence_as_the_kl(wine):
    learner = mlviz.ITML(prior="covariance", random_state=0)
    chart = learner.exhibits(final(learner.steps(wine[0][:, :3], wine[1])), [])[1]
    prior, learned = chart.covariances.values()
    ratio = np.linalg.solve(learned, prior)
    assert f"= {(np.trace(ratio) - 3 - np.linalg.slogdet(ratio)[1]) / 2:.3g}," in chart.caption


@pytest.mark.parametrize("seed", range(5))
def test_few_of_scmls_directions_survive(seed):
    weights = result("scml", seed=seed).metric.weights
    assert 0 < np.count_nonzero(weights) < len(weights) / 5
