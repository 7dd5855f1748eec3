"""The players' solvers take turns, so that a first picture never waits behind a whole class."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from mlviz.clock import thread_seconds
from mlviz.errors import InputError
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.cost import estimate
from mlviz.serving.queue import WorkQueue

HEAVY_FRAME_SECONDS = 0.05  # as estimated
HEAVY_SLOT_SECONDS = 0.5  # as measured

# Python runs one thread at a time anyway. A heavy run is mostly in BLAS, and can use another core.
LIGHT = WorkQueue(max_running=1, max_waiting=500, overdue_seconds=0.25)
HEAVY = WorkQueue(max_running=1, max_waiting=8)

# Of each player's run: its key, whether it is estimated as heavy, and whether it last was slow.
_weights: WeakKeyDictionary[PlayerState, tuple[str, bool, bool]] = WeakKeyDictionary()
# How many urgent requests each player has made.
_urgent: WeakKeyDictionary[PlayerState, int] = WeakKeyDictionary()


class OutOfDate(Exception):
    """The player no longer wants this scene, or its address no longer means it."""


def _looks_heavy(spec: SceneSpec) -> bool:
    try:
        return any(estimate(e).frame_seconds > HEAVY_FRAME_SECONDS for e in spec.experiments)
    except InputError:  # it will be refused at once
        return False


def is_heavy(state: PlayerState) -> bool:
    """Whether the player's latest run is estimated or measured to be slow."""
    return any(_weights.get(state, ("", False, False))[1:])


def until_outdated(state: PlayerState) -> Callable[[int], None]:
    """For a queue's `wait`: it raises OutOfDate once the player has made an urgent request.

    So a changed setting never queues behind frames that will not be shown.
    """
    made = _urgent.get(state, 0)

    def check(_ahead: int) -> None:
        if _urgent.get(state, 0) != made:
            raise OutOfDate

    return check


@contextmanager
def solver_slot(state: PlayerState, spec: SceneSpec, *, urgent: bool) -> Iterator[None]:
    """Raises Busy if too many are waiting. A request that is not urgent may raise OutOfDate."""
    _urgent[state] = _urgent.get(state, 0) + urgent
    give_way = (lambda _ahead: None) if urgent else until_outdated(state)
    key, heavy, slow = _weights.get(state, ("", False, False))
    if key != spec.run_key:
        heavy, slow = _looks_heavy(spec), False
    with (
        state.lock,
        HEAVY.slot(wait=give_way) if heavy or slow else LIGHT.slot(not urgent, give_way),
    ):
        started = thread_seconds()
        yield
        _weights[state] = spec.run_key, heavy, thread_seconds() - started > HEAVY_SLOT_SECONDS
