"""The manual in the site that the wheel built."""

from playwright.sync_api import expect

from mlviz.site.manual import manual_files
from tests.support.axe import SERIOUS, fetch_axe

NEVER_LOADS = ""


def test_the_wheel_holds_the_whole_manual(folder):
    built = (path for path in (folder / "manual").rglob("*") if path.is_file())
    assert {path.relative_to(folder).as_posix() for path in built} == manual_files().keys()


def test_from_the_site_to_the_manual_and_back_on_a_phone(visit, address, tmp_path):
    visitor = visit("", NEVER_LOADS, size=(390, 780)).rest()
    page = visitor.page
    assert page.url.startswith(f"{address}/start/")  # the path has changed under the footer's link
    assert not [url for url in visitor.requests if "/manual/" in url]
    page.get_by_role("link", name="Manual", exact=True).click()
    visitor.context.unroute("**/worker.js")  # the search has a worker of that name too
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("svmlight")
    page.keyboard.press("Enter")
    page.locator("article").get_by_role("link", name="Formats", exact=True).click()
    expect(page).to_have_url(f"{address}/manual/files.html#formats")
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.add_script_tag(path=fetch_axe(tmp_path))
    assert page.evaluate(SERIOUS, "html") == []
    page.get_by_role("link", name="Back to the site").click()
    expect(page.locator(".mv-story-words")).to_contain_text("1 of 10")
    visitor.rest()
