"""Rows appear as their texts or thumbnails."""

import re

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from mlviz.figures.tasks import TASKS
from mlviz.player.scene import Scene
from mlviz.player.wire import encode
from mlviz.runs.run import Run
from mlviz.runs.view import View
from tests.support.readable import on_readable


def shown(run, **view):
    scene = Scene(run, View(**view))
    return scene.stage(), scene.frame(run.step(0), None)


def numbers(texts):
    return [int(re.search(r"=text (\d+)", text)[1]) for text in texts]


def nearest(run, count):
    """The first validation row, and its neighbours by scikit-learn."""
    train, validation = run.split.train, run.split.validation
    found = NearestNeighbors().fit(train.X).kneighbors(validation.X[:1], count)[1][0]
    return int(validation.rows[0]), train.rows[found].tolist()


def test_a_points_label_has_its_text_and_no_markup_of_the_users():
    base = shown(Run(on_readable()))[0]["panels"]["original"]["bases"]["cloud"]
    assert numbers(base["text"]) == base["customdata"]
    for text in base["text"]:
        assert "&lt;i&gt;&amp;amp;" in text and set(re.findall("<.*?>", text)) == {"<br>"}
        assert len(text) < 320


@pytest.mark.parametrize("kind", ["texts", "thumbnails"])
def test_the_chosen_point_and_its_neighbours_are_shown(kind):
    run = Run(on_readable(kind))
    row, neighbours = nearest(run, 3)
    chosen, before, _ = shown(run, point=row)[1]["inspector"]
    items = chosen["items"] + before["items"]
    if kind == "texts":
        assert numbers(item["text"] for item in items) == [row, *neighbours]
    else:
        assert [item["image"][0, 0] for item in items] == [row, *neighbours]


def test_retrieval_and_verification_show_texts():
    run = Run(on_readable())
    row, results = nearest(run, 5)
    lists = shown(run, task="retrieval", point=row)[1]["panels"]["learned"]["traces"]
    assert numbers(lists[-1]["text"])[:6] == [row, *results]
    pairs = shown(run, task="verification")[1]["panels"]["original"]["traces"][1]
    first, second = run.split.dataset.y[numbers(pairs["text"])].reshape(2, -1)
    assert (first == second).tolist() == [True] * 3 + [False] * 3


def test_the_stage_has_a_picture_for_each_point_and_none_of_a_test_row():
    run = Run(on_readable("thumbnails"))
    rows, pixels = shown(run)[0]["thumbnails"].values()
    assert rows == sorted(np.r_[run.split.train.rows, run.split.validation.rows])
    assert (pixels.reshape(len(rows), -1) == np.array(rows)[:, None]).all()


@pytest.mark.parametrize("kind", ["texts", "thumbnails"])
def test_what_is_sent_does_not_grow_with_the_rows(kind):
    run = Run(on_readable(kind, "euclidean", n=3000))
    for task in TASKS:
        stage, frame = shown(run, task=task, point=int(run.split.validation.rows[0]))
        assert len(encode(frame)) < 120_000 and len(encode(stage)) < 1_000_000, task
