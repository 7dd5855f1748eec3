"""Records the README's animation from the real app: the front page's run, and then why."""

import io

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.size import (
    ARGUMENTS,
    sized,
)
from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch


def main(path: str) -> None:
    pictures, durations = [], []
    with sync_playwright() as playwright, serve() as address:
        visitor = Visitor(launch(playwright), reduced_motion="reduce").open(address).idle()

        def record(step: int, milliseconds: int) -> None:
            visitor.slider.fill(str(step))
            visitor.slider.blur()
            pictures.append(Image.open(io.BytesIO(visitor.idle().page.screenshot())))
            durations.append(milliseconds)

        for step in sized([*range(11), 20, 30, 40], [0, 40]):
            record(step, 2000 if step in (0, 40) else 300)
        visitor.button("Show why").click()
        visitor.page.wait_for_selector("[data-panel=loss]")
        for step in range(2, sized(9, 3)):
            record(step, 2000 if step in (2, 8) else 600)
    pictures[0].save(
        path, save_all=True, append_images=pictures[1:], duration=durations, quality=75
    )


if __name__ == "__main__":
    main(ARGUMENTS[0])
