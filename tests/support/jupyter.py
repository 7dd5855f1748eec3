"""A real JupyterLab, with one notebook open in a browser."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager

import nbformat

from tests.support.app_driver import free_port, wait_for


def own_settings(folder):
    """An environment in which Jupyter reads and writes nothing outside the folder."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    return os.environ | {name: str(folder / name) for name in names}


@contextmanager
def open_notebook(page, folder, cells):
    """Each cell is its code, or a whole cell. Yields a function that runs one by its place."""
    cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in cells]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "open.ipynb")
    port, token = free_port(), secrets.token_hex(8)
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}",
        "--expose-app-in-browser", f"--IdentityProvider.token={token}",
        f"--notebook-dir={folder}",
        # Or it would ask other hosts for news, updates and extensions.
        "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip

    def run_cell(place):
        page.evaluate(
            """(place) => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = place;
                return jupyterapp.commands.execute("notebook:run-cell");
            }""",
            place,
        )

    command = [sys.executable, "-m", "jupyterlab", *options]
    server = subprocess.Popen(command, env=own_settings(folder))
    try:
        wait_for(server, port)
        page.goto(f"http://127.0.0.1:{port}/lab/tree/open.ipynb?token={token}")
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=180_000)
        yield run_cell
    finally:
        server.terminate()
        server.wait(60)
