"""Works the system's Firefox by WebDriver BiDi. Playwright drives only a build of its own."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

from tests.support.app_driver import free_port, wait_for

UNTIL = """(async () => {
    for (const end = Date.now() + 120_000; Date.now() < end; ) {
        const value = %s;
        if (value) return String(value);
        await new Promise((resolve) => setTimeout(resolve, 50));
    }
    throw new Error(document.body.innerText.slice(0, 500));
})()"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.numbers, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(180)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, size=(1366, 768)):
        viewport = {"width": size[0], "height": size[1]}
        self.send("browsingContext.setViewport", context=self.tab, viewport=viewport)
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def until(self, expression):
        """Its value as text, once that is truthy."""
        target = {"context": self.tab}
        reply = self.send(
            "script.evaluate", expression=UNTIL % expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def click(self, selector, across=0.5):
        box = f"document.querySelector({json.dumps(selector)})?.getBoundingClientRect().toJSON()"
        box = json.loads(self.until(f"JSON.stringify({box})"))
        x, y = round(box["x"] + across * box["width"]), round(box["y"] + box["height"] / 2)
        moves = [{"type": "pointerMove", "x": x, "y": y}]
        moves += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": moves}
        self.send("input.performActions", context=self.tab, actions=[mouse])


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("This test needs Firefox")
    port, quiet = free_port(), subprocess.DEVNULL
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", str(port)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as browser:
        try:
            wait_for(browser, port)
            with connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            browser.terminate()
