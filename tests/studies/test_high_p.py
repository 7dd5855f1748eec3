from dataclasses import replace
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from mlviz import HDSL
from mlviz.arrays import dense
from mlviz.datasets.topics import Topics
from mlviz.metrics import SparseBilinear
from mlviz.metrics.atoms import Atom, Move, MoveLog
from mlviz.player.wire import encode
from mlviz.runs.experiment import Experiment
from mlviz.runs.view import View
from mlviz.studies import selection
from mlviz.studies.base import select
from mlviz.studies.figures import errors, high_p, polytope
from mlviz.studies.figures.growth import GrowthScene
from mlviz.studies.growth_run import GrowthRun
from mlviz.studies.high_p import Cost, Growth, Race
from mlviz.studies.polytope import Polytope
from mlviz.studies.selection import Labelled, folds
from mlviz.studies.sparse_table import SparseTable
from tests.studies.reports import run_and_draw


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(1, 3), st.sampled_from([1, -1])), min_size=1)
)
def test_the_rank_without_eigenvalues(atoms):
    log = MoveLog()
    for count, (a, gap, sign) in enumerate(atoms, 1):
        log.append(Move(Atom(a, a + gap, sign), 1 / count))
    metric = SparseBilinear(9, 1.0, log, len(log))
    assert metric.rank == np.linalg.matrix_rank(dense(metric.M))


def test_the_guarantees_hold_beside_the_true_optimum():
    settings = {"n": 60, "vocabulary": 200, "search": "exact", "scale": 20.0, "max_iter": 60}
    run = GrowthRun(Experiment("topics", "hdsl").with_settings(settings))
    run.advance(np.inf)
    X, R = dense(run.split.train.X), run.latest.problem.triplets
    optimum = HDSL(20.0, "exact", max_iter=5000, tol=1e-7).fit(X, triplets=R).objective_
    sizes = (X[R[:, 0]] ** 2).sum(axis=1) * ((X[R[:, 1]] - X[R[:, 2]]) ** 2).sum(axis=1)
    assert run.lipschitz == pytest.approx(sizes.mean())
    for k, score in enumerate(run.curve[1:], 1):
        M = dense(run.step(k).metric.M)
        assert score.rank == np.linalg.matrix_rank(M) <= k + 1
        assert score.features == M.any(axis=0).sum() <= 2 * (k + 1)
        assert score.nonzeros == np.count_nonzero(M) <= 4 * (k + 1)
        assert score.objective - optimum <= min(score.gap, score.error_bound) + 1e-7
    errors = [score.validation_error for score in run.curve]
    assert run.best.iteration == errors.index(min(errors))


@pytest.mark.parametrize("search", ["auto", "heuristic"])
def test_the_scene_names_words_and_claims_a_gap_only_if_it_has_one(search):
    run = GrowthRun(Growth("topics", "sqrt", search=search).experiment())
    scene = GrowthScene(run, View())
    panels = scene.frame(run.step(12), run.step(11))["panels"]
    a, b, _ = max(weights := run.step(12).metric.weights(), key=weights.get)
    top = panels["pairs"]["traces"][1]["text"][0]
    assert run.split.feature_names[a] in top and run.split.feature_names[b] in top
    assert ("bound" in encode(panels["gap"])) == (search == "auto")
    assert "cosine" in encode(panels["error"]) and "majority" in encode(panels["error"])
    assert all(go.Figure(f["traces"], f["layout"]).data for f in scene.curves.figures().values())


@pytest.mark.parametrize("size", [0.05, 0.2, 0.4])
def test_frank_wolfe_stays_in_the_polygon_and_moves_along_the_drawn_line(size):
    study = Polytope(size=size)
    atoms = study.atoms()
    walls = ConvexHull(list(atoms.values())).equations
    for away in (False, True):
        run = study.iterates(away_steps=away)
        for before, step in pairwise(run):
            assert (walls @ [*step.margins, 1]).max() < 1e-12
            heading = atoms[step.atom] - before.margins
            np.testing.assert_allclose(
                step.margins - before.margins, step.share * heading, atol=1e-12
            )
    for k in (0, 3, 40):
        run_and_draw(replace(study, k=k), polytope.report)


def test_only_away_steps_close_the_gap_in_the_picture():
    forward, away = (Polytope().iterates(away_steps=away) for away in (False, True))
    assert forward[-1].gap > 1e-3 and away[-1].gap < 1e-9 and min(s.share for s in away) < 0


def test_the_searches_are_compared_at_the_same_times():
    rows, report = run_and_draw(Race("topics", seconds=0.5, n_seeds=1), high_p.race)
    assert {row["search"] for row in select(rows, seconds=0.5)} == {
        "heuristic",
        "mini-batch",
        "exact",
    }
    for search in ("heuristic", "exact"):
        assert (np.diff([row["loss"] for row in select(rows, search=search)]) <= 1e-12).all()
    assert "cosine" in encode(report.charts[1].keys)


def test_costs_are_measured_and_extrapolation_is_labelled(monkeypatch):
    for name, value in (("STEPS", 10), ("DENSE_WIDTHS", (100, 200)), ("DENSITIES", (10, 30))):
        monkeypatch.setattr(Cost, name, value)
    rows, report = run_and_draw(Cost("topics"), high_p.cost)
    assert all(0 < row["bytes"] <= 16 * 44 for row in select(rows, series="width"))
    assert "32 MB" in report.finding and "extrapolated" in encode(report.charts[1].keys)


@given(st.lists(st.integers(0, 3), min_size=5, max_size=40), st.integers(2, 5))
def test_folds_leave_out_each_row_once_and_each_class_evenly(labels, count):
    y = np.array(labels)
    splits = folds(y, count, 0)
    assert sorted(np.concatenate([outside for _, outside in splits])) == list(range(len(y)))
    assert all(sorted([*inside, *outside]) == list(range(len(y))) for inside, outside in splits)
    assert np.ptp([np.bincount(y[out], minlength=4) for _, out in splits], axis=0).max() <= 1


@pytest.fixture
def small_topics(monkeypatch):
    data = Topics(n=90, vocabulary=300).load(0)
    monkeypatch.setattr(Topics, "load", lambda self, seed: data)
    monkeypatch.setattr(selection, "TRIPLETS_PER_POINT", 5)
    monkeypatch.setattr(selection, "DIRECTIONS", (2, 100))


def test_the_table_hides_test_errors_until_asked(small_topics):
    study = SparseTable("topics", n_seeds=1, n_folds=2, most_steps=48)
    rows, report = run_and_draw(study, errors.comparison)
    cells = report.tables[0].rows
    assert [row[0] for row in cells] == [
        "Majority class", "Identity", "Cosine", "RP+OASIS", "PCA+OASIS", "Diag-L2", "Diag-L1",
        "HDSL",
    ]  # fmt: skip
    assert {row[2] for row in cells} == {"hidden"} and "No figures" in report.charts[0].caption
    assert rows[0]["test_error"] == pytest.approx(2 / 3)
    assert cells[3][-1].startswith("100 dimensions"), "two random directions keep too little"
    revealed = errors.comparison(replace(study, data="dexter", reveal=True), rows)
    assert revealed.tables[0].rows[-1][2:4] == [f"{100 * rows[-1]['test_error']:.1f}", "6.5"]
    assert "another split" in revealed.charts[0].caption


def test_test_rows_choose_nothing(small_topics, monkeypatch):
    study = SparseTable("topics", "cross-validated", n_seeds=1, n_folds=2, most_steps=48)

    def hdsl():
        row = [row for update in study.run(only="HDSL") for row in update.rows][-1]
        return row.pop("test_error"), {**row, "seconds": 0}

    error, choices = hdsl()
    train, test = study._split(0)
    spoiled = Labelled(50 * test.X, (test.y + 1) % 3)
    monkeypatch.setattr(SparseTable, "_split", lambda self, seed: (train, spoiled))
    other_error, other_choices = hdsl()
    assert other_choices == choices and other_error > error
