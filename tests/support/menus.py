"""Works Streamlit's menus."""

from contextlib import suppress

from playwright.sync_api import Page
from playwright.sync_api import TimeoutError as TimedOut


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
