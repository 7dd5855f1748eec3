"""A leaderboard, a sweep and a fit that follow the goal, and the recommendation."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlviz.cli import main
from mlviz.compare.comparison import for_file, public
from mlviz.compare.figures import leaderboard, sweep
from mlviz.compare.leaderboard import Leaderboard
from mlviz.compare.plan import Plan
from mlviz.compare.recommendation import fit_command, recommend
from mlviz.compare.standings import Standings
from mlviz.compare.sweep import Sweep, read_axis, sweepable
from mlviz.compare.tries import Tried, best_try
from mlviz.reading import Choices
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import read_link
from mlviz.serving.jobs import Job
from mlviz.studies.base import select
from tests.compare.test_comparison import untimed
from tests.runs.test_goals import classes, documents, on
from tests.support.tab import Tab


def finished(experiment):
    comparison = Plan(experiment, splits=4).comparison
    assert comparison.methods[0] == "contrastive"
    comparison = replace(comparison, methods=("contrastive",))
    return Standings(comparison, comparison.results())


def fit(capsys, *words):
    status, (out, err) = main([*words, "--json"]), capsys.readouterr()
    return json.loads(out) if status == 0 else err


def test_lda_and_logistic_regression_are_scikit_learns():
    experiment = on(data := classes(), "itml", k=1, scaling="none")
    rows, split = Leaderboard(experiment, 1, ("itml",)).results(), experiment.split()
    (C,) = select(rows, entry="Logistic regression")[0]["chosen"].split()[2:]
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto")
    for name, steps in {
        "Cosine": [KNeighborsClassifier(1, metric="cosine")],
        "Shrinkage LDA": [StandardScaler(), lda, KNeighborsClassifier(1)],
        "Logistic regression": [StandardScaler(), LogisticRegression(C=float(C))],
    }.items():
        model = make_pipeline(*steps).fit(data.X[split.train.rows], split.train.y)
        expected = 1 - model.score(data.X[split.test.rows], split.test.y)
        assert select(rows, entry=name)[0]["test_error"] == pytest.approx(expected)


def test_lda_finds_classes_in_the_difference_of_two_correlated_features():
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    X = rng.normal(size=(300, 8))
    X[:, 1] = X[:, 0] + 0.06 * (y + rng.normal(0, 0.2, 300))
    experiment = on(replace(classes(), X=X, y=y, class_names=("a", "b", "c")), "itml")
    comparison = Leaderboard(experiment, 5, ("itml",))
    standings = Standings(comparison, comparison.results())
    plain = make_pipeline(LinearDiscriminantAnalysis(), KNeighborsClassifier(3))
    reference = 1 - cross_val_score(plain, X, y).mean()
    assert standings.all["Shrinkage LDA"].error < reference + 0.05
    assert "LinearDiscriminantAnalysis()" in recommend(standings).code


def test_the_test_rows_choose_no_setting_and_no_step():
    data = classes(is_embedding=True)
    X = data.X.copy()
    X[on(data).split().test.rows] = np.random.default_rng(0).normal(size=8)
    before, after = (
        untimed(Leaderboard(on(d), 1, ("contrastive",), tuned=True).results())
        for d in (data, replace(data, X=X))
    )
    assert before != after and public(before, False) == public(after, False)
    assert not any("test" in name for row in public(before, False) for name in row)


def test_where_labels_say_nothing_it_keeps_the_cosine():
    found = recommend(finished(on(classes(signal=0, is_embedding=True))))
    assert (found.advice, found.code) == ("Keep the cosine.", "mlviz fit euclidean t.npz")


def test_query_document_pairs_are_ranked_by_ndcg_and_learning_is_recommended():
    standings = finished(on(documents()))
    assert recommend(standings).advice.startswith("Use Contrastive")
    rows = [row for standing in standings.all.values() for row in standing.rows]
    (table,), goal = leaderboard.draw(standings.comparison, rows).tables, standings.comparison.goal
    ndcg = np.mean([row["validation_nDCG@10"] for row in for_file(rows[:4], goal)])
    assert table.header[1] == "Validation nDCG@10" and table.rows[0][1].startswith(f"{ndcg:.1%}")
    assert "★ highest" in table.rows[0][-1]


@pytest.mark.parametrize(
    ("lmnn", "lda", "advice"),
    [(0.1, 0.2, "Use LMNN"), (0.1, 0.105, "Use Shrinkage LDA"), (0.295, 0.3, "Keep Euclidean, st")],
)
def test_a_simpler_entry_is_recommended_if_it_is_as_good(lmnn, lda, advice):
    comparison = Leaderboard(Experiment("iris", "lmnn"), 5, ("lmnn",))
    errors = {"LMNN": lmnn, "Shrinkage LDA": lda, "Whitening": 0.298}
    rows = [
        entry.row(split, {"validation_error": errors.get(entry.name, 0.3), "n_validation": 100})
        for entry, split in comparison.fits
    ]
    assert recommend(Standings(comparison, rows)).advice.startswith(advice)
    assert recommend(Standings(comparison, rows[:-1])) is None


def test_a_try_is_taken_only_if_it_leads_the_defaults_steadily():
    def splits(*early):
        return [[Tried((), 3, False, error), Tried((), 40, True, 0.2)] for error in early]

    assert best_try(splits(0.1, 0.12, 0.11)) == ((), 3)
    assert best_try(splits(0.0, 0.3, 0.25)) == ((), None)


def test_the_link_and_the_command_give_the_run_that_was_scored(capsys):
    experiment = Experiment("digits", "itml").with_settings(
        {"goal": "retrieval", "new_classes": True, "max_rows": 300}
    )
    comparison = Leaderboard(experiment, 1, ("itml",), tuned=True)
    standings = Standings(comparison, comparison.results())
    (entry,) = standings.learned
    link = read_link(standings.first_split(entry)[0])
    assert (link.experiment, link.step) == entry.run() and not link.notices
    early = next(t for t in entry.rows[0]["tried"] if t.settings and not t.is_last)
    for tried in (early, entry.rows[0]["tried"][-1]):
        chosen = experiment.with_settings(dict(tried.settings))
        command = fit_command(chosen, None if tried.is_last else tried.step)
        figures = fit(capsys, *shlex.split(command)[1:])
        assert figures["steps"] == tried.step
        assert figures["validation_scores"]["learned"]["MAP@R"] == pytest.approx(1 - tried.error)
    cosine = figures["test_scores"]["cosine"]["MAP@R"]
    assert cosine == pytest.approx(1 - standings.all["Cosine"].rows[0]["test_error"])


def test_the_command_reads_a_file_as_the_upload_was_read():
    choices = Choices(label="my kind", roles=(("id", "group"),), decimal="comma", embed=True)
    upload = Upload(classes(), "a b.csv", "pairs.csv", choices)
    words = shlex.split(fit_command(Experiment.on(upload, "itml"), 3))
    assert words[:6] == ["mlviz", "fit", "itml", "a b.csv", "--pairs", "pairs.csv"]
    assert {"my kind", "id=group", "decimal=comma", "max_iter=3", "--embed"} <= set(words)


def test_a_fit_stops_by_the_goal_only_when_one_is_given(capsys):
    words = ["fit", "contrastive", "digits", "--set", "max_rows=400", "--set", "n_steps=120"]
    plain = fit(capsys, *words)
    assert (plain["steps"], plain["goal"]) == (120, "classification") and "goal_score" not in plain
    words += ["--set", "goal=retrieval", "--set", "new_classes=true"]
    best, last = fit(capsys, *words), fit(capsys, *words, "--stop", "last")
    assert best["settings"]["max_iter"] == best["steps"] < last["steps"] == 120
    scores = [figures["validation_scores"]["learned"]["MAP@R"] for figures in (best, last)]
    assert scores[0] > scores[1] and "chosen on the validation rows" in best["notes"][-1]
    assert "6 classes" in fit(capsys, "fit", "lmnn", "iris", "--set", "new_classes=true")


def test_a_sweep_draws_the_score_that_rises():
    experiment = on(classes(), "itml", goal="verification")
    comparison = Sweep(experiment, 1, (read_axis(experiment, "gamma", "0.1,1"),))
    rows = comparison.results()
    (chart,) = sweep.draw(comparison, rows).charts
    aucs = [1 - row["validation_error"] for row in select(rows, kind="learned")]
    low, high = chart.layout["yaxis"]["range"]
    assert chart.traces[-1]["y"] == aucs and min(aucs) > 0.5 and low < min(aucs) < high
    assert not {"goal", "new_classes", "k"} & set(sweepable(experiment))


def test_old_links_are_not_tuned_and_idle_knobs_are_not_shown(monkeypatch):
    monkeypatch.setattr(Job, "watch", lambda job: None)

    def shown(path, query):
        names = {item["action"]["name"] for item in Tab(path, query).elements("control")}
        return names & {"goal", "new_classes", "k"}

    assert not Tab("compare", "data=wine&methods=lmnn").page.plan.comparison.tuned
    assert Tab("compare", "data=wine").keys["tune"] == "true"
    assert shown("compare", "data=wine") == {"goal", "k"}
    assert shown("compare", "data=digits&goal=retrieval") == {"goal", "new_classes"}
    assert shown("", "data=wine&method=itml") == {"k"}
