"""One server among many visitors: the worker, the queue of jobs, and the common runs."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from mlviz import InputError
from mlviz.classroom.lessons import course
from mlviz.player import shared_runs as common
from mlviz.runs.link import read_link
from mlviz.runs.recording import Recording
from mlviz.serving import jobs
from mlviz.serving.queue import WorkQueue
from mlviz.serving.worker import Worker
from mlviz.studies.base import Update
from mlviz.studies.large_n import Descents, Variance
from mlviz.ui import feed
from mlviz.ui.lesson_desk import LessonDesk
from mlviz.ui.session import Session


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_worker_gives_a_studys_rows_and_errors_and_outlives_a_crash():
    worker, study = Worker(), Variance(data="wine", repeats=100)

    def rows():
        return [row | {"seconds": 0} for update in worker.updates(study.run) for row in update.rows]

    expected = [row | {"seconds": 0} for row in study.results()]

    try:
        assert rows() == expected
        with pytest.raises(InputError, match="must be a whole number"):
            next(worker.updates(partial(read_link({}).experiment.with_text, "seed", "x")))
        with pytest.raises(RuntimeError, match="ValueError"):
            next(worker.updates(partial(math.sqrt, -1)))
        long = worker.updates(Descents("digits", steps=5000).run)
        next(long)
        worker.launch().kill()
        with pytest.raises(InputError, match="work was lost"):
            next(long)
        assert rows() == expected
    finally:
        worker.launch().kill()


def test_a_job_says_that_it_waits_and_starts_when_another_stops(monkeypatch):
    monkeypatch.setattr(jobs, "JOBS", WorkQueue(1, room=1))
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 600)

    def endless():
        while True:
            time.sleep(0.01)
            yield Update(0.5, "Working", [{}])

    first, second, third = (jobs.Job(endless()) for _ in range(3))
    first.watch(120)
    second.watch()
    until(lambda: second.latest.doing == "Waiting for 1 job to end")
    third.watch()
    until(lambda: "server is full" in third.latest.doing)
    assert not (second.rows or third.rows)
    first.stop()
    until(lambda: second.rows)
    second.stop()
    until(lambda: third.watch() or third.rows)
    third.stop()


def test_a_class_shares_a_lessons_run_until_someone_changes_it(monkeypatch):
    monkeypatch.setattr(common, "_runs", {})
    starts, start = [], Recording.start
    monkeypatch.setattr(Recording, "start", lambda run: starts.append(run) or start(run))

    def student(_):
        desk = LessonDesk()
        desk.open(next(iter(course())))
        desk.reveal(None)
        while not desk.session.has_scene or not desk.session.scene().progress().stop:
            with desk.session.held():
                feed.answer(desk.session, feed.Request())
        return desk.session

    with ThreadPoolExecutor(6) as pool:
        one, *others = pool.map(student, range(6))
    assert len(starts) == 1 and all(other.ensure_run() is starts[0] for other in others)
    lessons = one.experiment
    one.edit(lessons.with_settings({"max_iter": lessons.limit + 1}))
    assert one.ensure_run() is not starts[0] and starts[0].experiment == lessons


def test_only_the_front_pages_run_is_common_in_the_playground():
    for query, shared in ({}, True), ({"data": "iris"}, False), ({"data": "drawing"}, False):
        first, second = (Session(read_link(query)).ensure_run() for _ in range(2))
        assert (first is second) == shared
