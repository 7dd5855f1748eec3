"""The references against finite differences, brute force and mlviz's own solvers."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mlviz.classroom.latex import check_markdown
from mlviz.constraints.batches import Contrasts
from mlviz.methods.itml import project_pairs
from mlviz.metrics import Mahalanobis
from mlviz.objectives import contrastive
from mlviz.objectives.large_margin import LargeMargin
from mlviz.paths import DATA
from mlviz.programming import TASKS, solvers
from mlviz.programming.task import RANDOM
from mlviz.programming.tasks.lmnn import hinges

quick = settings(max_examples=8, deadline=None, derandomize=True)
seeds = given(st.integers(0, 2**32))


def cases(task, seed, only_random=False):
    for case in TASKS[task].cases(np.random.default_rng(seed)):
        if case.name == RANDOM or not only_random:
            yield case.arguments, TASKS[task].reference(*case.arguments)


def slopes(function, at, h=1e-6):
    steps = h * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + s) - function(at - s) for s in steps], at.shape) / (2 * h)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_statement_names_the_call_and_a_lesson_and_can_be_typeset(task):
    assert f"`{task.call}`" in task.statement
    assert len(list((DATA / "lessons").glob(f"[0-9][0-9]-{task.lesson}.toml"))) == 1
    check_markdown(task.statement)


@quick
@seeds
def test_distances_are_scipys(seed):
    for (X, Z, L), table in cases("mahalanobis", seed, only_random=True):
        expected = cdist(X, Z, "mahalanobis", VI=L.T @ L)
        np.testing.assert_allclose(table**2, np.nan_to_num(expected) ** 2, atol=1e-10)


@quick
@seeds
def test_a_projection_meets_the_conditions_of_the_nearest_point(seed):
    for (A,), P in cases("psd", seed):
        rest, small = P - (A + A.T) / 2, 1e-12 * (1 + np.abs(A).max()) ** 2
        np.testing.assert_allclose(P, P.T, atol=small)
        assert min(np.linalg.eigvalsh(P)[0], np.linalg.eigvalsh(rest)[0]) > -small
        assert abs(np.vdot(P, rest)) < small


@quick
@seeds
def test_lmnns_gradient_is_the_slope_of_mlvizs_objective(seed):
    for (L, X, y, pairs, mu, margin), gradient in cases("lmnn", seed, only_random=True):
        triplets = np.array([(i, j, k) for i, j in pairs for k in np.flatnonzero(y != y[i])])
        # mlviz's margin is 1, and another margin is another unit.
        problem = LargeMargin.from_triplets(X / np.sqrt(margin), mu, pairs, triplets)

        def objective(L, problem=problem):
            return sum(problem.measure(Mahalanobis(L.T @ L)).terms.values())

        np.testing.assert_allclose(gradient, margin * slopes(objective, L), atol=1e-5)


@quick
@seeds
def test_no_case_of_lmnn_has_two_terms_at_their_kinks(seed):
    kinks = [(np.abs(hinges(*a[:4], a[5])) < 1e-6).sum() for a, _ in cases("lmnn", seed)]
    assert sorted(kinks)[-2:] == [0, 1]


@quick
@seeds
def test_itmls_update_is_mlvizs_and_keeps_its_invariants(seed):
    for (M, v, sign, slack, dual, gamma), (new, new_slack, new_dual) in cases("itml", seed):
        own, slacks, duals = M.copy(), np.array([slack]), np.array([dual])
        project_pairs(own, v[None].copy(), np.array([1.0 * sign]), slacks, duals, gamma, np.r_[0])
        np.testing.assert_allclose([*new.flat, new_slack, new_dual], [*own.flat, *slacks, *duals])
        change = sign * (new_dual - dual) * np.outer(v, v)
        np.testing.assert_allclose(np.linalg.inv(new), np.linalg.inv(M) + change, atol=1e-9)
        assert new_dual == 0 or v @ new @ v == pytest.approx(new_slack)


@quick
@seeds
def test_frank_wolfe_mixes_in_an_atom_that_no_other_beats(seed):
    for (M, G, scale, k), new in cases("frank-wolfe", seed):
        e = np.eye(len(M))
        pairs = product(combinations(e, 2), (1, -1))
        atoms = [scale * np.outer(a + sign * b, a + sign * b) for (a, b), sign in pairs]
        taken = M + (new - M) * (k + 2) / 2
        assert any(np.allclose(taken, atom) for atom in atoms)
        assert np.vdot(taken, G) == pytest.approx(min(np.vdot(B, G) for B in atoms), abs=1e-9)


@quick
@seeds
def test_info_nce_is_mlvizs_loss_with_its_slope(seed):
    for (Z, y, temperature), (loss, gradient) in cases("infonce", seed):
        batch = Contrasts.by_class(np.arange(len(y)), np.arange(len(y)), y)

        def own(Z, batch=batch, temperature=temperature):
            return contrastive.info_nce(Z @ Z.T, batch, temperature)[0]

        assert loss == pytest.approx(own(Z))
        np.testing.assert_allclose(gradient, slopes(own, Z), atol=1e-6)


def test_the_playbacks_objective_agrees_with_the_tasks_gradient():
    X, y = solvers.streaks()
    L, pairs = np.array([[1.0, 0.3], [-0.7, 2]]), solvers.targets(X, y)
    expected = TASKS["lmnn"].reference(L, X, y, pairs, solvers.MU, solvers.MARGIN)
    np.testing.assert_allclose(2 * L @ solvers.large_margin(L.T @ L, X, y, pairs)[1], expected)
    measured = slopes(lambda L: solvers.large_margin(L.T @ L, X, y, pairs)[0], L)
    np.testing.assert_allclose(measured, expected, atol=1e-5)
