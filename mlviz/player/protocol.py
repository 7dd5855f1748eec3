"""Answers the player's requests for frames. docs/architecture.md describes the exchange."""

import math
import time
from typing import NamedTuple

from mlviz.player.playable import Playable
from mlviz.player.reply import Request, build_reply
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.player.wire import encode, with_frames
from mlviz.step import Stop

MAX_FRAMES = 40
MAX_BYTES = 1_000_000


class TimeBudget(NamedTuple):
    """Seconds for one request, after which it shows its progress."""

    solving: float = 0.16
    drawing: float = 0.08
    finishing: float = 0.16  # before a run's first picture, to reach its end


USUAL = TimeBudget()


class Reply(NamedTuple):
    encoded: bytes
    complete: bool  # false if time ran out before a frame or the test error was ready


def handle_request(
    state: PlayerState, spec: SceneSpec, request: Request, budget: TimeBudget = USUAL
) -> bytes:
    """Work for a moment on what the player asked for, and encode the reply."""
    return reply_to(state, spec, request, budget).encoded


def reply_to(state: PlayerState, spec: SceneSpec, request: Request, budget: TimeBudget) -> Reply:
    with state.held(spec):
        try:
            return _reply(state.scene(spec), spec, request, budget)
        except Exception:
            state.clear()  # a solver that has raised cannot go on
            raise


def _reply(scene: Playable, spec: SceneSpec, request: Request, budget: TimeBudget) -> Reply:
    if not scene.prepare(time.monotonic() + budget.solving):
        status = scene.progress().status() | {"test": ""}
        # With no scene's key, the player keeps its picture and asks again.
        text = with_frames({"run": request.run, "scene": "", "status": status}, [])
        return Reply(text.encode(), complete=False)
    is_new = request.run != spec.run_key and request.first is not None
    if budget.finishing and (is_new or spec.is_shared):
        # A short run is finished at once, so that its curves and its slider hold still.
        scene.advance(math.inf, time.monotonic() + budget.finishing)
    count = request.count if request.scene == spec.scene_key else 1  # a first picture is urgent
    frames = _frames(scene, request.first, count, budget)
    status = {
        "test": scene.test_result(time.monotonic() + budget.solving),
        "canContinue": can_continue(spec, scene),
    }
    text = build_reply(scene, spec.run_key, spec.scene_key, request, status, frames)
    return Reply(text.encode(), complete=bool(frames) and status["test"] is not None)


def can_continue(spec: SceneSpec, scene: Playable) -> bool:
    experiment, progress = spec.experiment, scene.progress()
    if progress.stop is not Stop.LIMIT or progress.latest != experiment.limit:
        return False
    return progress.latest < experiment.knobs["max_iter"].high


def _frames(scene: Playable, wanted: int | None, count: int, budget: TimeBudget) -> list[str]:
    """The wanted frames, as far as time allows; short of them, the latest one as progress."""
    if not count:
        return []
    frames, deadline = list[str](), time.monotonic() + budget.solving
    scene.advance(math.inf if wanted is None else wanted, deadline)
    latest = scene.progress().latest
    first = latest if wanted is None else min(wanted, latest)
    deadline = max(deadline, (enough := time.monotonic() + budget.drawing))
    for iteration in range(first, first + (min(count, MAX_FRAMES) if first == wanted else 1)):
        if (frame := scene.frame_at(iteration, deadline)) is None:
            break
        frames.append(encode(frame))
        if time.monotonic() > enough or sum(map(len, frames)) > MAX_BYTES:
            break
    return frames
