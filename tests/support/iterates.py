"""Measures runs with NumPy and mlviz alone, so that it also runs in the browser."""

import json
import math
from urllib.parse import parse_qsl

import numpy as np

from mlviz.arrays import dense
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.player.wire import encode
from mlviz.runs.link import read_link


def iterates(query, count):
    """For each of the first steps: the objective, the error, and distances under its metric.

    It also draws the last, so that whatever the pictures need is tried.
    """
    link, state = read_link(dict(parse_qsl(query))), PlayerState()
    assert not link.notices, link.notices
    spec = SceneSpec(link.experiment, link.view)
    scene, run, rows = state.scene(spec), state.run(spec), []
    run.advance(count)
    for iteration in range(run.latest.iteration + 1):
        step, split = run.step(iteration), run.split
        table = dense(step.metric.table(split.validation.X[:4], split.train.X[:5]))
        error = run.score(step).validation_error
        rows.append([step.objective, np.nan_to_num(error), *table.ravel()])
    encode(scene.stage() | scene.figures() | scene.frame_at(run.latest.iteration, math.inf))
    return np.array(rows, dtype=float).tolist()


def all_iterates(queries, count):
    return json.dumps([iterates(query, count) for query in queries])
