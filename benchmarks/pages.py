"""How soon the Large n and High p pages show a figure, and how soon Stop is obeyed."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

from playwright.sync_api import Browser, sync_playwright

from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

TABS = {
    "Large n": {
        "pairs": "", "variance": "Variance", "erm": "One draw", "sgd": "SGD", "bounds": "Bounds",
    },
    "High p": {
        "steps": "", "polytope": "Frank-Wolfe", "cost": "Memory", "searches": "Three searches",
        "table": "baselines",
    },
}  # fmt: skip
DATA = ":is(.point, .js-line, .hm image)"


def seconds(visitor: Visitor, act: Callable[[], object], part: str) -> float:
    """Until a plot of that part has data in it."""
    started = time.perf_counter()
    act()
    visitor.page.wait_for_selector(f".st-key-part-{part} .mv-plot {DATA}", state="attached")
    return time.perf_counter() - started


def visit(browser: Browser, address: str, page: str) -> dict[str, float]:
    visitor, times = Visitor(browser).open(address).idle(), {}
    for part, title in TABS[page].items():
        role = visitor.page.get_by_role("radio" if title else "link", name=title or page)
        times[title or "from the Playground"] = seconds(visitor, role.first.click, part)
        if part in ("sgd", "table"):
            visitor.button("Stop").click()
            started = time.perf_counter()
            visitor.button("Go on").wait_for()
            times["Stop"] = time.perf_counter() - started
        visitor.page.wait_for_timeout(1500)
    visitor.context.close()

    fresh, link = Visitor(browser), f"{address}/{page.lower().replace(' ', '-')}"
    times["a link in a new browser"] = seconds(
        fresh, lambda: fresh.page.goto(link), next(iter(TABS[page]))
    )
    fresh.context.close()
    return times


def main() -> None:
    subprocess.run([sys.executable, "-m", "mlviz.warmup"], check=True)
    with sync_playwright() as playwright, serve() as address:
        browser = launch(playwright)
        time.sleep(15)  # the server's own warming up
        for page in TABS:
            visits = [visit(browser, address, page) for _ in range(3)]
            for name in visits[0]:
                times = [found[name] for found in visits]
                median = statistics.median(times)
                print(f"{page}, {name}: median {median:.1f} s, worst {max(times):.1f} s")


if __name__ == "__main__":
    main()
