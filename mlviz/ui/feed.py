"""Answers the player's requests for frames. docs/architecture.md describes the exchange."""

import math
import time
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from mlviz.player.playable import Playable, Progress
from mlviz.player.wire import encode, with_frames
from mlviz.runs.link import changed_view, write_runs
from mlviz.step import Stop
from mlviz.ui.session import Session
from mlviz.ui.turns import ALONE, Pace

MAX_FRAMES = 40
MAX_GESTURES = 50  # in one request; the player sends the others again
MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Request:
    """What the player has, and what it wants."""

    serial: int = 0
    run: str = ""
    scene: str = ""
    curves: str = ""
    view: dict[str, Any] | None = None
    at: int | None = None  # the step on screen
    first: int | None = None  # the first step wanted; None for the last there is
    count: int = 1
    playing: bool = False
    more: bool = False  # continue past the limit
    gestures: list[Any] | None = None  # with the pointer, not yet answered

    @classmethod
    def read(cls, raw: Any) -> "Request":
        """Keep the fields that have the right type."""
        given = raw if isinstance(raw, dict) else {}
        kinds = {
            "run": str,
            "scene": str,
            "curves": str,
            "view": dict,
            "playing": bool,
            "more": bool,
            "gestures": list,
        }
        kept = {
            field.name: value
            for field in fields(cls)
            if type(value := given.get(field.name)) is kinds.get(field.name, int)
            and not (isinstance(value, int) and value < 0)
        }
        return cls(**kept)  # type: ignore[arg-type]


def follow_gestures(session: Session, request: Request) -> bool:
    """Whether they turned a knob, which the whole page has to show."""
    before = session.experiment
    after = session.history.apply(before, (request.gestures or [])[:MAX_GESTURES])
    if after == before:
        return False
    edited = session.edited
    session.edit(after)
    if after.settings == before.settings:  # the player rewrites the URL, with no history entry
        session.edited, session.address = edited, write_runs(after, session.pinned)
    return after.settings != before.settings


def raise_limit(session: Session, request: Request) -> bool:
    """Double max_iter if the player asked to continue, staying at the same step."""
    if not (request.more and request.run == session.run_key and _can_continue(session)):
        return False
    experiment = session.experiment
    limit, most = experiment["max_iter"], int(experiment.knobs["max_iter"].high)
    session.edit(experiment.with_settings({"max_iter": min(max(2 * limit, 10), most)}))
    session.step = limit
    return True


def _can_continue(session: Session) -> bool:
    experiment, (latest, stop, *_) = session.experiment, session.scene().progress()
    if stop is not Stop.LIMIT or latest != experiment.limit:
        return False
    return latest < experiment.knobs["max_iter"].high


def answer(session: Session, request: Request, pace: Pace = ALONE) -> bytes:
    """Work for a moment on what the player asked for, and encode the reply."""
    if request.run == session.run_key:
        session.view = changed_view(session.view, request.view or {})
        if request.at is not None:
            session.step, session.phase = request.at, None
    elif request.playing and session.step is None:
        session.step = 0  # a knob was turned in mid-play: play the new run from its start

    scene, reply = session.scene(), dict[str, Any]()
    if request.scene != session.link:
        reply["stage"] = scene.stage()
        request = replace(request, first=session.step, count=1, curves="")
        if request.run != session.run_key and session.step is not None:
            # A short run is finished at once, so that its curves and its slider hold still.
            scene.advance(math.inf, time.monotonic() + pace.solving)
    frames = _frames(scene, request, pace)
    test = scene.test_result(time.monotonic() + pace.solving)
    session.check_replay()
    progress = scene.progress()
    if request.run != session.run_key and progress.stop and (session.step or 0) > progress.latest:
        session.notices.append(f"This run ends at step {progress.latest}, before {session.step}.")
        session.step = None

    curves = f"{session.run_key} {progress.curves}"
    if request.curves != curves:
        reply["curves"] = {"key": curves, "figures": scene.figures()}
    if (formula := scene.formula(_clamp(progress, session.step))) is not None:
        session.formula = formula
    reply |= {
        "serial": request.serial,
        "run": session.run_key,
        "scene": session.link,
        "telling": pace.telling,
        "view": asdict(session.view),
        "opening": {"step": session.step, "phase": session.phase},
        "status": progress.status() | {"canContinue": _can_continue(session), "test": test},
        "history": session.history.status(session.experiment),
    }
    return with_frames(reply, frames).encode()


def _clamp(progress: Progress, step: int | None) -> int:
    return progress.latest if step is None else min(step, progress.latest)


def _frames(scene: Playable, request: Request, pace: Pace) -> list[str]:
    """The wanted frames, as far as time allows; short of them, the latest one as progress."""
    if not request.count:
        return []
    frames, deadline = list[str](), time.monotonic() + pace.solving
    scene.advance(math.inf if request.first is None else request.first, deadline)
    first = _clamp(scene.progress(), request.first)
    count = min(request.count, MAX_FRAMES) if first == request.first else 1
    deadline = max(deadline, (enough := time.monotonic() + pace.drawing))
    for iteration in range(first, first + count):
        if (frame := scene.frame_at(iteration, deadline)) is None:
            break
        frames.append(encode(frame))
        if time.monotonic() > enough or sum(map(len, frames)) > MAX_BYTES:
            break
    return frames
