"""Finds Chromium for the browser tests and benchmarks. Installs it if need be."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, Playwright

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
    path = find(playwright) or _install(playwright)
    return playwright.chromium.launch(executable_path=path, args=QUIET)


def _install(playwright: Playwright) -> str:
    installers = [[[sys.executable, "-m", "playwright", "install", "chromium"]]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        apt = ["apt-get", "-qq", "-y"]
        installers.insert(0, [[*apt, "update"], [*apt, "install", "chromium"]])
    for commands in installers:
        for command in commands:
            subprocess.run(command, check=False)
        if path := find(playwright):
            return path
    raise RuntimeError("Could not install Chromium. Install it, or set MLVIZ_CHROMIUM to its path.")
