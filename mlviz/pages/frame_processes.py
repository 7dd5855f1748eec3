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
from mlviz.serving.solver_slots import until_outdated
from mlviz.serving.worker import Worker
from mlviz.warmup import warm

MAX_PROCESSES = 3
MAX_RUN_SECONDS = 0.3  # of a run that is worth repeating
MAX_KEPT_BYTES = 150_000_000  # of runs, in each process
START_SECONDS, REPLY_SECONDS = 300, 30  # after which a process is given up
SCENE_BYTES = 500_000  # roughly, besides its steps
BUDGET = TimeBudget(drawing=0.04)  # about a second of playback, and then the next visitor

_log = logging.getLogger(__name__)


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


def can_repeat(player: PlayerState, spec: SceneSpec) -> bool:
    """Whether the address alone gives the scene's runs again, and quickly."""
    for experiment in spec.experiments:
        # A teacher may have edited the course's data or method since the server read them.
        if isinstance(experiment.own, Upload) or experiment.method_type.__module__ == OWN_MODULE:
            return False
    runs = player.finished_runs(spec)
    return bool(runs) and sum(run.seconds for run in runs) < MAX_RUN_SECONDS


def frames_elsewhere(player: PlayerState, request: protocol.Request) -> bytes | None:
    """The reply, or None if the server must make it itself."""
    if not _processes:
        return None
    process = _processes[zlib.crc32(request.scene.encode()) % len(_processes)]
    if not process.ready.is_set():
        process.start()
        return None
    try:
        return process.worker.call(partial(draw, request), until_outdated(player), REPLY_SECONDS)
    except InputError:  # it has died or hangs, and is started again when next wanted
        process.ready.clear()
        return None


# The rest runs in the other process.


class _Opened(NamedTuple):
    player: PlayerState
    spec: SceneSpec


def _size(opened: _Opened) -> int:
    return SCENE_BYTES + sum(run.nbytes for run in opened.player.finished_runs(opened.spec))


_opened: LRUCache[tuple[str, str], _Opened] = LRUCache(MAX_KEPT_BYTES, _size)


def _load() -> None:
    import mlviz.pages.playground  # noqa: F401


def draw(request: protocol.Request) -> bytes | None:
    try:
        if (opened := _opened.get(key := (request.path, request.scene))) is None:
            player, spec = PlayerState(), protocol.asked_scene(Visitor(), request)
            with player.held(spec):
                player.scene(spec).advance(math.inf, math.inf)
                player.scene(spec).prepare(math.inf)
            opened = _opened[key] = _Opened(player, spec)
        return handle_request(*opened, request.frames, BUDGET)
    except Exception:  # the server tries too, and then says what is wrong
        return None
