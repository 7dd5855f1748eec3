"""The player with all its frames, as one HTML file that needs no server and no network."""

import base64
import json
import math
from html import escape

import numpy as np

from mlviz.paths import PLAYER, plotly_script
from mlviz.player.playable import Playable
from mlviz.player.protocol import Request, build_reply
from mlviz.player.wire import encode

MAX_FRAMES = 400
MAX_BYTES = 20_000_000  # of frames
OPENING = 10  # the first steps, where most happens, are never left out

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>
<style>{css}
:root {{ --st-text-color: #1f2633; --st-background-color: #f5f6f9; --st-font: sans-serif; }}
* {{ box-sizing: border-box; }}
body {{ margin: 0.5rem 0.8rem; background: var(--st-background-color); }}
h1 {{ margin: 0 0 0.4rem; font: 600 1rem var(--st-font); color: var(--st-text-color); }}
.mv-player .mv-bar {{ top: 0; }}
</style><h1>{title}</h1><main></main>
<script type="application/json" id="reply">{reply}</script>
<script>{plotly}</script><script>window.embeddedPlotly = Plotly;</script>
<script type="importmap">{modules}</script>
<script type="module">
import {{ createPlayer }} from "mlviz/player.js";
const reply = new TextEncoder().encode(document.getElementById("reply").textContent);
const player = await createPlayer({{ request: async () => reply, pageKeys: true }});
document.querySelector("main").append(player.root);
player.open({{ run: "saved", scene: "saved", step: 0, phase: null }});
</script></html>"""


def chosen_steps(last: int, most: int) -> list[int]:
    """All steps up to `last`; or the first few, and then evenly spaced ones."""
    opening = min(OPENING, most // 2, last)
    spaced = np.linspace(opening, last, min(max(most - opening, 2), last - opening + 1))
    return [*range(opening), *spaced.round().astype(int).tolist()]


def animation(scene: Playable, title: str) -> str:
    """Of the steps computed so far. If some are left out, a note says so."""
    progress = scene.progress()

    def frame(iteration: int, place: int) -> str:
        return encode((scene.frame_at(iteration, math.inf) or {}) | {"step": place})

    room = MAX_BYTES // len(frame(progress.latest, 0))
    steps = chosen_steps(progress.latest, min(room, MAX_FRAMES))
    notes = list(progress.notes)
    if len(steps) <= progress.latest:
        notes.insert(0, f"This shows {len(steps):,} of the {progress.latest + 1:,} steps.")
    status = {"latest": len(steps) - 1, "iterations": steps, "notes": notes, "test": ""}
    if progress.stop is None:
        status |= {"stop": "cut off", "meaning": "The solver had not finished when this was saved."}
    frames = [frame(iteration, place) for place, iteration in enumerate(steps)]
    text = build_reply(scene, "saved", "saved", Request(), status, frames)
    return PAGE.format(
        title=escape(title),
        css=(PLAYER / "player.css").read_text("utf-8"),
        reply=text.replace("<", "\\u003c"),  # so that no name can end the element
        plotly=plotly_script().read_text("utf-8"),
        modules=json.dumps({"imports": _modules()}),
    )


def _modules() -> dict[str, str]:
    """A module in a data URL cannot import by a relative path, so each gets a name."""
    sources = {
        f"mlviz/{path.name}": path.read_bytes().replace(b'from "./', b'from "mlviz/')
        for path in sorted(PLAYER.glob("*.js"))
    }
    prefix = "data:text/javascript;charset=utf-8;base64,"
    return {name: prefix + base64.b64encode(source).decode() for name, source in sources.items()}
