import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mlviz import LMNN, Stop
from mlviz.datasets import DATASETS
from mlviz.methods.lmnn.loss import FactoredMarginLoss, MarginLoss
from mlviz.objectives.large_margin import LargeMargin, NeighborRule
from tests.optima.make_optima import evaluate, target_triplets


def plain_objective(X, y, M, impostors=None):
    S, R = target_triplets(X, y, 3, impostors)
    return evaluate(
        {"kind": "lmnn", "hyper": {"mu": 0.5}, "data": {"X": X, "S": S, "R": R}}, {"M": M}
    )


def test_the_working_set_reaches_the_optimum_of_all_triplets(wine):
    X, y = wine
    S, R = target_triplets(X, y, 3)
    listed = LMNN(tol=1e-6).fit(X, similar=S, triplets=R)
    steps = list(LMNN().steps(X, y))
    assert steps[-1].objective == pytest.approx(listed.objective_, rel=2e-4)
    assert steps[-1].bound <= listed.objective_
    for step in steps[:40:4]:
        assert step.objective == pytest.approx(plain_objective(X, y, step.metric.M), rel=1e-9)


def test_nearest_impostors_is_its_own_smaller_problem(wine):
    fitted = LMNN(impostors="nearest").fit(*wine)
    M = fitted.get_mahalanobis_matrix()
    assert fitted.objective_ == pytest.approx(plain_objective(*wine, M, 5), rel=1e-9)
    assert fitted.objective_ < LMNN().fit(*wine).objective_


def test_each_round_of_picking_targets_ends_lower(wine):
    ends = {step.facts.get("round", 0): step for step in LMNN(n_rounds=3).steps(*wine)}
    values = [step.objective for step in ends.values()]
    assert len(values) == 4 and values == sorted(values, reverse=True)
    X, y = wine
    expected = target_triplets(ends[1].metric.embed(X), y, 3, 1)[0]
    assert set(map(tuple, ends[2].problem.pairs)) == set(map(tuple, expected))


def test_a_rank_limit_beats_truncation(wine):
    low, full = LMNN(n_components=2).fit(*wine), LMNN().fit(*wine)
    assert low.transform(wine[0]).shape == (178, 2)
    values, vectors = np.linalg.eigh(full.get_mahalanobis_matrix())
    truncated = (vectors[:, -2:] * values[-2:]) @ vectors[:, -2:].T
    assert full.objective_ < low.objective_ < plain_objective(*wine, truncated)
    assert LMNN(n_components=13).fit(*wine).objective_ == pytest.approx(full.objective_, rel=1e-3)


def test_without_a_push_everything_collapses(wine):
    fitted = LMNN(mu=0).fit(*wine)
    assert not fitted.get_mahalanobis_matrix().any()
    assert fitted.stop_reason_ == Stop.CONVERGED and "M = 0" in fitted.notes_[0]


@pytest.mark.parametrize("kind", [MarginLoss, FactoredMarginLoss])
def test_gradients_match_finite_differences(kind, wine):
    rng = np.random.default_rng(0)
    loss = kind(LargeMargin.from_rule(wine[0], 0.7, NeighborRule(wine[1], 3, None)))
    rows = 20 if kind is MarginLoss else 5  # `value` is for PSD matrices, so stay inside them
    z = loss.variable(0.1 * rng.normal(size=(rows, 13)))
    loss.rescan(z)
    direction = loss.variable(0.1 * rng.normal(size=(rows, 13)))
    value, gradient = loss.value_and_gradient(z)
    slope = (loss.value(z + 1e-6 * direction) - loss.value(z - 1e-6 * direction)) / 2e-6
    assert value == pytest.approx(loss.value(z))
    assert np.vdot(gradient, direction) == pytest.approx(slope, rel=1e-5)


def test_margins_around_points_add_up_to_the_count_of_impostors(wine):
    step = list(LMNN(max_iter=5).steps(*wine))[-1]
    margins = [step.problem.margin(step.metric, row) for row in range(178)]
    assert sum(len(margin.impostors) for margin in margins) == step.measure.violated > 0
    assert {row for margin in margins for row in margin.impostors} == set(step.measure.impostors)


@pytest.mark.parametrize(("data", "noise"), [("blobs", 0.4), ("blobs", 0.05), ("stripes", 0.001)])
def test_well_separated_classes_do_not_settle_early(data, noise):
    for seed in range(3):
        points = DATASETS[data](noise=noise).load(seed)
        *_, last = LMNN().steps(points.X, points.y)
        assert last.stop is Stop.LIMIT or last.gap < 0.11 * last.objective


@pytest.mark.parametrize(
    ("n", "p", "unit"), [(60, 3, 1), (700, 3, 1), (700, 40, 0.3), (700, 3, 1e5)]
)
def test_every_way_to_scan_finds_every_impostor(n, p, unit):
    rng = np.random.default_rng(n)
    E, y = unit * rng.normal(size=(n, p)) + 1e3, rng.integers(3, size=n)
    problem = LargeMargin.from_rule(E, 0.5, NeighborRule(y, 3, None))
    squared = cdist(E, E, "sqeuclidean")
    limits = np.take_along_axis(squared, problem.targets, axis=1).max(axis=1) + 1
    wanted = (squared < limits[:, None]) & (y[:, None] != y)
    found = np.zeros_like(wanted)
    for anchors, _, starts, impostors in problem.triplets(E):
        found[np.repeat(anchors, np.diff(starts)), impostors] = True
    assert wanted.any() and found[wanted].all() and found.sum() <= 1.01 * wanted.sum()


def test_labels_that_are_noise_and_a_feature_that_is_nearly_constant():
    rng, ions = np.random.default_rng(0), DATASETS["ionosphere"]().load(0)
    for X, y in (rng.normal(size=(240, 15)), rng.integers(3, size=240)), (ions.X, ions.y):
        first, *_, last = LMNN().steps(X, y)
        assert last.stop is not Stop.LIMIT and last.objective < first.objective
        assert last.gap < 0.11 * last.objective


def test_one_huge_row_does_not_hide_the_other_directions(wine):
    X, y = wine[0].copy(), wine[1]
    X[5] = 1e6
    *_, last = LMNN().steps(X, y)
    assert last.objective < 1000 and (last.bound or 0) <= last.objective


def test_a_tiny_first_step_is_not_taken_for_the_end(wine):
    timid, usual = (LMNN(step_size=size).fit(*wine).objective_ for size in (1e-9, 0.03))
    assert timid == pytest.approx(usual, rel=1e-3)


def test_points_among_their_duplicates_get_distinct_targets(wine):
    X, y = wine
    learner = LMNN()
    pairs = next(learner.steps(np.repeat(X, 4, axis=0), np.repeat(y, 4))).problem.pairs
    assert set(map(tuple, pairs // 4)) == set(map(tuple, target_triplets(X, y, 3, 1)[0]))
    assert "Left out 2,136 pairs of identical rows" in learner.notes_[0]


@pytest.mark.parametrize("solver", ["fast", "textbook"])
@pytest.mark.parametrize("seed", [0, 6, 20])
def test_a_run_ends_once_its_objective_is_zero(solver, seed):
    X = np.random.default_rng(seed).uniform(-5, 5, (9, 2)).round(1)
    *_, last = LMNN(solver=solver).steps(X, triplets=[[0, 1, 2]])
    assert last.stop in (Stop.CONVERGED, Stop.SETTLED) and last.objective < 1e-4
    assert last.iteration < 200


def test_more_outputs_than_varying_columns_on_many_rows():
    rng = np.random.default_rng(0)
    y = np.arange(301) % 3
    X = np.column_stack([rng.normal(size=(301, 8)) + y[:, None], np.ones((301, 2))])
    assert np.isfinite(LMNN(n_components=9, max_iter=5).fit_transform(X, y)).all()
