"""The player without a browser: it plays without pause, and asks for frames as source.js does."""

import json
import math
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import parse_qsl, urlencode

from msgspec import Raw, Struct

from tests.support.wire_client import Tab

SPEED, AHEAD, SMALL_RUN = 10, 80, 300  # steps a second; steps; steps
FIRST_PICTURE_SECONDS = 120


class Frame(Struct):
    step: int


class Curves(Struct):
    key: str


class Reply(Struct):
    """Without the pictures, which would take the server's cores to read."""

    run: str
    scene: str
    status: dict[str, Any]
    frames: list[Frame]
    curves: Curves | None = None
    stage: Raw = Raw()


class WirePlayer:
    def __init__(self, tab: Tab, query: str, path: str = "") -> None:
        """Returns once the first picture has arrived."""
        self.tab = tab.open(path, query, report=False)
        self.has = {"run": "", "scene": "", "curves": ""}
        self.steps: set[int] = set()  # whose frames are at hand
        self.step = 0
        self.shown, self.due = 0, math.inf  # steps in all, and when the next one is
        self._sender = ThreadPoolExecutor(1)  # one request for frames is under way at a time
        step = dict(parse_qsl(tab.query)).get("step")
        self._first_picture(int(step) if step else None)

    @property
    def stage(self) -> Any:
        return json.loads(bytes(self._stage))

    def turn(self, knob: str, value: float) -> None:
        """Returns once the new run's first picture has arrived."""
        self.tab.refresh({"kind": "set", "name": knob, "value": str(value)})
        self._first_picture(0)

    def _first_picture(self, step: int | None) -> None:
        deadline = time.monotonic() + FIRST_PICTURE_SECONDS
        while not self.tab.view["player"]:  # a busy server names the time to ask again
            assert time.monotonic() < deadline, "The page showed no player."
            assert self.tab.view["refresh"], self.tab.view["slots"]["main"]
            time.sleep(self.tab.view["refresh"])
            self.tab.refresh()
        while self.has["scene"] != self.tab.view["player"]["scene"] or not self.steps:
            assert time.monotonic() < deadline, "No picture came."
            self._ask(step, 1)
        self._report()

    def play(self, until: float) -> None:
        """Up to that time of `time.monotonic`, even if a request is then under way."""
        self.due = time.monotonic()
        while (now := time.monotonic()) < until:
            if (missing := self._missing()) or self.status["test"] is None:
                first, count = missing or (None, 0)
                self._ask(first, count, until)
            else:
                whole = self.status["stop"] and len(self.steps) > self.status["latest"]
                time.sleep(max((until if whole else min(self.due, until)) - now, 0.001))
                self._show()
        self.due = math.inf

    def solve(self) -> None:
        """Ask for the last step, as the End key does, which keeps the solver busy."""
        self._ask(None, 1)

    def _missing(self) -> tuple[int, int] | None:
        """The first step that is wanted, and how many from there on."""
        latest = self.status["latest"]
        last = latest if self.status["stop"] else max(latest, self.step + AHEAD)
        ahead = range(self.step, min(self.step + AHEAD, last) + 1)
        for first in (*ahead, *range(latest + 1 if latest <= SMALL_RUN else 0)):
            if first not in self.steps:
                gap = (n for n in range(AHEAD) if first + n > last or first + n in self.steps)
                return first, 4 if first == self.step else next(gap, AHEAD)
        return None

    def _show(self) -> None:
        """Catch up with the frames that were in hand, as a browser plays on during a request."""
        while self.due <= time.monotonic():
            at_end = self.status["stop"] and self.step == self.status["latest"]
            if (following := 0 if at_end else self.step + 1) in self.steps:
                self.step, self.shown = following, self.shown + 1
            self.due += 1 / SPEED

    def _report(self) -> None:
        query = dict(parse_qsl(self.tab.query)) | {"step": str(self.step)}
        self.tab.report(urlencode(query), wait=False)

    def _ask(self, first: int | None, count: int, until: float | None = None) -> None:
        wanted = {**self.has, "first": first, "count": count}
        scene = self.tab.view["player"]["scene"]
        asked = self._sender.submit(self.tab.post, "frames", Reply, scene=scene, frames=wanted)
        wait([asked], until and max(until - time.monotonic(), 0))
        self._show()
        if not asked.done():
            return
        reply = asked.result()
        if reply.scene != self.has["scene"]:
            self.steps, self.step, self._stage = set(), 0, reply.stage
        curves = reply.curves.key if reply.curves else self.has["curves"]
        self.has = {"run": reply.run, "scene": reply.scene, "curves": curves}
        self.status: dict[str, Any] = reply.status
        self.steps |= {frame.step for frame in reply.frames}
