"""A request and its reply, apart from the runs behind them."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from mlviz.figures.style import Json
from mlviz.player.playable import Playable
from mlviz.player.wire import with_frames
from mlviz.runs.view import LAST

Count = Annotated[int, Meta(ge=0, le=2 * LAST)]


class Request(Struct, frozen=True):
    """The keys of what the player has, and the frames that it wants."""

    run: str = ""
    scene: str = ""
    curves: str = ""
    first: Count | None = None  # None for the last step there is
    count: Count = 1


def build_reply(
    scene: Playable, run_key: str, scene_key: str, has: Request, status: Json, frames: Sequence[str]
) -> str:
    """The stage and the curves are sent only if the player lacks them."""
    progress = scene.progress()
    reply = {"run": run_key, "scene": scene_key, "status": progress.status() | status}
    curves = f"{run_key} {progress.curves}"
    if has.scene != scene_key:
        reply["stage"] = scene.stage() | {"slow": scene.view.slow}
    if has.scene != scene_key or has.curves != curves:
        reply["curves"] = {"key": curves, "figures": scene.figures()}
    return with_frames(reply, frames)
