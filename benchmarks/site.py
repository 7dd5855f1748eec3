"""How fast the static site is on a first visit, in headless Chromium.

It builds a site, unless it is given one, as in `python -m benchmarks.site build/site`.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.figures import summary
from benchmarks.player import EDIT_TIMER, FRONT
from benchmarks.size import (
    ARGUMENTS,
    run_module,
    sized,
)
from tests.support.app_driver import Visitor
from tests.support.chromium import launch
from tests.support.static_host import Host, static_host

VISITS = sized(5, 1)
SLOW_LINE = 10e6 / 8  # bytes a second

# Notes when the first points are drawn and when Python is ready, and the longest task after that.
WATCH = """window.seen = { longest: 0 };
new PerformanceObserver((tasks) => {
  for (const { startTime, duration } of tasks.getEntries())
    if (startTime > seen.picture) seen.longest = Math.max(seen.longest, duration);
}).observe({ type: "longtask" });
(function look() {
  if (document.querySelector(".mv-panel .point")) seen.picture ??= performance.now();
  if (document.documentElement?.dataset.python === "ready") seen.live = performance.now();
  else requestAnimationFrame(look);
})()"""


def visit(browser: Browser, host: Host, query: str) -> tuple[Visitor, dict[str, float]]:
    visitor, host.sent = Visitor(browser), 0
    visitor.page.add_init_script(WATCH)
    visitor.page.goto(f"{host.address}/{query}")
    visitor.page.wait_for_function("seen.live", polling=500)
    seen = visitor.page.evaluate("seen")
    return visitor, {"first picture": seen["picture"], "live knobs": seen["live"]}


def measure(browser: Browser, host: Host, query: str) -> None:
    times = defaultdict(list)
    for _ in range(VISITS):
        visitor, found = visit(browser, host, query)
        if query:
            visitor.page.evaluate(EDIT_TIMER)
            visitor.page.get_by_role("slider", name="Push weight").click(position={"x": 60, "y": 8})
            found["a knob's first picture"], found["its whole run"] = visitor.page.evaluate("timed")
        found["longest task after the first picture"] = visitor.page.evaluate("seen.longest")
        for name, milliseconds in found.items():
            times[name].append(milliseconds / 1000)
        visitor.context.close()
    for name, seconds in times.items():
        print(f"  {name}: {summary(seconds)}")
    print(f"  transferred: {host.sent / 1e6:.1f} MB")


def main(folder: Path) -> None:
    with static_host(folder) as host, sync_playwright() as playwright:
        browser = launch(playwright)
        Visitor(browser).page.goto("about:blank")  # so that the browser itself has started
        lines = [("locally", float("inf")), ("10 Mbit/s", SLOW_LINE)]
        pages = [("The Playground", f"?{FRONT}"), ("Start here", "")]
        for line, host.bytes_a_second in sized(lines, lines[:1]):
            for page, query in sized(pages, pages[:1]):
                print(f"{page}, {line}")
                measure(browser, host, query)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as own:
        if not ARGUMENTS:
            run_module("mlviz", "site", own)
        main(Path(ARGUMENTS[0] if ARGUMENTS else own))
