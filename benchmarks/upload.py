"""From choosing a 10 MB CSV file in the browser, to its preview on screen."""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.reading import table
from benchmarks.size import (
    compile_solvers,
    let_server_warm_up,
    sized,
)
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch

REPEATS = sized(5, 1)
CHOOSING_SECONDS = 3  # a person needs at least this long to find their file
SHOWN = """[...document.querySelectorAll("[data-testid=glide-cell-2-0]")]
  .some((cell) => cell.textContent === "a guess")"""


def preview_seconds(browser: Browser, address: str, path: Path) -> float:
    visitor = Visitor(browser)
    visitor.page.goto(f"{address}/upload")
    visitor.button("Try it with penguins.csv").wait_for()
    time.sleep(CHOOSING_SECONDS)
    started = time.perf_counter()
    visitor.page.locator("input[type=file]").set_input_files(path)
    visitor.page.wait_for_function(SHOWN)
    seconds = time.perf_counter() - started
    visitor.context.close()
    return seconds


def main() -> None:
    compile_solvers()
    with sync_playwright() as playwright, serve() as address, tempfile.TemporaryDirectory() as home:
        browser, path = launch(playwright), Path(home, "table.csv")
        let_server_warm_up()
        for european in sized([False, True], [False]):
            megabytes = path.write_bytes(table(sized(56_000, 100), 20, european=european)) / 1e6
            times = (preview_seconds(browser, address, path) for _ in range(REPEATS))
            print(
                f"{megabytes:.1f} MB{', semicolons and decimal commas' * european}: "
                + ", ".join(f"{seconds:.2f} s" for seconds in times)
            )


if __name__ == "__main__":
    main()
