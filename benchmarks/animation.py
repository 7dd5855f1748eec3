"""Records the README's animation from the real app."""

import io
import sys

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch


def main(path: str) -> None:
    with sync_playwright() as playwright, serve() as address:
        visitor = Visitor(launch(playwright)).open(address).idle()
        pictures = []
        for step in [visitor.step, *range(0, 37, 2)]:
            visitor.slider.fill(str(step))
            visitor.slider.blur()
            pictures.append(Image.open(io.BytesIO(visitor.rest().page.screenshot())))
    durations = [2500, 1200] + [250] * (len(pictures) - 2)
    pictures[0].save(
        path, save_all=True, append_images=pictures[1:], duration=durations, quality=80
    )


if __name__ == "__main__":
    main(sys.argv[1])
