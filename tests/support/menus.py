"""Works Streamlit's menus and the navigation."""

from contextlib import suppress

from playwright.sync_api import Locator, Page
from playwright.sync_api import TimeoutError as TimedOut

from mlviz.ui.common.navigation import ENTRIES


def choose(page: Page, label: str, option: str) -> None:
    """Streamlit's menu can close again while the panel around it is still unfolding."""
    menu = page.get_by_role("combobox", name=label)
    entry = page.get_by_role("option", name=option, exact=True)
    for _ in range(10):
        if not entry.is_visible():
            menu.click()
        with suppress(TimedOut):
            return entry.click(timeout=5000)
    raise AssertionError(f"The menu {label} never offered {option}.")


def unfold(page: Page, title: str, inside: Locator) -> None:
    """A fold that looks open may be in the middle of closing."""
    for _ in range(10):
        page.wait_for_selector("[data-test-script-state=notRunning]")
        if not inside.is_visible():
            page.get_by_text(title, exact=True).click()
        with suppress(TimedOut):
            return inside.click(trial=True, timeout=5000)
    raise AssertionError(f"{title} never opened.")


def navigate(page: Page, title: str) -> None:
    """Open a page by the navigation: by its entry first, unless its own link is already there."""
    navigation = page.get_by_role("navigation", name="Pages")
    entry = next(name for name, places in ENTRIES.items() if title in (p.title for p in places))
    own, above = (navigation.get_by_role("link", name=name, exact=True) for name in (title, entry))
    above.wait_for()
    if not own.is_visible():
        above.click()
    own.click()
