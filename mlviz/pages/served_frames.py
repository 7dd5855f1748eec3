"""Answers a request for frames on a server: from a cache, from another process, or by itself."""

import gzip
import threading
from collections.abc import Hashable

from cachetools import LRUCache

from mlviz.pages import protocol
from mlviz.pages.frame_processes import frames_elsewhere
from mlviz.pages.visitor import Visitor
from mlviz.player.protocol import USUAL, TimeBudget, reply_to
from mlviz.serving import solver_slots

MAX_CACHED_BYTES = 80_000_000
CROWDED = 2  # requests in the queue, from which on a run is solved only as far as it is shown
HURRIED = TimeBudget(drawing=0.04, finishing=0)  # about a second of playback

# Only of the front page's run and the course's, which hold nothing of any visitor.
_shared: LRUCache[Hashable, bytes] = LRUCache(MAX_CACHED_BYTES, len)
_lock = threading.Lock()


def _key(request: protocol.Request) -> Hashable:
    """All that the reply depends on, once the run has finished."""
    has = request.frames
    curves = hash(has.curves) if has.scene == request.scene else None
    return request.path, request.scene, curves, has.first, has.count


def _cached(key: Hashable) -> bytes | None:
    with _lock:
        return _shared.get(key)


def _packed(reply: bytes) -> bytes:
    """Here, and not in the event loop: zlib lets other threads run meanwhile."""
    return gzip.compress(reply, 1)


def frames(visitor: Visitor, request: protocol.Request) -> bytes:
    """As `protocol.frames`, compressed with gzip."""
    if reply := _cached(key := _key(request)):
        return reply
    spec, player = protocol.asked_scene(visitor, request), visitor.players[request.path]
    urgent = request.frames.scene != spec.scene_key
    if not (urgent or spec.is_shared) and (reply := frames_elsewhere(player, spec, request)):
        return _packed(reply)
    hurried = solver_slots.LIGHT.length >= CROWDED and not spec.is_shared
    with solver_slots.solver_slot(player, spec, urgent=urgent or spec.is_shared):
        if reply := _cached(key):  # someone ahead in the queue has asked for the same
            return reply
        reply, complete = reply_to(player, spec, request.frames, HURRIED if hurried else USUAL)
        runs = player.runs_at_hand(spec)
        if spec.is_shared and complete and runs and all(run.stop for run in runs):
            with _lock:
                _shared[key] = reply = _packed(reply)
            return reply
    return _packed(reply)
