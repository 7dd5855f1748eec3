"""Finds Chromium for the browser tests and benchmarks. Run as a script, installs it if need be."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def find(playwright: Playwright) -> str | None:
    """The browser that MLVIZ_CHROMIUM names, or one on the PATH, or Playwright's own."""
    for name in (os.environ.get("MLVIZ_CHROMIUM"), *NAMES):
        if name and (path := shutil.which(name)):
            return path
    own = playwright.chromium.executable_path
    return own if Path(own).exists() else None


def launch(playwright: Playwright) -> Browser:
    path = find(playwright)
    if path is None:
        raise RuntimeError("Chromium was not found. Run: python -m tests.support.chromium")
    return playwright.chromium.launch(executable_path=path, args=QUIET)


def main() -> None:
    installers = [[[sys.executable, "-m", "playwright", "install", "chromium"]]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        apt = ["apt-get", "-qq", "-y"]
        installers.insert(0, [[*apt, "update"], [*apt, "install", "chromium"]])
    with sync_playwright() as playwright:
        while find(playwright) is None:
            if not installers:
                sys.exit(
                    "Could not install Chromium. Install it, or set MLVIZ_CHROMIUM to its path."
                )
            for command in installers.pop(0):
                subprocess.run(command, check=False)


if __name__ == "__main__":
    main()
