"""Rows that were fixed, broken or probably mislabelled: in the player, the dialog and CSV files."""

import copy
import csv
import gc
import io
import weakref
from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.mislabelled import precision_and_recall
from mlviz import InputError
from mlviz.export.mistakes import changed_votes
from mlviz.export.relearn import finished
from mlviz.export.suspects import draw_folds, find_suspects, held_out_neighbours
from mlviz.pages.visitor import Visitor
from mlviz.player.scene import Scene, possible_view
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from mlviz.runs.view import View
from tests.export.cases import upload
from tests.support.readable import NAMES, readable
from tests.support.tab import Tab


@pytest.fixture(scope="module")
def voted():
    """A run, and by scikit-learn its validation rows' labels and votes before and at step 5."""
    run = Run(upload(readable(), "nca", k=1))
    train, validation = run.split.train, run.split.validation
    before, now = (
        KNeighborsClassifier(1).fit(train.X @ L.T, train.y).predict(validation.X @ L.T)
        for L in (np.eye(6), run.step(5).metric.L)
    )
    true, rows = validation.y, validation.rows
    kinds = {"fixed": (before != true) & (now == true), "broken": (before == true) & (now != true)}
    assert all(kept.any() for kept in kinds.values())
    return run, true, now, {kind: sorted(rows[kept].tolist()) for kind, kept in kinds.items()}


def listed(run, **view):
    (group,) = Scene(run, View(task="knn", **view)).frame(run.step(5), None)["inspector"]
    return [item["change"]["point"] for item in group["items"]]


def test_each_cell_lists_its_rows(voted):
    run, true, now, changed = voted
    for a, b in np.ndindex(3, 3):
        rows = sorted(run.split.validation.rows[(true == a) & (now == b)])
        assert listed(run, listed="cell", true_class=a, voted_class=b) == rows
    assert {kind: listed(run, listed=kind) for kind in changed} == changed
    assert "from 0 to 2" in possible_view(run, View(true_class=3))[1][0]


def exporting(dataset, **query):
    visitor = Visitor()
    visitor.upload = Upload(dataset)
    tab = Tab("", {"data": "upload", "method": "nca", "k": 1, **query}, visitor)
    tab.frames(first=5, count=1)
    return tab.view(dialog="export")


def worked(tab, label):
    tab.press(label).view(dialog="export")
    while tab.reply["refresh"]:
        tab.view(dialog="export")
    return tab


def saved(tab, label):
    (button,) = (item for item in tab.elements("button") if item["label"] == label)
    return tab.download(button["download"]).data


def records(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_fixed_and_broken_rows_are_read_and_saved_with_ids_and_texts(voted):
    dataset = readable()
    dataset = replace(dataset, origin=dataset.origin._replace(rows=np.arange(150) + 1000))
    tab = exporting(dataset, step=5)
    for (kind, rows), shown in zip(voted[3].items(), tab.elements("rows"), strict=True):
        lines = records(saved(tab, f"{kind.capitalize()} rows"))
        assert [line["id"] for line in lines] == [f"id-{row}" for row in rows]
        assert [line["row"] for line in lines] == [cells[0] for cells in shown["cells"]]
        for line, row in zip(lines, rows, strict=True):
            assert line["row"] == str(row + 1000) and line["text"] == "'" + dataset.texts[row]
            assert (line["vote now"] == line["label"]) == (kind == "fixed")


def test_the_dialog_refits_finds_a_wrong_label_and_frees_both_with_the_run():
    dataset = readable()
    X, y = dataset.X + 30 * np.eye(6)[dataset.y], dataset.y.copy()
    y[[3, 40, 77]] = 2, 0, 1
    tab = exporting(replace(dataset, X=X, y=y), step=5)
    assert "all 150 rows" in worked(tab, "Refit on all rows").words
    assert np.load(io.BytesIO(saved(tab, "W and b")))["W"].shape == (6, 6)
    assert b"IndexFlatL2" in saved(tab, "FAISS script")

    lines = records(saved(worked(tab, "Find mislabelled rows"), "Probably mislabelled rows"))
    run = weakref.ref(tab.page.player.run(tab.page.scene_spec()))
    planted = sorted({3, 40, 77} - set(run().split.test.rows.tolist()))
    found = {int(line["row"]): line["suggested label"].lstrip("'") for line in lines}
    assert found == {row: NAMES[row % 3] for row in planted} and planted
    tab.page.player.clear()
    gc.collect()
    assert run() is None


def test_a_refit_stops_at_the_step_on_screen_only_if_asked_to():
    tab = exporting(readable(), method="contrastive", n_steps=20, step=2)
    assert "rows in 2 steps" in worked(tab, "Refit for 2 steps").words
    assert "rows in 20 steps" in worked(tab, "Refit on all rows").words


def test_a_rows_own_label_and_the_test_rows_do_not_change_its_neighbours():
    dataset, rows = readable(), np.arange(120)
    X, y = dataset.X.copy(), dataset.y.copy()
    own_fold = draw_folds(dataset, rows, 0) == 0
    y[rows[own_fold]], y[120:], X[120:] = 1, 0, 99
    first, second = (
        finished(held_out_neighbours(upload(d, "nca", scaling="whiten"), d, rows, 4, 5))
        for d in (dataset, replace(dataset, X=X, y=y))
    )
    np.testing.assert_array_equal(first[own_fold], second[own_fold])
    assert not own_fold[first[own_fold]].any() and (first != second).any()


def test_copies_share_a_fold():
    folds = draw_folds(replace(readable(), together=np.arange(150) // 2), np.arange(150), 0)
    assert (folds[::2] == folds[1::2]).all() and np.bincount(folds).tolist() == [50] * 3


def test_a_rare_class_is_not_called_mislabelled_and_tiny_ones_are_refused():
    dataset = readable()
    X, y = dataset.X + 30 * np.eye(6)[dataset.y], np.r_[3, dataset.y[1:]]
    rare = upload(replace(dataset, X=X, y=y, class_names=[*NAMES, "rare"]), "euclidean")
    assert not len(finished(find_suspects(rare, rare.split(), 1)).table.rows)
    tiny = upload(replace(dataset, y=np.arange(150) // 4, class_names=["c"] * 38), "euclidean")
    with pytest.raises(InputError, match="too small"):
        next(find_suspects(tiny, tiny.split(), 1))


def test_a_shift_between_domains_is_not_taken_for_wrong_labels():
    shifted = Experiment("domains", "euclidean")
    with pytest.raises(InputError, match="Another domain"):
        next(find_suspects(shifted, shifted.split(), 1))


def test_most_suspects_are_planted_wrong_labels():
    precision, recall = precision_and_recall(Experiment("digits", "contrastive"), seed=1)
    assert precision > 0.85 and recall > 0.65


def test_with_new_classes_too_only_other_folds_vote():
    experiment = Experiment("digits", "euclidean").with_settings({"new_classes": True})
    dataset, rows = experiment.dataset(), np.arange(200)
    voters = finished(held_out_neighbours(experiment, dataset, rows, 1, 3))
    folds = draw_folds(dataset, rows, 0)
    assert (voters >= 0).all() and (folds[voters] != folds[:, None]).all()


def test_the_tables_have_all_rows_even_if_the_curves_score_a_sample(voted):
    run = voted[0]
    sampled, metric = copy.copy(run.scorer), run.step(5).metric
    sampled.max_queries = 3
    some, every = (changed_votes(scorer, metric)["fixed"].rows for scorer in (sampled, run.scorer))
    assert list(some) == list(every) != []
