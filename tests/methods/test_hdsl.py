import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mlviz import HDSL, Stop
from mlviz.datasets import DATASETS
from mlviz.datasets.topics import Topics
from mlviz.methods.hdsl.atom_search import AtomSearch
from mlviz.metrics.atoms import Atom


@given(seed=st.integers(0, 10**6), density=st.sampled_from([0.05, 0.2, 0.9]))
def test_scores_and_the_exact_search_match_the_dense_gradient(seed, density):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12, 9)) * (rng.random((12, 9)) < density)
    X[0, 0] = 1
    R, weights = rng.integers(12, size=(30, 3)), rng.random(30) * (rng.random(30) < 0.7)
    H = (X[R[:, 0]].T * weights) @ (X[R[:, 1]] - X[R[:, 2]]) / 30

    def score(a, b, sign):
        return H[a, a] + H[b, b] + sign * (H[a, b] + H[b, a])

    search = AtomSearch(sparse.csr_array(X), R)
    search.set_weights(weights)
    best = max(score(a, b, sign) for a, b in combinations(range(9), 2) for sign in (1, -1))
    assert score(*search.original(search.exact())) == pytest.approx(best, abs=1e-12)
    atoms = [(a, b, s) for a, b in combinations(range(len(search.features)), 2) for s in (1, -1)]
    expected = [score(*search.original(Atom(*atom))) for atom in atoms]
    np.testing.assert_allclose(search.scores(np.array(atoms)), expected, atol=1e-12)


@pytest.mark.parametrize("search", ["exact", "mini-batch", "heuristic"])
def test_the_guarantees_hold_at_every_step(search):
    data = Topics(n=90, vocabulary=200).load(0)
    steps = list(HDSL(scale=5.0, search=search, max_iter=150, random_state=0).steps(data.X, data.y))
    losses = [step.objective for step in steps]
    assert np.diff(losses).max() < 1e-12 and losses[-1] < 0.5 * losses[0]
    assert min(step.facts["share"] for step in steps) < 0
    assert (steps[-1].bound is None) == (search != "exact")
    for k, step in enumerate(steps):
        M = step.metric.M
        assert M.nnz <= 4 * (k + 1) and len(np.unique(M.indices)) <= 2 * (k + 1)
        assert M.trace() == pytest.approx(10.0)
        assert (2 * M.diagonal() - abs(M).sum(axis=1)).min() > -1e-12
        assert len(step.metric.weights()) == step.facts["atoms"]


def test_away_steps_converge_where_forward_steps_do_not(wine):
    common = {"scale": 0.3, "search": "exact", "max_iter": 3000, "tol": 1e-8, "random_state": 0}
    assert HDSL(**common).fit(*wine).stop_reason_ == Stop.CONVERGED
    assert HDSL(away_steps=False, **common).fit(*wine).stop_reason_ == Stop.LIMIT


def test_a_million_features_and_a_long_history_take_little_memory():
    data = Topics(n=90).load(0)
    X = sparse.csr_array((data.X.data, 499 * data.X.indices, data.X.indptr), shape=(90, 10**6))
    HDSL(max_iter=2).fit(X, data.y)  # compiling is not what is measured
    tracemalloc.start()
    steps = list(HDSL(scale=3.0, max_iter=2000, random_state=0).steps(X, data.y))
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(steps) == 2001 and held < 2000 * 2500 and peak < 80e6
    assert steps[7].metric.M.shape == (10**6, 10**6)


def test_a_loss_worse_than_no_similarity_is_pointed_out():
    rings = DATASETS["rings"]().load(0)
    fitted = HDSL(search="exact", random_state=0).fit(rings.X, rings.y)
    assert fitted.objective_ > 0.5 and "Lower the scale" in fitted.notes_[-1]
