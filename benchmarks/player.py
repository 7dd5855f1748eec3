"""How fast the page is, in headless Chromium, with the server on the same machine.

Name measures to take only those, as in `python -m benchmarks.player knobs playback`.
"""

import argparse
import math
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Browser, sync_playwright

from mlviz.pages.playground import FRONT_PAGE
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

Case = TypeVar("Case")

# Counts the frames shown in three seconds, and screen refreshes with a blank or replaced plot.
PLAYBACK = """async () => {
  const root = document.querySelector(".mv-player");
  const plots = [...root.querySelectorAll(".mv-plot .main-svg")];
  const canvas = root.querySelector("[data-panel=learned] canvas");
  const seen = new Set(), start = performance.now();
  let flickers = 0, refreshes = 0;
  root.querySelector(".mv-play").click();
  while (performance.now() - start < 3000 && root.dataset.state === "playing") {
    await new Promise(requestAnimationFrame);
    seen.add(root.dataset.step);
    if (!plots.every((plot) => plot.isConnected)) flickers++;
    if (++refreshes % 20 === 0 && canvas.closest(".mv-live")) {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      if (!data.some(Boolean)) flickers++;
    }
  }
  return [seen.size / (performance.now() - start) * 1000, flickers];
}"""

# Times from the next key press until `done` holds and the browser has painted.
TIMER = """(kind) => {
  const root = document.querySelector(".mv-player");
  const read = () => kind === "step" ? root.dataset.step : root.dataset.shownRun;
  const before = read();
  window.timed = new Promise((resolve) => addEventListener("keydown", async ({ timeStamp }) => {
    do await new Promise(requestAnimationFrame); while (read() === before);
    setTimeout(() => resolve(performance.now() - timeStamp));
  }, { once: true, capture: true }));
}"""

EDIT_TIMER = """() => {
  const root = document.querySelector(".mv-player"), before = root.dataset.shownRun;
  const painted = async (done, since) => {
    while (!done()) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - since;
  };
  window.timed = new Promise((resolve) => addEventListener("pointerup", async ({ timeStamp }) => {
    const first = await painted(() => root.dataset.shownRun !== before, timeStamp);
    resolve([first, await painted(() => root.dataset.state !== "waiting", timeStamp)]);
  }, { once: true, capture: true }));
}"""

# Resolves when the browser has painted the first points, in ms since it began to open the link.
FIRST_PICTURE = """window.timed = new Promise(async (resolve) => {
  while (!document.querySelector("[data-panel=original] .point")) {
    await new Promise((later) => setTimeout(later, 10));
  }
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
});"""

# With a driver attached, Chromium works out a full stack for every error, even a caught one. Those
# that Plotly catches as it loads then cost half a second, which no visitor pays.
NO_STACKS = "delete Error.stackTraceLimit;"

IDLE = """() => {
  const { state, fetching } = document.querySelector(".mv-player").dataset;
  if (state !== "resting" || fetching !== "false") window.busyAt = performance.now();
  return performance.now() - window.busyAt > 400;
}"""

LIMIT_MS = 60_000
WITHIN_LIMIT = f"""Promise.race([
  window.timed,
  new Promise((_, fail) => setTimeout(fail, {LIMIT_MS}, new Error("The picture never changed."))),
])"""

FRONT = urlencode(FRONT_PAGE.spelled())  # without a query, the page would be playing
WINE = "data=wine&method=lmnn"


class Bench:
    """A tiny one takes each measure's first case once, all in one window, to show that it works."""

    def __init__(self, browser: Browser, tiny: bool) -> None:
        self.browser, self.tiny, self.address = browser, tiny, ""
        self.visitor: Visitor | None = None

    def some(self, cases: Sequence[Case]) -> Sequence[Case]:
        return cases[:1] if self.tiny else cases

    def window(self) -> Visitor:
        """With an empty cache. It replaces the last one."""
        if self.visitor and self.tiny:
            return self.visitor
        self.close()
        self.visitor = Visitor(self.browser)
        self.visitor.page.set_default_timeout(LIMIT_MS)
        self.visitor.page.add_init_script(NO_STACKS + FIRST_PICTURE)
        return self.visitor

    def open(self, query: str) -> Visitor:
        return self.window().open(f"{self.address}/?{query}")

    def close(self) -> None:
        if self.visitor:
            self.visitor.context.close()
        self.visitor = None


def timed(visitor: Visitor) -> Any:
    return visitor.page.evaluate(WITHIN_LIMIT)


def idle(visitor: Visitor) -> Visitor:
    """At rest, with nothing fetched for 0.4 s."""
    visitor.rest().page.evaluate("window.busyAt = performance.now()")
    visitor.page.wait_for_function(IDLE, polling=50)
    return visitor


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, worst of {len(times)} {max(times):.0f} ms"


def timed_key(visitor: Visitor, kind: str, key: str) -> float:
    visitor.page.evaluate(TIMER, kind)
    visitor.page.keyboard.press(key)
    return float(timed(visitor))


def first_picture(visitor: Visitor, url: str) -> float:
    visitor.page.goto(url, wait_until="commit")
    return float(timed(visitor))


def launches(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for label in ("first ever", "later", "later"):
            visitor, started = bench.window(), time.perf_counter()
            with serve(environment={"NUMBA_CACHE_DIR": cache}) as address:
                first_picture(visitor, address)
                print(f"launch to first picture, {label}: {time.perf_counter() - started:.1f} s")
                bench.close()
                if label == "first ever":
                    wait_for_quiet()


def wait_for_quiet(seconds: float = 180) -> None:
    """A new server compiles the other methods, in processes of its own."""

    def used() -> float:
        total = 0.0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    deadline, before = time.monotonic() + seconds, -math.inf
    while (now := used()) - before > 0.2 and time.monotonic() < deadline:
        before = now
        time.sleep(3)


def link(bench: Bench) -> None:
    for label, query in bench.some([("the front page", ""), ("wine", WINE)]):
        url = f"{bench.address}/?{query}"
        times = [first_picture(bench.window(), url) for _ in bench.some(range(5))]
        print(f"a link in a new browser, {label}: {spread(times)}")


def playback(bench: Bench) -> None:
    # 375 rows leave 300 to draw, since test rows are not drawn.
    stripes = "data=stripes&n=375&rotation=30&regions=1"
    for query in bench.some([stripes, "data=needle&n=375", "data=dexter&method=hdsl"]):
        visitor = bench.open(f"{query}&step=0")
        visitor.page.get_by_label("Speed").select_option("60")
        visitor.zoom("original")
        zoom = visitor.plot("original", "plot.layout.xaxis.range")
        rate, flickers = visitor.page.evaluate(PLAYBACK)
        visitor.button("Step back").click()  # it pauses, and is there even if the run has ended
        kept = visitor.rest().plot("original", "plot.layout.xaxis.range") == zoom
        print(f"playback, {query}: {rate:.0f} frames/s, {flickers} flickers, zoom kept: {kept}")


def stepping(bench: Bench) -> None:
    visitor = idle(bench.open("data=needle&n=375&step=0"))
    visitor.slider.focus()
    last = int(visitor.slider.get_attribute("max") or 0)
    for label, on, back in (("step", "ArrowRight", "ArrowLeft"), ("scrub", "PageUp", "PageDown")):
        times = []
        for turn in bench.some(range(20)):
            turns_back = visitor.step == last or (label == "scrub" and turn % 2 and visitor.step)
            times.append(timed_key(visitor, "step", back if turns_back else on))
            visitor.page.wait_for_timeout(50 * turn)  # meets the player both busy and at rest
        print(f"{label} to first paint: {spread(times)}")


def knobs(bench: Bench) -> None:
    for label, query in bench.some([("default data", FRONT), ("wine", WINE)]):
        visitor, times = bench.open(query), []
        for key in bench.some(["ArrowRight"] * 5 + ["ArrowLeft"] * 5):
            idle(visitor).page.get_by_role("slider", name="Push weight").focus()
            times.append(timed_key(visitor, "run", key))
        print(f"knob to first new picture, {label}: {spread(times)}")


def drawing(bench: Bench) -> None:
    """From the release of a click that adds a point, to the first picture and to the last."""
    cases = [
        ("12 points", "data=drawing"),
        ("the default data", FRONT),
        ("300 points", "data=stripes&n=375&rotation=30"),
        ("the default data, ITML", "data=stripes&rotation=30&method=itml"),
    ]
    for label, query in bench.some(cases):
        visitor, times = bench.open(query), []
        if "drawing" not in query:
            visitor.button("Draw").click()
            visitor.page.locator(".mv-tools").wait_for()
        for turn in bench.some(range(10)):
            idle(visitor).page.evaluate(EDIT_TIMER)
            visitor.page.mouse.click(*visitor.pixel(0.6 * turn - 3, 3.7))
            times.append(timed(visitor))
        first, last = map(list, zip(*times, strict=True))
        print(f"drawn edit, {label}: first picture {spread(first)}; finished {spread(last)}")


def main() -> None:
    measures = {each.__name__: each for each in (link, playback, stepping, knobs, drawing)}
    known = ["launch", *measures]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MEASURE", help=", ".join(known))
    parser.add_argument(
        "--tiny", action="store_true", help="only show that they work; leaves out launch"
    )
    arguments = parser.parse_args()
    if unknown := set(names := arguments.names or known) - set(known):
        parser.error(f"no such measure: {', '.join(sorted(unknown))}")
    with sync_playwright() as playwright:
        bench = Bench(launch(playwright), arguments.tiny)
        if "launch" in names and not bench.tiny:
            launches(bench)
        if not (chosen := [measures[name] for name in names if name in measures]):
            return
        with serve() as bench.address:
            if not bench.tiny:
                idle(bench.open("method=hdsl"))
                wait_for_quiet()
            for measure in chosen:
                measure(bench)


if __name__ == "__main__":
    main()
