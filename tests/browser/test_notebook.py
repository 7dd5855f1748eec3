"""Two players in a real JupyterLab."""

import os
import re
import secrets
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support.app_driver import Visitor, free_port, wait_for

expect.set_options(timeout=90_000)
CELLS = [
    "import mlviz\na = mlviz.show(mlviz.LMNN(), 'streaks', step=2)\na",
    "b = mlviz.show(mlviz.ITML(), 'iris', step=1)\nb",
    "print('read', a.step, a.estimator.mu, b.step, a.iterate.iteration)\nb.step = 4",
]


@pytest.fixture
def lab(tmp_path):
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "two.ipynb")
    port, token = free_port(), secrets.token_hex(8)
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}",
        "--expose-app-in-browser", f"--IdentityProvider.token={token}",
        f"--notebook-dir={tmp_path}",
        # Or it would ask other hosts for news, updates and extensions.
        "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], env=environment)
    try:
        wait_for(server, port)
        yield f"http://127.0.0.1:{port}/lab/tree/two.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(60)


def test_two_players_answer_their_own_knobs_and_keys_and_python_reads_them(browser, lab, request):
    visitor = Visitor(browser, size=(1500, 2000))
    request.addfinalizer(visitor.context.close)
    page = visitor.page
    page.goto(lab)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=180_000)

    def run_cell(place):
        page.evaluate(
            """(place) => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = place;
                return jupyterapp.commands.execute("notebook:run-cell");
            }""",
            place,
        )

    run_cell(0)
    run_cell(1)
    widgets = page.locator(".mv-notebook")
    first, second = (widgets.nth(place).locator(".mv-player") for place in (0, 1))
    expect(first).to_have_attribute("data-step", "2")
    expect(second).to_have_attribute("data-step", "1")

    widgets.first.get_by_role("slider", name="Push weight").fill("0.7")
    expect(first).to_have_attribute("data-shown-run", re.compile("mu=0.7"))
    first.get_by_role("button", name="Go to the start").click()
    page.keyboard.press("ArrowRight")
    expect(first).to_have_attribute("data-step", "1")
    first.get_by_role("button", name="Show why").click()
    expect(first.locator("[data-panel=loss]")).to_be_visible()
    expect(second.locator("[data-panel=loss]")).to_have_count(0)

    run_cell(2)
    expect(page.get_by_text("read 1 0.7 1 1")).to_be_attached()
    expect(second).to_have_attribute("data-step", "4")
    expect(first).to_have_attribute("data-step", "1")
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:")) for url in visitor.requests)
