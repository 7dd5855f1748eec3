"""Every showcase in a real browser, on a warm server: its first picture, and its whole run."""

import time
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from benchmarks.figures import peak_megabytes
from benchmarks.size import (
    sized,
)
from mlviz.player.scene import Scene
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.run import Run
from mlviz.runs.view import View
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

MEASURED = sized(list(ENTRIES), ["itml"])
SHOWN = "key => document.querySelector('.mv-player')?.dataset.shownRun === key"


def peak_after_all() -> float:
    """Of this process, after it has run and drawn every showcase. That also compiles them."""
    with threadpool_limits(1):
        for entry in MEASURED:
            run = Run(Experiment.showcase(entry))
            run.advance(float("inf"))
            scene = Scene(run, View())
            scene.frame(run.latest, run.step(run.latest.iteration - 1))
            scene.curves.figures()
    return peak_megabytes()


def seconds(visitor: Visitor, address: str, entry: str) -> tuple[float, float]:
    """From the click on the showcase's button to the first picture, and to the run's end."""
    showcase, page = Experiment.showcase(entry), visitor.page
    nearby = showcase.with_settings({"seed": 1}).with_data("iris")
    visitor.open(f"{address}/?{urlencode(nearby.spelled())}&step=0").idle()
    button = page.get_by_role("button", name=f"Showcase: {ENTRIES[entry].name}")
    button.hover()
    start = time.perf_counter()
    button.click()
    page.wait_for_function(SHOWN, arg=urlencode(showcase.spelled()))
    first = time.perf_counter() - start
    page.wait_for_selector(".mv-state:not([data-stop=''])")
    return first, time.perf_counter() - start


def main() -> None:
    print(f"Peak memory after all showcases: {peak_after_all():.0f} MB", flush=True)
    with serve() as address, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright))
        for entry in MEASURED:
            seconds(visitor, address, entry)  # loads its code
            first, whole = seconds(visitor, address, entry)
            print(f"{entry}: first picture {first:.2f} s, whole run {whole:.2f} s", flush=True)


if __name__ == "__main__":
    main()
