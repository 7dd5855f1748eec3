"""The players' solvers take turns, so that a first picture never waits behind a whole class."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from mlviz.clock import thread_seconds
from mlviz.errors import InputError
from mlviz.player.protocol import USUAL, TimeBudget
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.cost import estimate
from mlviz.serving.queue import WorkQueue

HEAVY_FRAME_SECONDS = 0.05  # as estimated
HEAVY_SLOT_SECONDS = 0.5  # as measured
CROWDED_SECONDS = 5  # since anyone had to wait
CROWDED = TimeBudget(solving=0.05, drawing=0.04)
JAMMED = TimeBudget(solving=0.005, drawing=0.02)
JAMMED_REQUESTS = 3  # urgent ones in the queue; past that, first pictures come before any solving

# Python runs one thread at a time anyway. A heavy run is mostly in BLAS, and can use another core.
LIGHT = WorkQueue(max_running=1, max_waiting=500, overdue_seconds=0.25)
HEAVY = WorkQueue(max_running=1, max_waiting=8)

# Of each player's run: its key, whether it is estimated as heavy, and whether it last was slow.
_weights: WeakKeyDictionary[PlayerState, tuple[str, bool, bool]] = WeakKeyDictionary()
# How many urgent requests each player has made.
_urgent: WeakKeyDictionary[PlayerState, int] = WeakKeyDictionary()


class OutOfDate(Exception):
    """The player no longer wants this scene, or its address no longer means it."""


def crowded() -> bool:
    return time.monotonic() - LIGHT.last_wait < CROWDED_SECONDS


def _budget() -> TimeBudget:
    if LIGHT.n_waiting(rank=0) > JAMMED_REQUESTS:
        return JAMMED
    return CROWDED if crowded() else USUAL


def _looks_heavy(spec: SceneSpec) -> bool:
    try:
        return any(estimate(e).frame_seconds > HEAVY_FRAME_SECONDS for e in spec.experiments)
    except InputError:  # it will be refused at once
        return False


@contextmanager
def solver_slot(state: PlayerState, spec: SceneSpec, *, urgent: bool) -> Iterator[TimeBudget]:
    """Raises Busy if too many are waiting.

    A request that is not urgent raises OutOfDate if its player makes an urgent one while it waits,
    so that a changed setting never queues behind frames that will not be shown.
    """
    made = _urgent[state] = _urgent.get(state, 0) + urgent

    def give_way(_ahead: int) -> None:
        if not urgent and _urgent[state] != made:
            raise OutOfDate

    key, heavy, slow = _weights.get(state, ("", False, False))
    if key != spec.run_key:
        heavy, slow = _looks_heavy(spec), False
    with (
        state.lock,
        HEAVY.slot(wait=give_way) if heavy or slow else LIGHT.slot(not urgent, give_way),
    ):
        started = thread_seconds()
        yield _budget()
        _weights[state] = spec.run_key, heavy, thread_seconds() - started > HEAVY_SLOT_SECONDS
