import threading
import time
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz import InputError
from mlviz.knobs import knobs_of
from mlviz.serving.jobs import Job
from mlviz.studies.base import Update
from mlviz.studies.catalogue import PAGES
from mlviz.studies.large_n import Draws
from mlviz.studies.sparse_table import SparseTable
from mlviz.ui.desk import Desk
from tests.ui.test_link import values

STUDIES = [study for studies in PAGES.values() for study in studies]


@given(st.data(), st.sampled_from(STUDIES))
def test_links_round_trip(data, kind):
    desk, other = Desk(STUDIES), Desk(STUDIES)
    desk.open(kind.id)
    for knob in knobs_of(kind).values():
        assert knob.help and knob.allows(knob.default, widget=True)
        desk.change(knob, data.draw(values(knob)))
    other.follow(desk.query())
    assert other.study() == desk.study() and not other.notices


@pytest.mark.parametrize("query", [{"part": "none"}, {"n_points": "1e9"}, {"data": "x"}, {"a": ""}])
def test_a_bad_link_gives_a_notice_and_the_default(query):
    desk = Desk(STUDIES)
    desk.follow(query)
    assert desk.study() == Draws() and next(iter(query)) in desk.notices[0]


def test_revealing_keeps_the_results_and_new_settings_hide_them():
    desk = Desk([SparseTable])
    job = desk.job(desk.study())
    desk.change(desk.knobs["reveal"], True)
    assert desk.study().reveal and desk.job(desk.study()) is job
    desk.change(desk.knobs["weighting"], "sqrt")
    assert not desk.study().reveal and desk.job(desk.study()) is not job


def settle(others):
    """Wait for every thread that began since `others` to end."""
    for thread in set(threading.enumerate()) - others:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("pause", [Job.stop, Job.leave])
def test_a_job_ends_its_thread_and_goes_on_where_it_was(pause):
    def numbers():
        for number in count():
            time.sleep(0.001)
            yield Update(0, "", [{"number": number}])

    job, others = Job(numbers()), set(threading.enumerate())
    sizes = [0]
    for _ in range(3):
        job.resume()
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
