"""The programming tasks' editor, on the built site."""

import inspect

from playwright.sync_api import expect

from mlviz.programming import TASKS

expect.set_options(timeout=60_000)
EDITOR = "ace.edit(document.querySelector('.mv-code-area'))"
SPEAKS = "import js; js.console.info('it ran')\n"


def write(visitor, code):
    expect(visitor.button("Run")).to_be_enabled()
    visitor.page.evaluate(f"(code) => void {EDITOR}.setValue(code)", code)


def test_code_is_kept_checked_played_and_stopped(visit):
    visitor, said = visit("code/?task=lmnn&code=print(1)"), []
    page, results = visitor.page, visitor.page.locator(".mv-results")
    page.on("console", lambda message: said.append(message.text))
    right = f"import numpy as np\n{inspect.getsource(TASKS['lmnn'].reference)}"
    write(visitor, wrong := SPEAKS + right.replace("    return ", "    return -1 * "))
    page.reload()
    expect(visitor.button("Run")).to_be_enabled()
    assert page.evaluate(f"{EDITOR}.getValue()") == wrong and page.url.endswith("/code/?task=lmnn")
    assert "it ran" not in said

    visitor.button("Run").click()
    expect(results).to_contain_text("The sign of your gradient is wrong")
    page.get_by_role("button", name="Watch it").click()
    ran = said.count("it ran")
    expect(page.locator(".mv-player")).to_contain_text("Your function")
    expect(page.locator(".mv-player")).to_have_attribute("data-state", "playing")
    assert visitor.rest().step > 0 and said.count("it ran") == ran > 0

    page.clock.install()
    for end, words in [
        (visitor.button("Stop").click, "Stopped."),
        (lambda: page.clock.fast_forward(21_000), "stopped after 20 seconds"),
    ]:
        write(visitor, f"{SPEAKS}while True: pass")
        with page.expect_console_message(lambda m: m.text == "it ran", timeout=120_000):
            visitor.button("Run").click()
        end()
        expect(results).to_contain_text(words)

    write(visitor, right)
    page.evaluate(f"{EDITOR}.focus()")
    page.keyboard.press("Control+Enter")
    expect(results).to_contain_text("cases pass")
    visitor.button(TASKS["psd"].title).click()
    expect(page.locator(".mv-code-area")).to_contain_text("NotImplementedError")
    expect(page.locator(".mv-player")).to_have_count(0)
