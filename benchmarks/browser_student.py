"""One real browser among the simulated students of `load.py`."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from threading import Event

from playwright.sync_api import sync_playwright

from tests.support.app_driver import Visitor
from tests.support.chromium import launch

LIMIT_SECONDS = 120
COUNT_STEPS = """async (seconds) => {
  const root = document.querySelector(".mv-player"), end = performance.now() + 1000 * seconds;
  let steps = 0, shown = root.dataset.step;
  while (performance.now() < end) {
    if (root.dataset.state === "resting") root.querySelector(".mv-play").click();
    await new Promise((resolve) => setTimeout(resolve, 30));
    steps += shown !== (shown = root.dataset.step);
  }
  return steps / seconds;
}"""


def _visit(url: str, seconds: float, turns: bool, launched: Event, wait: float) -> str:
    with sync_playwright() as playwright:
        page = Visitor(launch(playwright)).page
        page.set_default_timeout(1000 * LIMIT_SECONDS)
        launched.set()
        time.sleep(wait)
        started = time.monotonic()
        page.goto(url)
        player = page.locator(".mv-player[data-shown-run]")
        player.wait_for()
        words = f"first picture after {time.monotonic() - started:.1f} s"
        if turns:
            waits = []
            for value, _ in zip(cycle(("0.3", "0.7")), range(3), strict=False):
                started = time.monotonic()
                page.get_by_role("slider", name="Push weight").fill(value)
                page.locator(f".mv-player[data-shown-run*='mu={value}']").wait_for()
                waits.append(time.monotonic() - started)
                time.sleep(min(1, seconds))
            words += f"; a knob's picture within {max(waits):.1f} s"
        return f"{words}; {page.evaluate(COUNT_STEPS, seconds):.1f} steps/s"


@contextmanager
def browser_student(url: str, seconds: float, *, wait: float, turns: bool) -> Iterator[None]:
    """After `wait` seconds it opens the link with an empty cache, and then plays."""
    with ThreadPoolExecutor(1) as pool:
        visit = pool.submit(_visit, url, seconds, turns, launched := Event(), wait)
        launched.wait(LIMIT_SECONDS)
        yield
        print(f"  the real browser: {visit.result(3 * LIMIT_SECONDS)}", flush=True)
