"""Starts the app on 127.0.0.1 and works its page, for the browser tests and the benchmarks."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page

LAPTOP = (1366, 768)
MLVIZ = (sys.executable, "-m", "mlviz")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 180
    while True:
        try:
            socket.create_connection(("127.0.0.1", port), timeout=1).close()
            break
        except OSError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start.") from None
            time.sleep(0.02)


@contextmanager
def serve(
    port: int | None = None, environment: Mapping[str, str] = {}, command: Sequence[str] = MLVIZ
) -> Iterator[str]:
    """A fresh server's address, as soon as it accepts connections."""
    port = port or free_port()
    arguments = [*command, "--port", str(port), "--no-browser"]
    server = subprocess.Popen(
        arguments, env={**os.environ, **environment}, stdout=subprocess.DEVNULL
    )
    try:
        wait_for(server, port)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()


class Visitor:
    """One browser window. It records console errors and the address of every request."""

    def __init__(
        self, browser: Browser, size: tuple[int, int] = LAPTOP, dark: bool = False, **options: Any
    ) -> None:
        self.context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            color_scheme="dark" if dark else "light",
            **options,
        )
        self.page: Page = self.context.new_page()
        self.page.set_default_timeout(60_000)
        self.errors: list[str] = []
        self.requests: list[str] = []
        self.page.on("console", self._log)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def _log(self, message: ConsoleMessage) -> None:
        # On a deep link, Streamlit first asks whether the page's path is the server's base path.
        probe = re.search(r"/[\w-]+/_stcore/(health|host-config)$", message.location["url"])
        if message.type == "error" and not probe:
            self.errors.append(message.text)

    def open(self, url: str) -> "Visitor":
        self.page.goto(url)
        return self.rest()

    def rest(self) -> "Visitor":
        """Wait until the wanted frame is on screen and Plotly has taken it."""
        self.page.wait_for_selector(".mv-player[data-state=resting]")
        return self

    def idle(self) -> "Visitor":
        """Wait, besides, until nothing more is being fetched."""
        self.rest()
        quiet = 0
        while quiet < 4:
            self.page.wait_for_timeout(100)
            quiet = quiet + 1 if self.page.locator("[data-fetching=false]").count() else 0
        return self.rest()

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    @property
    def slider(self) -> Locator:
        return self.page.get_by_role("slider", name="Iteration", exact=True)

    @property
    def step(self) -> int:
        return int(self.page.locator(".mv-player").get_attribute("data-step") or -1)

    def panel(self, name: str) -> Locator:
        return self.page.locator(f"[data-panel={name}]")

    @property
    def panel_names(self) -> list[str]:
        return self.page.locator(".mv-panel").evaluate_all("all => all.map(p => p.dataset.panel)")

    def plot(self, name: str, expression: str) -> Any:
        """Evaluate JavaScript on `plot`, a panel's Plotly element."""
        return self.panel(name).locator(".mv-plot").evaluate(f"plot => {expression}")

    def choose(self, label: str, option: str) -> None:
        """Pick from one of the sidebar's menus."""
        menu = self.page.get_by_test_id("stSidebar").get_by_role("combobox", name=label)
        menu.select_option(label=option)

    def pick(self, method: str) -> None:
        """Choose a method from the grouped picker."""
        self.page.locator(".mv-picker > button").click()
        name = re.compile(rf"^{re.escape(method)}$|\({re.escape(method)}\)$")
        menu, label = self.page.locator(".mv-picker dialog"), self.page.get_by_text(name)
        for fold in menu.locator("details:not([open])").filter(has=label).all():
            fold.locator("summary").click()
        menu.get_by_role("button").filter(has=label).click()

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        """Where a place of the original space is in the window."""
        axes = self.plot("original", "[plot.layout.xaxis.range, plot.layout.yaxis.range]")
        box = self.panel("original").locator(".nsewdrag").bounding_box()
        assert box is not None
        u, v = ((at - low) / (high - low) for at, (low, high) in zip((x, y), axes, strict=True))
        return box["x"] + u * box["width"], box["y"] + (1 - v) * box["height"]

    def draw(self, tool: str, *places: tuple[float, float]) -> "Visitor":
        """Click with one of the drawing tools."""
        self.page.get_by_role("toolbar").get_by_role("button", name=tool, exact=True).click()
        for place in places:
            self.page.mouse.click(*self.pixel(*place))
        return self.rest()

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> "Visitor":
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=4)
        self.page.mouse.up()
        return self.rest()

    def zoom(self, name: str) -> None:
        """Drag a box over the middle of a panel."""
        box = self.panel(name).locator(".mv-plot").bounding_box()
        assert box is not None
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x - 50, y - 50)
        self.page.mouse.down()
        self.page.mouse.move(x + 50, y + 50, steps=5)
        self.page.mouse.up()
