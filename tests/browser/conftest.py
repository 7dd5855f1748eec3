import pytest
from playwright.sync_api import sync_playwright

from tests.support.app_driver import Visitor, serve
from tests.support.chromium import launch
from tests.support.publisher import publisher


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def mirror():
    with publisher() as server:
        yield server


@pytest.fixture(scope="package")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def address(mirror, cache):
    environment = {"MLVIZ_DATA_MIRROR": mirror.address, "MLVIZ_DATA_HOME": str(cache)}
    with serve(environment=environment) as address:
        yield address


@pytest.fixture(scope="package")
def window(browser):
    """A window that has compiled the page's scripts before opens a link in half the time."""
    return Visitor(browser)


@pytest.fixture
def visit(browser, window, address):
    """Opens a link. No test may end with a console error or a request to another host."""
    visitors = []

    def visit(query="", base=address, wait=True, **options):
        visitor = Visitor(browser, **options) if visitors or options else window
        visitors.append(visitor)
        visitor.errors.clear()
        visitor.requests.clear()
        visitor.page.goto(f"{base}/{query}")
        return visitor.rest() if wait else visitor

    yield visit
    for visitor in visitors:
        if visitor is window:
            visitor.page.mouse.move(0, 0)
            visitor.page.goto("about:blank")
        else:
            visitor.context.close()
    for visitor in visitors:
        assert visitor.errors == []
        local = ("http://127.0.0.1:", "blob:", "data:", "file:")
        assert [url for url in visitor.requests if not url.startswith(local)] == []
