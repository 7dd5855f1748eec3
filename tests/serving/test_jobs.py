"""Jobs wait for their turn, say so, and give their place back whatever happens."""

import threading
import time
from itertools import count

import pytest

from mlviz import InputError
from mlviz.serving import jobs
from mlviz.serving.jobs import Job
from mlviz.serving.queue import WorkQueue
from mlviz.studies.base import Update


@pytest.fixture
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


def test_a_job_says_that_it_waits_and_starts_when_another_stops(one_at_a_time):
    first, second, third = (Job(endless()) for _ in range(3))
    first.watch()
    until(lambda: first.rows)
    second.watch()
    until(lambda: second.latest.doing == "Waiting for 1 job to end")
    third.watch()
    until(lambda: "server is busy" in third.latest.doing)
    assert not (second.rows or third.rows)
    first.stopped = True
    until(lambda: second.rows)
    second.stopped = True
    until(lambda: third.watch() or third.rows)
    third.stopped = True


def test_a_job_whose_thread_could_not_start_is_started_by_the_next_look(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    job = Job(iter([Update(1, "Done")]))
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(threading.Thread, "start", refuse)
        job.watch()
    job.watch()
    until(lambda: job.finished)


def settle(others):
    """Wait for every thread that began since `others` to end."""
    for thread in set(threading.enumerate()) - others:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("pause", [lambda job: setattr(job, "stopped", True), Job.leave])
def test_a_job_ends_its_thread_and_goes_on_where_it_was(pause):
    def numbers():
        for number in count():
            time.sleep(0.001)
            yield Update(0, "", [{"number": number}])

    job, others = Job(numbers()), set(threading.enumerate())
    sizes = [0]
    for _ in range(3):
        job.stopped = False
        while len(job.rows) == sizes[-1]:
            job.watch()
        pause(job)
        settle(others)
        sizes.append(len(job.rows))
    assert [row["number"] for row in job.rows] == list(range(sizes[-1])) and not job.finished


@pytest.mark.parametrize(
    ("error", "message"), [(InputError("Too few."), "Too few."), (KeyError("secret"), "log")]
)
def test_a_failed_job_keeps_its_rows_and_has_a_plain_message(error, message):
    def failing():
        yield Update(0, "", [{"number": 1}])
        raise error

    job, others = Job(failing()), set(threading.enumerate())
    job.watch()
    settle(others)
    assert job.finished and job.rows and message in job.error and "secret" not in job.error
