"""How soon the Large n and High p pages show a figure, and how soon Stop is obeyed."""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Browser, sync_playwright

from benchmarks.size import (
    compile_solvers,
    let_server_warm_up,
    sized,
)
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

TABS = {  # after the one that the page opens on
    "Large n": ("Variance", "One draw", "SGD", "Bounds"),
    "High p": ("Frank-Wolfe", "Memory", "Three searches", "baselines"),
}
# A report keeps the earlier tab's charts until it has drawn the new ones.
DATA = ":is(.mv-report[data-state=resting], .mv-player) .mv-plot :is(.point, .js-line, .hm image)"


def seconds(visitor: Visitor, act: Callable[[], object], title: str = "") -> float:
    """Until a plot of the tab with that title has data in it."""
    started = time.perf_counter()
    act()
    visitor.page.locator(".mv-tabs [aria-pressed=true]", has_text=title).wait_for()
    visitor.page.wait_for_selector(DATA, state="attached")
    return time.perf_counter() - started


def visit(browser: Browser, address: str, page: str) -> dict[str, float]:
    visitor = Visitor(browser, reduced_motion="reduce").open(address).idle()
    visitor.page.get_by_role("link", name="Learn", exact=True).click()
    entry = visitor.page.get_by_role("link", name=page).first
    entry.wait_for()
    times = {"from Learn": seconds(visitor, entry.click)}
    for title in sized(TABS[page], TABS[page][2:3]):
        visitor.page.wait_for_timeout(1500)
        tab = visitor.page.locator(".mv-tabs").get_by_role("button", name=title)
        times[title] = seconds(visitor, tab.click, title)
        if title in ("SGD", "baselines"):
            visitor.button("Stop").click()
            started = time.perf_counter()
            visitor.button("Go on").wait_for()
            times["Stop"] = time.perf_counter() - started
    visitor.context.close()

    fresh, link = Visitor(browser), f"{address}/{page.lower().replace(' ', '-')}"
    times["a link in a new browser"] = seconds(fresh, lambda: fresh.page.goto(link))
    fresh.context.close()
    return times


def main() -> None:
    compile_solvers()
    with sync_playwright() as playwright, serve() as address:
        browser = launch(playwright)
        let_server_warm_up()
        for page in sized(list(TABS), ["Large n"]):
            visits = [visit(browser, address, page) for _ in range(sized(3, 1))]
            for name in visits[0]:
                times = [found[name] for found in visits]
                median = statistics.median(times)
                print(f"{page}, {name}: median {median:.1f} s, worst {max(times):.1f} s")


if __name__ == "__main__":
    main()
