"""One site, built by the installed wheel from outside the checkout, with a course of our own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from mlviz.cli import main
from mlviz.paths import DATA, SITE
from tests.support.app_driver import Visitor
from tests.support.chromium import launch
from tests.support.own_method import own_method_source
from tests.support.static_host import static_host

OWN_LESSON = """version = 1
title = "Café <b>crème</b>, déjà vu"
further = true
question = "Où est l'erreur? <img src=x onerror=alert(1)> À côté de $M$, peut-être."
choices = ["Là", "Ici"]
answer = 2
explanation = "Très bien: elle est <<own.error %>>."
[[runs]]
name = "own"
label = "Déjà"
link = "data=iris&method=nca"
controls = ["seed"]
[[runs]]
name = "large"
label = "MNIST"
link = "data=mnist&max_rows=200&method=euclidean"
controls = ["k"]
"""


@pytest.fixture(scope="session")
def course_folder(tmp_path_factory):
    """As `class copy` gives it, with one assignment that sets every exercise."""
    course = tmp_path_factory.mktemp("course") / "mine"
    assert main(["class", "copy", str(course)]) == 0
    (course / "lessons" / "99-own.toml").write_text(OWN_LESSON, "cp1252")
    (course / "own.py").write_text(own_method_source(), "utf-8")
    own = "".join(f'[[exercises]]\nid = "{p.stem}"\n' for p in sorted(course.glob("exercises/*")))
    lab = (DATA / "lab.toml").read_text("utf-8")
    (course / "lab.toml").write_text(f'ask_for = "id"\n{lab}\n{own}', "utf-8")
    return course


@pytest.fixture(scope="session")
def folder(tmp_path_factory, course_folder):
    """MLVIZ_TEST_SITE can name a folder in which the site is kept from one run to the next."""
    if not shutil.which("npm"):
        pytest.skip("Building a site needs npm, which comes with Node.js")
    work = tmp_path_factory.mktemp("site")
    folder = Path(os.environ.get("MLVIZ_TEST_SITE", work / "site"))
    if not (folder / "index.html").exists():
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
        subprocess.run([*install, "--quiet", "--target", work / "wheel", SITE], check=True)
        command = [sys.executable, "-m", "mlviz", "site", folder, "--course", course_folder]
        command += ["--assignment", course_folder / "lab.toml"]
        command += ["--own-method", course_folder / "own.py"]
        environment = os.environ | {"PYTHONPATH": str(work / "wheel")}
        subprocess.run(command, cwd=work, env=environment, check=True)
        assert list((work / "wheel").rglob("*.nbi")), "the installed copy is the one that ran"
    return folder


@pytest.fixture(scope="module")
def address(folder):
    with static_host(folder) as host:
        yield host.address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def window(browser, address):
    visitor = Visitor(browser).open(f"{address}/")
    visitor.page.wait_for_selector("[data-python=ready]", timeout=180_000)
    return visitor


def check(visitor, address):
    assert visitor.errors == []
    assert [
        url for url in visitor.requests if not url.startswith((address, "data:", "blob:"))
    ] == []


@pytest.fixture
def live(window, address):
    """A window whose Python has loaded."""
    window.errors.clear()
    yield window
    check(window, address)


@pytest.fixture
def visit(browser, address):
    """A new window. `worker` is a script that takes the place of Python's."""
    visitors = []

    def visit(link, worker=None, **options):
        visitors.append(visitor := Visitor(browser, **options))
        if worker is not None:
            script = {"body": worker, "content_type": "text/javascript"}
            visitor.context.route("**/worker.js", lambda route: route.fulfill(**script))
        visitor.page.goto(f"{address}/{link}")
        return visitor

    yield visit
    for visitor in visitors:
        visitor.context.close()
        check(visitor, address)
