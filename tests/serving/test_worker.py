"""The worker process: its results, its failures, and that nothing can leave a study waiting."""

import gc
import itertools
import math
import os
import random
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil
import pytest

from mlviz import InputError
from mlviz.paths import SITE
from mlviz.serving import worker as worker_module
from mlviz.serving.memory import OverBudget, budget
from mlviz.serving.worker import Worker
from mlviz.studies.base import Update

alive = weakref.WeakSet()  # in the worker: the studies that it still holds


def no_slices():
    worker_module.SLICE_SECONDS = -1


def counting(name="", limit=None):
    for step in itertools.islice(itertools.count(), limit):
        yield Update(0, name, [{"name": name, "step": step}])


def tracked(name=""):
    alive.add(steps := counting(name))
    return steps


def census():
    yield Update(0, "", [{"alive": len(alive)}])


def refusing():
    yield from counting(limit=1)
    raise InputError("Too few rows.")


def slow():
    while True:
        time.sleep(0.02)
        yield Update(0, "")


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def rows(updates):
    return [row for update in updates for row in update.rows]


@pytest.fixture(scope="module")
def worker():
    yield (worker := Worker(no_slices))
    psutil.Process(worker.launch()).kill()


def test_quick_updates_come_as_one_slice(monkeypatch):
    monkeypatch.setattr(worker_module, "SLICE_SECONDS", math.inf)
    (only,) = worker_module._slices(counting(limit=50))
    assert len(only.rows) == 50


def test_rows_and_errors_arrive_from_a_process_of_low_priority(worker):
    assert rows(worker.updates(partial(counting, "a", 3))) == rows(counting("a", 3))
    refused = worker.updates(refusing)
    assert next(refused).rows
    with pytest.raises(InputError, match="Too few rows"):
        list(refused)
    with pytest.raises(RuntimeError, match="ValueError"):
        next(worker.updates(partial(math.sqrt, -1)))
    if hasattr(os, "nice"):
        assert psutil.Process(worker.launch()).nice() == min(os.nice(0) + 5, 19)


def test_a_study_that_cannot_be_sent_harms_no_other(worker):
    other = worker.updates(counting)
    next(other)
    with pytest.raises(TypeError, match="pickle"):
        next(worker.updates(partial(iter, counting())))
    assert next(other).rows[0]["step"] == 1


def test_the_study_that_has_had_least_time_ranks_first(worker, monkeypatch):
    ranks, slot = [], worker._queue.slot
    monkeypatch.setattr(worker._queue, "slot", lambda rank=0: ranks.append(rank) or slot(rank))
    served, fresh = worker.updates(slow), worker.updates(counting)
    next(served), next(served), next(fresh)
    first, second, third = (rank for rank in ranks if rank >= 0)
    assert first == third < second


def test_a_dropped_study_frees_its_state_and_its_share(worker):
    gc.collect()
    before, study = budget().used, worker.updates(tracked, 1000)
    next(study)
    assert rows(worker.updates(census)) == [{"alive": 1}] and budget().used == before + 1000
    del study
    assert budget().used == before
    until(lambda: rows(worker.updates(census)) == [{"alive": 0}])
    with pytest.raises(OverBudget, match="This work needs"):
        next(worker.updates(counting, budget().n_bytes + 1))


def test_studies_dropped_in_any_thread_or_lost_in_a_crash_leave_nothing_held(worker):
    def visit(seed):
        rng, name = random.Random(seed), str(seed)
        study = worker.updates(partial(tracked, name))
        try:
            for step in range(rng.randrange(4)):
                assert next(study).rows == [{"name": name, "step": step}]
        except InputError as error:
            assert "work was lost" in str(error)
        if rng.random() < 0.5:
            cycle = [study]
            cycle.append(cycle)  # only a collection frees it, wherever that strikes
        if seed == 200:
            psutil.Process(worker.launch()).kill()

    thresholds = gc.get_threshold()
    gc.set_threshold(10)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(visit, range(400), timeout=600))
    finally:
        gc.set_threshold(*thresholds)
    gc.collect()
    until(lambda: rows(worker.updates(census)) == [{"alive": 0}])
    until(lambda: not (worker._queue._waiting or worker._queue._since))


def test_a_crash_loses_the_work_and_the_next_study_starts_a_new_worker(worker):
    paused = worker.updates(counting)
    next(paused)
    for study in (worker.updates(partial(os._exit, 1)), paused):
        with pytest.raises(InputError, match="work was lost"):
            next(study)
    assert len(rows(worker.updates(partial(counting, "a", 3)))) == 3


def test_the_worker_ends_when_the_server_is_killed():
    code = "from mlviz.serving.worker import Worker as W; w = W(int); print(w.launch()); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", code], cwd=SITE, **pipes) as server:
        process = psutil.Process(int(server.stdout.readline()))
        server.kill()
    with suppress(psutil.NoSuchProcess):
        until(lambda: process.status() == psutil.STATUS_ZOMBIE)
