"""A 5 x 5 LMNN sweep on wine over 5 splits, alone and while another visitor turns a knob."""

import time
from itertools import cycle

from playwright.sync_api import Browser, sync_playwright

from benchmarks.player import spread, timed_key
from benchmarks.size import (
    compile_solvers,
    let_server_warm_up,
    sized,
)
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

SWEEP = "compare?part=sweep&data=wine&method=lmnn&splits=5&vary=mu:0.1..0.9&vary2=n_neighbors:1..5"
REPEATS, TURNS = sized((3, 10), (1, 2))
MAX_TURNS = 200  # during one sweep
# The page times itself, so that waiting for the other visitor adds nothing.
TIMER = """let started;
setInterval(() => {
  const status = document.querySelector(".mv-status")?.textContent;
  started ??= status && performance.now();
  if (status?.includes("Finished")) window.done ??= (performance.now() - started) / 1000;
}, 50)"""


def start(browser: Browser, address: str) -> Visitor:
    """A new visitor, since each keeps their results."""
    sweeper = Visitor(browser)
    sweeper.page.add_init_script(TIMER)
    sweeper.page.goto(f"{address}/{SWEEP}")
    sweeper.button("Stop").wait_for()
    return sweeper


def finish(sweeper: Visitor) -> float:
    seconds = sweeper.page.wait_for_function("window.done", timeout=300_000).json_value()
    sweeper.context.close()
    return float(seconds)


def main() -> None:
    compile_solvers()
    with sync_playwright() as playwright, serve() as address:
        browser = launch(playwright)
        let_server_warm_up()
        player = Visitor(browser).open(f"{address}/?data=wine")
        keys = cycle(["ArrowRight"] * 5 + ["ArrowLeft"] * 5)

        def turn() -> float:
            player.idle().page.get_by_role("slider", name="Push weight").focus()
            return timed_key(player, "run", next(keys))

        print(f"knob to first new picture, no sweep: {spread([turn() for _ in range(TURNS)])}")
        alone = [finish(start(browser, address)) for _ in range(sized(REPEATS, 0))]
        beside, turns = [], []
        for _ in range(REPEATS):
            sweeper = start(browser, address)
            for _ in range(sized(MAX_TURNS, 1)):
                turns.append(turn())
                if sweeper.page.evaluate("window.done"):
                    break
            beside.append(finish(sweeper))
        print(f"knob to first new picture, during a sweep: {spread(turns)}")
        for label, times in (("alone", alone), ("beside the other visitor", beside)):
            print(f"sweep, {label}: " + ", ".join(f"{seconds:.1f} s" for seconds in times))

        sweeper = start(browser, address)
        sweeper.button("Stop").click()
        started = time.perf_counter()
        sweeper.button("Go on").wait_for()
        print(f"Stop: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
