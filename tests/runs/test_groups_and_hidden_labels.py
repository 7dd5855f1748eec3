"""Tasks, domains, hidden labels and unseen classes: who sees what, and who votes on whom."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mlviz import InputError
from mlviz.figures.tasks import TASKS
from mlviz.player.scene import Scene
from mlviz.player.wire import encode
from mlviz.runs.experiment import Experiment
from mlviz.runs.lmnn_baseline import ALONE, GLOBAL
from mlviz.runs.run import Run
from mlviz.runs.view import View


def plain_error(voters, queries):
    return 1 - KNeighborsClassifier(1).fit(*voters[:2]).score(*queries[:2])


def run_of(data, method="euclidean", **settings):
    return Run(Experiment(data, method).with_settings({"k": 1, **settings}))


def test_a_fraction_of_each_class_keeps_its_label_and_only_those_vote():
    split = (run := run_of("wine", labeled_fraction=0.2)).split
    assert np.bincount(split.train.y).tolist() == [7, 9, 6] and len(split.unlabeled.rows) == 84
    np.testing.assert_allclose(
        np.vstack([split.train.X, split.unlabeled.X]).mean(axis=0), 0, atol=1e-12
    )
    assert run.curve[0].validation_error == pytest.approx(
        plain_error(split.train, split.validation)
    )
    assert np.bincount(run_of("wine", labeled_fraction=0.0).split.train.y).tolist() == [2, 2, 2]


def test_tasks_vote_among_themselves():
    train, validation = (run := run_of("tasks", noise_scale=10.0)).split.train, run.split.validation
    errors = [plain_error(*(p.only(p.groups == t) for p in (train, validation))) for t in range(4)]
    assert run.curve[0].validation_error == pytest.approx(np.mean(errors))
    assert ALONE in run.baselines(validation)


@pytest.mark.parametrize(("data", "target", "voters"), [("domains", 1, 0), ("transfer", 3, 3)])
def test_only_the_target_is_scored_and_short_of_labels(data, target, voters):
    split = (run := run_of(data)).split
    assert set(np.r_[split.validation.groups, split.test.groups, split.unlabeled.groups]) == {
        target
    }
    expected = plain_error(split.train.only(split.train.groups == voters), split.validation)
    assert run.curve[0].validation_error == pytest.approx(expected)


def test_no_person_is_in_two_parts():
    split = run_of("faces-unseen").split
    people = [set(part.y) for part in (split.train, split.validation, split.test)]
    assert list(map(len, people)) == [24, 8, 8] and len(set.union(*people)) == 40


def test_curved_methods_are_shown_beside_global_lmnn():
    for method, settings, shown in (
        ("plml", {}, True),
        ("itml", {"kernel": True}, True),
        ("itml", {}, False),
    ):
        run = run_of("moons", method, **settings)
        assert (GLOBAL in run.baselines(run.split.validation)) == shown


@pytest.mark.parametrize("entry", ["isd", "laplacian", "arc-t", "daml", "tml"])
def test_hidden_labels_and_test_rows_change_nothing_that_is_shown(entry, monkeypatch):
    def shown():
        run = Run(Experiment.showcase(entry))
        frames = [Scene(run, View(task=t)).frame(run.step(2), run.step(1)) for t in TASKS]
        return encode({"frames": frames, "curves": Scene(run, View()).curves.figures()})

    expected, honest = shown(), Experiment.split

    def spoiled(self):
        split = honest(self)
        unlabeled = split.unlabeled._replace(y=split.unlabeled.y[::-1])
        return replace(split, unlabeled=unlabeled, test=split.test._replace(X=0 * split.test.X))

    monkeypatch.setattr(Experiment, "split", spoiled)
    assert shown() == expected


def test_any_method_runs_or_says_why_on_a_target_without_labels(method):
    if method.about.id in ("arc-t", "tml"):
        with pytest.raises(InputError, match="labelled rows"):
            run_of("domains", method.about.id, labeled_fraction=0.0)
    else:
        assert run_of("domains", method.about.id, labeled_fraction=0.0).step(1).iteration == 1


def test_whitening_sees_unlabelled_rows_too():
    few, every = (run_of("wine", "whitening", labeled_fraction=f).step(1) for f in (0.05, 1.0))
    np.testing.assert_allclose(few.metric.M, every.metric.M)
