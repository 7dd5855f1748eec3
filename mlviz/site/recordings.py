"""Records what pages answer, so that `static/recordings.js` can answer in their place."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

from mlviz.export.animation import chosen_steps
from mlviz.figures.style import Json
from mlviz.figures.tasks import TASKS
from mlviz.pages import protocol
from mlviz.pages.page import Page
from mlviz.pages.playground import FRONT_PAGE
from mlviz.pages.visitor import PLAYGROUND
from mlviz.player.protocol import Request, build_reply, can_continue
from mlviz.player.state import SceneSpec
from mlviz.player.wire import encode
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.link import TIMELINE
from mlviz.runs.view import LAST
from mlviz.site.bundle import Files, packed
from mlviz.site.pages import PAGES, Recorder

MAX_FRAMES = 300  # of a run
CHUNK_BYTES = 250_000  # of frames, which are fetched together


@cache
def showcases() -> list[str]:
    """The Playground's queries that are recorded."""
    queries = [FRONT_PAGE.spelled(), *(Experiment.showcase(entry).spelled() for entry in ENTRIES)]
    queries += [t.showcase.spelled() | {"task": key} for key, t in TASKS.items() if t.showcase]
    return [listed_as(urlencode(query)) for query in queries]


def listed_as(query: str) -> str:
    """One recording serves every place on the timeline, and any order of the keys."""
    return urlencode(sorted(pair for pair in parse_qsl(query) if pair[0] not in TIMELINE))


@dataclass
class Recordings:
    files: Files = field(default_factory=dict)
    views: dict[str, str] = field(default_factory=dict)  # a file's name, by "path?query"
    scenes: dict[str, str] = field(default_factory=dict)  # the same, by a scene's key

    def update(self, other: "Recordings") -> None:
        self.files |= other.files
        self.views |= other.views
        self.scenes |= other.scenes

    def index(self) -> bytes:
        return packed(encode({"views": self.views, "scenes": self.scenes}).encode())

    def keep(self, text: str) -> str:
        name = hashlib.sha256(text.encode()).hexdigest()[:16] + ".bin"
        if name not in self.files:
            self.files[name] = packed(text.encode())
        return name


def record(path: str, queries: Iterable[str], subject: str) -> Recordings:
    """Those addresses, and all that their buttons lead to while `subject` keeps its value."""
    found, visitor, waiting = Recordings(), Recorder(PAGES), list(map(listed_as, queries))
    wanted = dict(parse_qsl(waiting[0])).get(subject)
    while waiting:
        if f"{path}?{(query := waiting.pop())}" in found.views:
            continue
        visitor.last.clear()
        page = protocol.open_page(visitor, path, query)
        page.main()  # raises what `protocol.view` would only show
        if page.spec and page.spec.scene_key not in found.scenes:
            found.scenes[page.spec.scene_key] = _record_scene(found, page, page.spec)
        view = json.loads(protocol.view(visitor, protocol.Request(path, query)))
        view["outcomes"] = list(_outcomes(page, _actions(view["slots"].values())))
        found.views[f"{path}?{query}"] = found.keep(encode(view))
        onward = [view["query"], *(o["query"] for o in view["outcomes"] if o["path"] is None)]
        if path != PLAYGROUND:
            waiting += [listed_as(q) for q in onward if dict(parse_qsl(q)).get(subject) == wanted]
    return found


def _actions(lists: Iterable[Sequence[Json]]) -> Iterator[Json]:
    """Of buttons and menus."""
    for item in (item for items in lists for item in items):
        if item["type"] == "button" and "action" in item:
            yield item["action"]
        elif item["type"] == "control":
            yield from (item["action"] | {"value": value} for value, _ in item.get("options", ()))
        yield from _actions([item.get("children", ())])


def _outcomes(page: Page, actions: Iterable[Json]) -> Iterator[Json]:
    """Those that lead to other recordings."""
    late = protocol.open_page(page.visitor, page.path, page.query() | {"step": str(LAST)})
    for action in actions:
        if page.path == PLAYGROUND and action["kind"] != "showcase":
            continue
        if action["kind"] == "set" and page.path != "reference":
            continue
        outcome = page.act(**action)
        query = urlencode(outcome.query)
        path = page.path if outcome.path is None else outcome.path
        if path != PLAYGROUND or listed_as(query) in showcases():
            keeps_step = late.act(**action).query.get("step") == str(LAST)
            yield outcome._asdict() | {"query": query, "action": action, "keepsStep": keeps_step}


def _record_scene(found: Recordings, page: Any, spec: SceneSpec) -> str:
    with page.player.held(spec):
        scene = page.player.scene(spec)
        scene.advance(math.inf, math.inf)
        scene.prepare(math.inf)
        progress = scene.progress()
        status = {"test": scene.test_result(math.inf), "canContinue": can_continue(spec, scene)}
        steps = list(range(progress.latest + 1))
        if len(steps) > MAX_FRAMES:
            named = {
                figure["jump"]["step"] for figure in scene.figures().values() if figure.get("jump")
            }
            named |= {min(page.link.step or 0, progress.latest)}
            steps = sorted({*chosen_steps(progress.latest, MAX_FRAMES), *named})
            note = f"This recording shows {len(steps):,} of the {progress.latest + 1:,} steps."
            status |= {"latest": len(steps) - 1, "iterations": steps}
            status |= {"notes": [note, *progress.notes]}
        chunks, frames, formulas = [], list[str](), []
        for place, step in enumerate(steps):
            frames.append(encode((scene.frame_at(step, math.inf) or {}) | {"step": place}))
            formulas.append(scene.formula(step) if page.path == PLAYGROUND else "")
            if sum(map(len, frames)) > CHUNK_BYTES or step == steps[-1]:
                chunks.append({"last": place, "file": found.keep(f"[{','.join(frames)}]")})
                frames = []
        reply = json.loads(build_reply(scene, spec.run_key, spec.scene_key, Request(), status, []))
    return found.keep(encode({"reply": reply, "chunks": chunks, "formulas": formulas}))
