from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mlviz import InputError, Stop
from mlviz.player.scene import Scene
from mlviz.reading.upload import Upload
from mlviz.runs import recording
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.limits import alternatives, check_playable
from mlviz.runs.run import Run
from mlviz.runs.view import View


def test_a_run_is_lazy_and_can_go_past_its_limit():
    experiment = Experiment("wine", "lmnn").with_settings({"max_iter": 10})
    run = Run(experiment)
    assert run.step(3).iteration == run.latest.iteration == 3 and run.stop is None
    assert run.step(11) is None and run.stop is Stop.LIMIT
    assert not run.adopt(experiment.with_settings({"mu": 0.3}))
    assert not run.adopt(experiment.with_settings({"max_iter": 5}))
    assert run.adopt(experiment.with_settings({"max_iter": 20})) and run.stop is None
    direct = run.experiment.estimator().fit(run.split.train.X, run.split.train.y)
    np.testing.assert_array_equal(run.step(20).metric.M, direct.get_mahalanobis_matrix())


def scores_at(run, iteration):
    """Of that step, or of the last before it."""
    run.advance(iteration)
    X = run.split.train.X[:20]
    return run.step(min(iteration, run.latest.iteration)).metric.within(0).table(X, X)


@pytest.mark.parametrize("entry", ENTRIES)
def test_forgotten_steps_come_back_exactly(entry, monkeypatch):
    monkeypatch.setattr(recording, "HISTORY_BYTES", 300)
    run = Run(Experiment.showcase(entry))
    seen = [scores_at(run, i) for i in range(10)]
    assert run.kept(2) is None
    for i in (2, 3, 0, 7, 1):
        np.testing.assert_array_equal(scores_at(run, i), seen[i])


def test_a_long_curve_is_thinned_evenly():
    settings = {"step_by": "projection", "gamma": 1000.0, "max_iter": 2501}
    run = Run(Experiment("iris", "itml").with_settings(settings))
    run.advance(np.inf)
    scored = [score.iteration for score in run.curve]
    assert run.stride == 8 and scored == [*range(11), *range(16, 2501, 8), 2501]


def test_errors_match_scikit_learn():
    run = Run(Experiment("breast-cancer", "lmnn"))
    step, (train, validation) = run.step(8), (run.split.train, run.split.validation)
    score, knn = run.score(step), KNeighborsClassifier(3).fit(step.metric.embed(train.X), train.y)
    accuracy = knn.score(step.metric.embed(validation.X), validation.y)
    assert score.validation_error == pytest.approx(1 - accuracy)
    assert score.train_error == pytest.approx(1 - knn.score(None, train.y))  # leave-one-out
    plain = 1 - KNeighborsClassifier(3).fit(train.X, train.y).score(validation.X, validation.y)
    assert run.scorer.validation_baselines == {"Euclidean": pytest.approx(plain)}
    raw = Run(run.experiment.with_settings({"scaling": "none"}))
    assert raw.scorer.validation_baselines["standardised"] == pytest.approx(plain)


def test_lmnn_held_out_risk_by_hand():
    run = Run(Experiment("wine", "lmnn"))
    step, train, losses = run.step(6), run.split.train, []
    for x, label in zip(run.split.validation.X, run.split.validation.y, strict=True):
        V, same = train.X - x, train.y == label
        squared = ((V @ step.metric.M) * V).sum(axis=1)
        targets = np.flatnonzero(same)[np.argsort((V[same] ** 2).sum(axis=1))[:3]]
        losses += [np.maximum(1 + squared[j] - squared[~same], 0).sum() for j in targets]
    assert run.score(step).held_out_risk == pytest.approx(np.mean(losses))


def test_the_solver_never_sees_held_out_rows(method):
    experiment = Experiment("wine", method.about.id)
    run, data = Run(experiment), experiment.dataset()
    X = data.X.copy()
    X[np.r_[run.split.validation.rows, run.split.test.rows]] *= 3
    other = Run(replace(experiment, own=Upload(replace(data, X=X))))
    np.testing.assert_array_equal(scores_at(other, 5), scores_at(run, 5))


@pytest.mark.parametrize("name", ["lmnn", "itml"])
def test_the_learned_picture_does_not_jump(name):
    settings = {"step_by": "projection", "max_iter": 150} if name == "itml" else {}
    run = Run(Experiment("wine", name).with_settings(settings))
    run.advance(np.inf)
    poses = np.array([score.orientation for score in run.curve])
    moves = np.linalg.norm(np.diff(poses, axis=0), axis=(1, 2)) / np.linalg.norm(poses[0])
    assert moves.max() < 0.5  # a flipped axis moves it by about 1.4


def test_what_cannot_be_played_has_alternatives_that_can():
    experiment = Experiment("dexter", "itml")
    with pytest.raises(InputError, match="20,000 × 20,000"):
        check_playable(experiment)
    offers = alternatives(experiment)
    assert list(offers) == [
        "Reduce with PCA",
        "Switch to HDSL",
        "Switch to Diagonal similarity",
        "Open ITML's showcase",
    ]
    assert all(Run(other).step(1) for other in offers.values())


def test_the_step_at_the_limit_is_the_last_until_the_limit_is_raised():
    experiment = Experiment("wine", "lmnn").with_settings({"max_iter": 3})
    run = Run(experiment)
    assert run.step(3).stop is Stop.LIMIT and run.step(2).stop is None
    assert "Validation error" in Scene(run, View()).frame_at(3, np.inf)["sentence"]
    assert run.adopt(experiment.with_settings({"max_iter": 5})) and run.step(3).stop is None
