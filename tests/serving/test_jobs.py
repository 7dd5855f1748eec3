"""Jobs wait for their turn, say so, and give their place back whatever happens."""

import threading
import time

import pytest

from mlviz import InputError
from mlviz.serving import jobs
from mlviz.serving.queue import WorkQueue
from mlviz.studies.base import Update


@pytest.fixture(autouse=True)
def one_at_a_time(monkeypatch):
    monkeypatch.setattr(jobs, "JOBS", WorkQueue(1, max_waiting=1))
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 600)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def endless():
    while True:
        time.sleep(0.01)
        yield Update(0.5, "Working", [{}])


def test_a_job_says_that_it_waits_and_starts_when_another_stops():
    first, second, third = (jobs.Job(endless()) for _ in range(3))
    first.watch()
    until(lambda: first.rows)
    second.watch()
    until(lambda: second.latest.doing == "Waiting for 1 job to end")
    third.watch()
    until(lambda: "server is full" in third.latest.doing)
    assert not (second.rows or third.rows)
    first.stopped = True
    until(lambda: second.rows)
    second.stopped = True
    until(lambda: third.watch() or third.rows)
    third.stopped = True


def test_a_job_that_fails_says_why_and_frees_its_place():
    def failing(error):
        yield Update(0, "Working", [{}])
        raise error

    for error, words in (InputError("No."), "No."), (MemoryError, "memory"), (KeyError, "log"):
        job = jobs.Job(failing(error))
        job.watch()
        until(lambda job=job: job.finished)
        assert job.rows and words in job.error


def test_a_job_whose_thread_could_not_start_is_started_by_the_next_look(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    job = jobs.Job(iter([Update(1, "Done")]))
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(threading.Thread, "start", refuse)
        job.watch()
    job.watch()
    until(lambda: job.finished)
