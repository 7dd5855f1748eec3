from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mlviz import LMNN
from mlviz.compare.comparison import public
from mlviz.compare.figures import leaderboard, sweep
from mlviz.compare.leaderboard import Leaderboard, suited_methods
from mlviz.compare.standings import Standings
from mlviz.compare.sweep import Sweep, read_axis, sweepable, usual_axis
from mlviz.datasets.base import Dataset
from mlviz.errors import InputError
from mlviz.methods import METHODS
from mlviz.player.wire import encode
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.studies.base import select

WINE = Experiment("wine", "lmnn").with_settings({"k": 1})  # one vote cannot tie
BASELINES = ["Euclidean, raw", "Euclidean, standardised", "Whitening", "Cosine"]
BASELINES += ["Shrinkage LDA", "Logistic regression", "Majority class"]


def swept(experiment=WINE, splits=3, **axes):
    return Sweep(experiment, splits, tuple(read_axis(experiment, *axis) for axis in axes.items()))


def untimed(rows):
    return [{key: value for key, value in row.items() if key != "fit_seconds"} for row in rows]


def test_every_entry_is_scored_on_the_same_splits_as_scikit_learn_would():
    rows = Leaderboard(WINE, 3, ("lmnn",)).results()
    assert [row["entry"] for row in rows] == [*BASELINES, "LMNN"] * 3
    for seed in range(3):
        split = WINE.with_settings({"seed": seed, "scaling": "none"}).split()
        X, y = split.train.X, split.train.y
        scale = np.diag(1 / X.std(axis=0))
        model = LMNN().fit((X - X.mean(axis=0)) @ scale, y)
        whiten = np.linalg.cholesky(np.linalg.inv(np.cov(X.T)))
        maps = np.eye(13), scale, whiten, scale @ model.components_.T
        for name, A in zip([*BASELINES[:3], "LMNN"], maps, strict=True):
            (row,), knn = select(rows, entry=name, seed=seed), KNeighborsClassifier(1).fit(X @ A, y)
            for column, part in (("validation", split.validation), ("test", split.test)):
                assert row[f"{column}_error"] == pytest.approx(1 - knn.score(part.X @ A, part.y))
        assert (
            row["rank_of_M"] == np.linalg.matrix_rank(model.components_) and row["fit_seconds"] > 0
        )
        (majority,) = select(rows, entry="Majority class", seed=seed)
        expected = np.mean(split.validation.y != np.bincount(y).argmax())
        assert majority["validation_error"] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("signal", "outcome"), [(True, "helps"), (False, "within noise")])
def test_learning_helps_with_one_telling_feature_among_noise_and_not_without(signal, outcome, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(300, 12)), rng.integers(2, size=300)
    X[:, 0] = np.where(y, 1, -1) * np.abs(X[:, 0]) if signal else X[:, 0]
    dataset = Dataset(X, y, list("ab"), list("abcdefghijkl"))
    board = Leaderboard(Experiment.on(Upload(dataset, "t.csv"), "lmnn"), 10, ("lmnn",))
    assert Standings(board, board.results()).verdict().outcome == outcome


def test_sparse_data_keep_their_zeros_and_say_which_baselines_are_missing():
    experiment = Experiment.showcase("hdsl")
    board = Leaderboard(experiment, 1, ("diag",))
    found = Standings(board, board.results())
    assert "zeros" in found.all["Whitening"].failure and found.all["Euclidean, raw"].rows
    assert found.best_learned.median("nonzeros_of_M") == found.best_learned.median("rank_of_M")


@pytest.mark.parametrize("method", METHODS)
def test_each_showcase_offers_methods_and_a_sweep_that_can_run(method):
    experiment = Experiment.showcase(method)
    Leaderboard(experiment, 1, suited_methods(experiment)).check(np.inf)
    Sweep(experiment, 1, (usual_axis(experiment),)).check_axes()
    for name in sweepable(experiment):
        axis = usual_axis(experiment, name)
        assert read_axis(experiment, name, axis.spelled(), widget=True) == axis


def test_the_test_rows_choose_nothing():
    dataset = WINE.dataset()
    plain = Experiment.on(Upload(dataset, "wine.csv"), "lmnn")
    spoiled = dataset.X.copy()
    spoiled[plain.split().test.rows] = np.random.default_rng(0).normal(size=13) * 1000
    other = Experiment.on(Upload(replace(dataset, X=spoiled), "wine.csv"), "lmnn")
    before, after = (untimed(swept(e, 1, mu="0.2,0.8").results()) for e in (plain, other))
    assert before != after and public(before, False) == public(after, False)


def test_one_failing_cell_does_not_spoil_the_sweep(monkeypatch):
    pose = LMNN.pose
    monkeypatch.setattr(LMNN, "pose", lambda m, rows: 1 / 0 if m.mu == 0.7 else pose(m, rows))
    comparison = swept(mu="0.3,0.7", n_components="2,99")
    found = Standings(comparison, rows := comparison.results())
    failures = [cell.failure for cell in found.learned]
    assert failures[0] == "" and "n_components" in failures[1]
    assert "ZeroDivisionError" in failures[2]
    assert found.splits == 3 and found.best_learned is found.learned[0]
    assert sweep.draw(comparison, rows).charts[0].traces[1]["text"].count("failed") == 3


def test_a_heat_maps_cell_shows_and_opens_its_own_run():
    comparison = swept(mu="0.1,0.5,0.9", n_neighbors="1,5")
    rows = comparison.results()
    heat, numbers = sweep.draw(comparison, rows).charts[0].traces
    for x, y, text in zip(numbers["x"], numbers["y"], numbers["text"], strict=True):
        mu, k = (0.1, 0.5, 0.9)[x], (1, 5)[y]
        mean = np.mean([row["validation_error"] for row in select(rows, mu=mu, n_neighbors=k)])
        assert float(text.strip("★≈ %")) == pytest.approx(100 * mean, abs=0.05)
        assert heat["customdata"][y][x] == f"open LMNN (mu = {mu}, n_neighbors = {k})"


@pytest.mark.parametrize("axes", [{}, {"mu": "0.2,0.8"}, {"scaling": "none,pca", "k": "1,3"}])
def test_every_prefix_can_be_drawn_and_hides_the_test_error(axes):
    comparison = swept(**axes) if axes else Leaderboard(WINE, 3, ("itml",))
    draw, rows = (sweep if axes else leaderboard).draw, comparison.results()
    for done in range(len(rows) + 1):
        report = draw(comparison, rows[:done])
        assert encode([chart.traces for chart in report.charts])
        assert report == draw(comparison, public(rows[:done], False))
    assert "Test error" in draw(comparison, rows, True).tables[0].header


def test_a_knob_of_the_score_moves_the_baselines_too():
    comparison = swept(k="1,9", mu="0.2,0.8")
    for cell in comparison.learned:
        assert {baseline.experiment["k"] for baseline in comparison.baselines_of(cell)} == {
            cell.experiment["k"]
        }
    assert len(comparison.entries) == 4 + 2 * len(BASELINES)


def test_a_wider_sweep_repeats_no_fit():
    known = swept(mu="0.3").measured(first := swept(mu="0.3").results())
    second = [row for update in swept(mu="0.3,0.6").run(known) for row in update.rows]
    assert all(row in second for row in first)  # their seconds too
    assert len(known) == len(first) == len(second) - 3


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("mu", "0.1..0.9", (0.1, 0.3, 0.5, 0.7, 0.9)),
        ("mu", " 0.5, 0.2..0.4:3,0.5,", (0.5, 0.2, 0.3, 0.4)),
        ("tol", "1e-5..1e-3:3", (1e-5, 1e-4, 1e-3)),
        ("n_neighbors", "1..3", (1, 2, 3)),
        ("n_components", "2,auto", (2, None)),
        ("impostors", "", ("all", "nearest")),
    ],
)
def test_spellings_of_an_axis(name, text, values):
    assert read_axis(WINE, name, text).values == values


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("seed", "1,2", "cannot be swept"),
        ("mu", "0.1..7", "mu must be"),
        ("mu", "0.1..0.9:999", "number of values"),
        ("mu", ",", "from 1 to 200 values"),
        ("n_impostors", "1,2", "unless impostors is nearest"),
    ],
)
def test_a_bad_axis_names_its_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        swept(**{name: text}).check_axes()
