import threading
import time
from itertools import count

import pytest

from mlviz import InputError
from mlviz.serving.jobs import Job
from mlviz.studies.base import Update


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
