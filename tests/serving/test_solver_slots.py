import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.link import read_link
from mlviz.serving import solver_slots
from mlviz.serving.queue import WorkQueue
from mlviz.serving.solver_slots import OutOfDate, solver_slot


def test_a_changed_setting_does_not_wait_behind_frames_of_the_old_one(monkeypatch):
    monkeypatch.setattr(solver_slots, "LIGHT", queue := WorkQueue(1, max_waiting=9))
    link, state = read_link({"data": "iris"}), PlayerState()

    def request(urgent):
        with solver_slot(state, SceneSpec(link.experiment, link.view), urgent=urgent):
            return "served"

    with ThreadPoolExecutor(2) as pool:
        with queue.slot():
            frames = pool.submit(request, False)
            while not (queue.length == 2 or frames.done()):
                time.sleep(0.01)
            change = pool.submit(request, True)
            with pytest.raises(OutOfDate):
                frames.result(60)
        assert change.result(60) == "served"
    assert request(False) == "served"
