"""Packages for the browser's tests, fetched with npm."""

import shutil
import subprocess

import pytest


def npm_install(folder, *packages):
    """Without `packages`, those of the folder's package.json."""
    if not (npm := shutil.which("npm")):
        pytest.skip("This test needs npm, which comes with Node.js")
    subprocess.run([npm, "install", "--silent", "--prefix", folder, *packages], check=True)
    return folder / "node_modules"
