"""The player without a browser: it plays without pause, and asks for frames as source.js does."""

import json
import math
import time
from contextlib import suppress
from typing import Any

from benchmarks.wire_client import Connection

SPEED, AHEAD, SMALL_RUN = 10, 80, 300  # steps a second; steps; steps


class WirePlayer:
    def __init__(self, address: str, query: str, page: str = "") -> None:
        """Returns once the first picture has arrived."""
        self.connection = Connection(address, page, query)
        self.has = {"run": "", "scene": "", "curves": ""}
        self.frames: dict[int, str] = {}  # each step's sentence
        self.serial, self.step, self.told_at = 0, 0, 0.0
        self.shown, self.due = 0, math.inf  # steps in all, and when the next one is
        self.controls: dict[str, Any] = {}
        self._page_run()

    def turn(self, label: str, value: float) -> None:
        """Move a slider. Returns once the new run's first picture has arrived."""
        before = self.has["run"]
        self._page_run((self.controls[label], "double_array_value", [value]))
        assert self.has["run"] != before

    def _page_run(self, *changes: tuple[Any, str, Any]) -> None:
        self.connection.run(*changes)
        self.controls = {e.label: e for kind, e in self.connection.elements if kind == "slider"}
        self._receive()
        while not self.frames:
            self._ask(first=self.step, count=1)

    def play(self, until: float) -> None:
        """Up to that time of `time.monotonic`, even if a request is then under way."""
        self.due = time.monotonic()
        with suppress(TimeoutError):
            self._play(until)
        self._show()
        self.due = math.inf

    def _show(self) -> None:
        """Catch up with the frames that were in hand, as a browser plays on during a request."""
        status, now = self.reply["status"], time.monotonic()
        while self.due <= now:
            following = 0 if status["stop"] and self.step == status["latest"] else self.step + 1
            if following in self.frames:
                self.step, self.shown = following, self.shown + 1
            self.due += 1 / SPEED

    def _play(self, until: float) -> None:
        while (now := time.monotonic()) < until:
            self._show()
            status = self.reply["status"]
            last = status["latest"] if status["stop"] else self.step + AHEAD
            wanted = [*range(self.step, min(self.step + AHEAD, last) + 1)]
            wanted += range(last + 1) if status["latest"] <= SMALL_RUN else []
            first = next((step for step in wanted if step not in self.frames), None)
            if first is not None:
                self._ask(until, first=first, count=min(AHEAD, last + 1 - first))
            elif now - self.told_at > self.reply["telling"] / 1000:
                self._ask(until, count=0)
            else:
                time.sleep(max(min(self.due, until) - now, 0.001))

    def solve(self, until: float = math.inf) -> None:
        """Ask for the last step, as the End key does, which keeps the solver busy."""
        with suppress(TimeoutError):
            self._ask(until, first=None, count=1, at=None, playing=False)

    def _ask(self, until: float = math.inf, **wanted: Any) -> None:
        self.serial, self.told_at = self.serial + 1, time.monotonic()
        request = {"serial": self.serial, **self.has, "at": self.step, "playing": True, **wanted}
        change = self.element, "json_value", json.dumps({"request": request})
        fragment = self.connection.fragments[self.element.id]
        self.connection.run(change, fragment=fragment, until=until)
        self._show()
        self._receive()

    def _receive(self) -> None:
        self.element = self.connection.component("mlviz_player")
        self.reply = reply = json.loads(self.element.bytes)
        if reply["scene"] != self.has["scene"]:
            self.frames, self.step, self.stage = {}, 0, reply["stage"]
        curves = reply.get("curves", {}).get("key", self.has["curves"])
        self.has = {"run": reply["run"], "scene": reply["scene"], "curves": curves}
        self.frames |= {frame["step"]: frame["sentence"] for frame in reply["frames"]}

    def close(self) -> None:
        self.connection.close()
