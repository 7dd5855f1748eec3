"""From the user's question to a recommendation, and on to the Playground, in a real Chromium."""

import re

from playwright.sync_api import expect


def test_the_leaderboard_follows_the_goal_and_its_recommendation_opens(visit):
    query = "data=digits&max_rows=400&methods=contrastive&tune=true&splits=3"
    visitor = visit(f"compare?{query}", wait=False)
    visitor.choose("Goal", "Retrieve: MAP@R")
    expect(visitor.page.locator(".mv-tables")).to_contain_text("Validation MAP@R", timeout=60_000)
    advice = visitor.page.locator(".mv-advice")
    expect(advice).to_contain_text("mlviz fit contrastive digits", timeout=60_000)
    visitor.button("Open it in the Playground").click()
    expect(visitor.rest().page).to_have_url(re.compile(r"/\?data=digits&method=contrastive"))
