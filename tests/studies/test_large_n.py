import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz.datasets import DATASETS
from mlviz.player.wire import encode
from mlviz.runs.spread import Spread
from mlviz.studies import population as population_module
from mlviz.studies.base import select
from mlviz.studies.figures import bounds, draws, large_n
from mlviz.studies.large_n import Bounds, Descents, Draws, OneDraw, Variance
from mlviz.studies.population import population, training_rows
from tests.studies.reports import run_and_draw


@given(st.integers(6, 40), st.integers(3, 20), st.sampled_from([2, 3]))
def test_the_grid_shows_the_terms_that_were_drawn(n, size, degree):
    study = Draws("digits", n, size, degree)
    budget = math.comb(min(n, size), degree)
    cells = [np.nansum(chart.traces[0]["z"]) for chart in draws.report(study, []).charts[:3]]
    assert cells == [math.comb(degree, 2) * B for B in (math.comb(n, degree), budget, budget)]


@pytest.mark.parametrize(("data", "degree"), [("mnist", 2), ("two-blobs", 3)])
def test_simulated_variances_lie_on_the_formulas(data, degree):
    repeats = 500
    rows, report = run_and_draw(
        Variance(data, 20, degree=degree, repeats=repeats), large_n.variance
    )
    simulated = select(rows, kind="simulated")
    assert len(simulated) == 24
    for row in simulated:
        [exact] = select(rows, kind="exact", **{k: row[k] for k in ("points", "scheme", "n_terms")})
        assert abs(row["mean"] - exact["mean"]) < 4 * math.sqrt(exact["variance"] / repeats)
        # A variance from 500 draws is good to 6% for normal estimates, and 12% for skewed ones.
        assert row["variance"] == pytest.approx(exact["variance"], rel=0.36)
    for scheme, slope in (("incomplete", -1), ("subsample", -0.5)):
        a, b = select(rows, points="data", kind="exact", scheme=scheme)[-2:]
        found = math.log(b["variance"] / a["variance"]) / math.log(b["n_terms"] / a["n_terms"])
        assert found == pytest.approx(slope, abs=0.15)
    assert "times as much" in report.finding


@pytest.mark.parametrize("most", [1000, 3000, 30_000, 100_000, 500_000])
def test_the_budgets_rise_to_the_largest_that_was_asked_for(most):
    budgets = OneDraw(most_terms=most).budgets(3000)
    assert budgets[0] == 55 and 0.9 * most < budgets[-1] <= most
    assert budgets == sorted(set(budgets))


def test_random_pairs_learn_more_than_a_subsample_and_less_than_all():
    study = OneDraw("digits", 10, most_terms=1100, draws=8)
    rows, report = run_and_draw(study, large_n.one_draw)
    risks = [
        Spread.of(select(rows, **wanted), "held_out_risk").mean
        for wanted in (
            {"scheme": "complete"},
            {"scheme": "incomplete", "n_terms": 1035},
            {"scheme": "subsample", "n_terms": 1035},
            {"scheme": "subsample", "n_terms": 55},
        )
    ]
    assert risks == sorted(risks) and "random pairs win" in report.finding
    assert risks[0] < select(rows, scheme="euclidean")[0]["held_out_risk"]


def test_sgd_runs_are_independent_and_larger_batches_vary_less():
    study = Descents("digits", 10, batch_size=230, runs=20, steps=60)
    rows, report = run_and_draw(study, large_n.descents)
    assert (
        study.budgets == [10, 55, 210] and [row[1] for row in report.tables[0].rows] == ["20"] * 3
    )
    ends = select(rows, iteration=60, scheme="incomplete")
    small, large = (Spread.of(select(ends, n_terms=B), "held_out_risk") for B in (10, 210))
    assert 0 < large.deviation < small.deviation and large.mean < small.mean
    assert replace(study, runs=2).results() == rows[: 1 + (len(rows) - 1) // 10]


def test_no_winner_is_named_within_the_noise():
    assert not Spread(1.0, 0.1, 20).differs(Spread(1.05, 0.1, 20))
    assert not Spread(1.0, 0.0, 1).differs(Spread(2.0, 0.0, 1))
    assert Spread(1.0, 0.1, 20).differs(Spread(1.1, 0.1, 20))


def test_held_out_points_affect_no_training_feature(monkeypatch):
    dataset, train, held = training_rows("digits")
    assert not set(train) & set(held)
    X = DATASETS["digits"]().load(0).X.copy()
    X[np.setdiff1d(np.arange(len(X)), train)] *= 5
    usual = population.__wrapped__("digits", 10)
    monkeypatch.setattr(
        population_module, "training_rows", lambda _: (replace(dataset, X=X), train, held)
    )
    np.testing.assert_array_equal(population.__wrapped__("digits", 10).X, usual.X)


@pytest.mark.parametrize("study", [Bounds(), Bounds(100, 10**8, 3, 1000), Bounds(10**7, 10, 3, 1)])
def test_bounds_are_labelled_as_bounds(study):
    charts = run_and_draw(study, bounds.report)[1].charts
    assert all(chart.title.startswith("Bound") and encode(chart.traces) for chart in charts)
