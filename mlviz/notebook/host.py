"""The notebook as a host of the player. `static/widget.js` is its other half."""

import json
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from mlviz.figures.style import Json
from mlviz.paths import PACKAGE, PLAYER, plotly_script

STATIC, CONTROLS = Path(__file__).parent / "static", PACKAGE / "pages" / "static"
STYLES = (PLAYER / "player.css", CONTROLS / "elements.css", STATIC / "widget.css")


class Host(anywidget.AnyWidget):
    """`step` is the one on screen, and can be set; None is the end of the run."""

    _esm = (STATIC / "widget.js").read_text("utf-8")
    _css = "\n".join(path.read_text("utf-8") for path in STYLES)

    step = traitlets.Int(None, allow_none=True, min=0).tag(sync=True)
    _shown = traitlets.Dict().tag(sync=True)  # the scene's keys, the controls and any notices

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._receive)

    def _receive(self, _: object, message: Json, __: object) -> None:
        if message["kind"] == "scripts":  # sent when asked for, so no saved notebook holds them
            self.send({"id": message["id"]}, [_modules(), plotly_script().read_bytes()])
        else:
            self._answer(message)

    def _answer(self, message: Json) -> None:
        """A request for frames, or an action."""
        raise NotImplementedError


def _modules() -> bytes:
    paths = [*PLAYER.glob("*.js"), CONTROLS / "controls.js"]
    return json.dumps({path.name: path.read_text("utf-8") for path in paths}).encode()
