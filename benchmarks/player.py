"""How fast the page is, in headless Chromium, with the server on the same machine.

Name measures to take only those, as in `python -m benchmarks.player knobs playback`.
"""

import statistics
import sys
import tempfile
import time
from urllib.parse import urlencode

from playwright.sync_api import Browser, sync_playwright

from mlviz.pages.playground import FRONT_PAGE
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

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

FRONT = urlencode(FRONT_PAGE.spelled())  # without a query, the page would be playing


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, worst of {len(times)} {max(times):.0f} ms"


def timed_key(visitor: Visitor, kind: str, key: str) -> float:
    visitor.page.evaluate(TIMER, kind)
    visitor.page.keyboard.press(key)
    return float(visitor.page.evaluate("window.timed"))


def launch_times(browser: Browser) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for label in ("first ever", "later", "later"):
            visitor, started = Visitor(browser), time.perf_counter()
            with serve(environment={"NUMBA_CACHE_DIR": cache}) as address:
                visitor.page.goto(address)
                visitor.page.wait_for_selector("[data-panel=original] .point", state="attached")
                print(f"launch to first picture, {label}: {time.perf_counter() - started:.1f} s")
                visitor.context.close()
                if label == "first ever":
                    time.sleep(15)  # the other methods are still being compiled


def playback(browser: Browser, address: str) -> None:
    # 375 rows leave 300 to draw, since test rows are not drawn.
    for query in (
        "data=stripes&n=375&rotation=30&regions=1",
        "data=needle&n=375",
        "data=dexter&method=hdsl",
    ):
        visitor = Visitor(browser).open(f"{address}/?{query}&step=0")
        visitor.page.get_by_label("Speed").select_option("60")
        visitor.zoom("original")
        zoom = visitor.plot("original", "plot.layout.xaxis.range")
        rate, flickers = visitor.page.evaluate(PLAYBACK)
        visitor.button("Step back").click()  # it pauses, and is there even if the run has ended
        kept = visitor.rest().plot("original", "plot.layout.xaxis.range") == zoom
        print(f"playback, {query}: {rate:.0f} frames/s, {flickers} flickers, zoom kept: {kept}")
        visitor.context.close()


def stepping(browser: Browser, address: str) -> None:
    visitor = Visitor(browser).open(f"{address}/?data=needle&n=375&step=5").idle()
    visitor.slider.focus()
    for label, keys in (("step", ["ArrowRight"] * 20), ("scrub", ["PageUp", "PageDown"] * 10)):
        times = []
        for turn, key in enumerate(keys):
            times.append(timed_key(visitor, "step", key))
            visitor.page.wait_for_timeout(50 * turn)  # meets the player both busy and at rest
        print(f"{label} to first paint: {spread(times)}")
    visitor.context.close()


def knobs(browser: Browser, address: str) -> None:
    for label, query in (("default data", f"?{FRONT}"), ("wine", "?data=wine")):
        visitor, times = Visitor(browser).open(f"{address}/{query}"), []
        for key in ["ArrowRight"] * 5 + ["ArrowLeft"] * 5:
            visitor.idle().page.get_by_role("slider", name="Push weight").focus()
            times.append(timed_key(visitor, "run", key))
        print(f"knob to first new picture, {label}: {spread(times)}")
        visitor.context.close()


def drawing(browser: Browser, address: str) -> None:
    """From the release of a click that adds a point, to the first picture and to the last."""
    for label, query in (
        ("12 points", "data=drawing"),
        ("the default data", FRONT),
        ("300 points", "data=stripes&n=375&rotation=30"),
        ("the default data, ITML", "data=stripes&rotation=30&method=itml"),
    ):
        visitor, times = Visitor(browser).open(f"{address}/?{query}"), []
        if "drawing" not in query:
            visitor.button("Draw").click()
            visitor.page.locator(".mv-tools").wait_for()
        for turn in range(10):
            visitor.idle().page.evaluate(EDIT_TIMER)
            visitor.page.mouse.click(*visitor.pixel(0.6 * turn - 3, 3.7))
            times.append(visitor.page.evaluate("window.timed"))
        first, last = map(list, zip(*times, strict=True))
        print(f"drawn edit, {label}: first picture {spread(first)}; finished {spread(last)}")
        visitor.context.close()


def main() -> None:
    measures = {each.__name__: each for each in (playback, stepping, knobs, drawing)}
    names = sys.argv[1:] or ["launch", *measures]
    with sync_playwright() as playwright:
        browser = launch(playwright)
        if "launch" in names:
            launch_times(browser)
        with serve() as address:
            Visitor(browser).open(f"{address}/?method=hdsl").idle().context.close()
            for name in names:
                if name != "launch":
                    measures[name](browser, address)


if __name__ == "__main__":
    main()
