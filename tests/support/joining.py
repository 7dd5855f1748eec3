"""Sends the forms of the page Exercises, as a student with a keyboard does."""

import re

from playwright.sync_api import Page, expect


def enter(page: Page, label: str, text: str) -> None:
    """Enter sends a form only once its button has arrived, which is after its fields."""
    form = page.get_by_test_id("stForm").filter(has=(field := page.get_by_label(label)))
    form.get_by_test_id("stFormSubmitButton").first.wait_for()
    field.fill(text)
    field.press("Enter")


def join(page: Page, name: str) -> str:
    """Returns the personal code, once the browser has its cookie."""
    with page.expect_response(re.compile("/sign-in$")):
        enter(page, "Your name", name)
    expect(own := page.locator(".st-key-own")).to_contain_text(name)
    return own.locator("code").inner_text()
