"""The players' solvers take turns, so that a first picture never waits behind a whole class."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import streamlit as st

from mlviz.clock import thread_seconds
from mlviz.errors import InputError
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.serving.queue import HEAVY, LIGHT, Busy
from mlviz.ui.session import Session
from mlviz.ui.shell import as_text
from mlviz.ui.widgets import catch_up
from mlviz.words import counted

HEAVY_FRAME_SECONDS = 0.05  # as estimated
HEAVY_TURN_SECONDS = 0.5  # as measured
CROWDED_SECONDS = 5  # since anyone had to wait
JAMMED_PAGES = 3  # under way at once: a first picture then comes before any solving
FIRST_NOTICE_SECONDS, NOTICE_SECONDS = 1.5, 4


class Pace(NamedTuple):
    solving: float  # seconds, after which a request shows its progress and can be abandoned
    drawing: float  # seconds
    telling: int  # milliseconds between a playing player's reports of its step


ALONE, CROWDED, JAMMED = Pace(0.16, 0.08, 400), Pace(0.05, 0.04, 3000), Pace(0.005, 0.02, 3000)


def _pace() -> Pace:
    if LIGHT.n_rushing > JAMMED_PAGES:
        return JAMMED
    return CROWDED if time.monotonic() - LIGHT.last_wait < CROWDED_SECONDS else ALONE


def _looks_heavy(experiment: Experiment) -> bool:
    try:
        return estimate(experiment).frame_seconds > HEAVY_FRAME_SECONDS
    except InputError:  # it will be refused at once
        return False


@contextmanager
def turn(session: Session, *, urgent: bool) -> Iterator[Pace]:
    """Raises Busy if too many are waiting."""
    runs = [run for run in (session.experiment, session.pinned) if run]
    if session.weighed[0] != session.run_key:
        session.weighed = session.run_key, any(map(_looks_heavy, runs))
    key, heavy = session.weighed
    notice_due = time.monotonic() + FIRST_NOTICE_SECONDS

    def wait(ahead: int) -> None:
        nonlocal notice_due
        catch_up()  # this also ends a script that another has replaced
        if time.monotonic() > notice_due:
            notice_due += NOTICE_SECONDS
            st.toast(f"Waiting for the server, behind {counted(ahead, 'other run')}.")

    with HEAVY.turn(0, wait) if heavy else LIGHT.turn(not urgent, wait):
        started = thread_seconds()
        yield _pace()
        slow = thread_seconds() - started > HEAVY_TURN_SECONDS
        if slow or heavy:  # one slow turn, as for compiling, does not count for ever
            session.weighed = key, slow or any(map(_looks_heavy, runs))


def show_refusal(error: InputError) -> None:
    st.info(as_text(str(error)))
    if isinstance(error, Busy):
        st.button("Try again")


def prepare(session: Session) -> None:
    """Make the session's scene, if it has none. Raises InputError if there can be none."""
    if not session.has_scene:
        with turn(session, urgent=True):
            session.scene()
