"""Other processes draw frames when the server is busy, since one Python uses only one core.

Such a process is given an address, and runs its solver again. So it never sees an upload.
"""

import logging
import math
import threading
import zlib
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache
from joblib import cpu_count

from mlviz.errors import InputError
from mlviz.methods.own_file import MODULE as OWN_MODULE
from mlviz.pages import protocol
from mlviz.pages.visitor import Visitor
from mlviz.player.protocol import TimeBudget, handle_request
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.reading.upload import Upload
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.serving.solver_slots import LIGHT, is_heavy, until_outdated
from mlviz.serving.worker import Worker
from mlviz.warmup import warm

MAX_PROCESSES = 3
MAX_RUN_SECONDS = 0.3  # of a run that is worth repeating
MAX_KEPT_BYTES = 150_000_000  # of runs, in each process
START_SECONDS, REPLY_SECONDS = 300, 30  # after which a process is given up
# Roughly, besides the steps: for a scene, and for each data value in its splits and its solver.
SCENE_BYTES, VALUE_BYTES = 700_000, 120
BUDGET = TimeBudget(drawing=0.04)  # about a second of playback, and then the next visitor

_log = logging.getLogger(__name__)


class _Drawn(NamedTuple):
    reply: bytes
    latest: int  # the step that the run has reached


class _Process:
    """It starts when it is first wanted, and takes no work until it is ready."""

    def __init__(self) -> None:
        self.worker, self.ready = Worker(partial(warm, ["lmnn"])), threading.Event()
        self._starting = threading.Lock()

    def start(self) -> None:
        if self._starting.acquire(blocking=False):
            threading.Thread(target=self._start, daemon=True).start()

    def _start(self) -> None:
        try:
            self.worker.launch()
            self.worker.call(_load, lambda _: None, START_SECONDS)
        except (InputError, OSError):  # the lock stays taken, so the server goes on alone
            _log.warning("A process for frames could not start.")
        else:
            self.ready.set()
            self._starting.release()


_processes = [_Process() for _ in range(min(cpu_count() - 1, MAX_PROCESSES))]


def _is_short(player: PlayerState, spec: SceneSpec) -> bool:
    """Whether the scene is at hand, and solving it again so far would be quick."""
    runs = player.runs_at_hand(spec)
    return bool(runs) and sum(run.seconds for run in runs) < MAX_RUN_SECONDS


def _follows_from_address(experiment: Experiment) -> bool:
    # A teacher may have edited the course's data or method since the server read them.
    own = isinstance(experiment.own, Upload) or experiment.method_type.__module__ == OWN_MODULE
    return not own


def frames_elsewhere(
    player: PlayerState, spec: SceneSpec, request: protocol.Request
) -> bytes | None:
    """The reply, or None if the server is to make it itself."""
    if not (_processes and all(map(_follows_from_address, spec.experiments))):
        return None
    process = _processes[zlib.crc32(request.scene.encode()) % len(_processes)]
    # A run stays where it is furthest, and otherwise goes to the shorter queue.
    better = player.is_behind or LIGHT.length > process.worker.queue_length
    if not better or is_heavy(player) or not _is_short(player, spec):
        return None
    if not process.ready.is_set():
        process.start()
        return None
    reached = max((run.latest.iteration for run in player.runs_at_hand(spec)), default=0)
    work = partial(draw, request, reached)
    try:
        drawn = process.worker.call(work, until_outdated(player), REPLY_SECONDS)
    except InputError:  # it has died or hangs, and is started again when next wanted
        process.ready.clear()
        return None
    if drawn is None:
        return None
    player.note_progress_elsewhere(spec, drawn.latest)
    return drawn.reply


# The rest runs in the other process.


class _Opened(NamedTuple):
    player: PlayerState
    spec: SceneSpec


def _size(opened: _Opened) -> int:
    values = sum(estimate(experiment).values for experiment in opened.spec.experiments)
    steps = sum(run.nbytes for run in opened.player.runs_at_hand(opened.spec))
    return SCENE_BYTES + VALUE_BYTES * values + steps


_opened: LRUCache[tuple[str, str], _Opened] = LRUCache(MAX_KEPT_BYTES, _size)


def _load() -> None:
    import mlviz.pages.playground  # noqa: F401


def draw(request: protocol.Request, reached: int) -> _Drawn | None:
    """`reached` is the server's latest step. A run that proves long is left to the server."""
    try:
        if (opened := _opened.get(key := (request.path, request.scene))) is None:
            opened = _Opened(PlayerState(), protocol.asked_scene(Visitor(), request))
        player, spec = opened
        with player.held(spec):
            (scene := player.scene(spec)).advance(reached, math.inf)
            scene.prepare(math.inf)
        if not _is_short(player, spec):
            _opened.pop(key, None)
            return None
        reply = handle_request(player, spec, request.frames, BUDGET)
        _opened[key] = opened  # again, as it has grown
        return _Drawn(reply, scene.progress().latest)
    except Exception:  # the server tries too, and then says what is wrong
        return None
