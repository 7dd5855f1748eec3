"""Does what a browser tab's scripts do, without a browser."""

import json
from urllib.parse import parse_qsl, urlencode

from mlviz.pages import protocol
from mlviz.pages.visitor import Visitor
from mlviz.player.protocol import Request


class Tab:
    def __init__(self, path="", query="", visitor=None):
        self.visitor, self.path = visitor or Visitor(), path
        self.query = query if isinstance(query, str) else urlencode(query)
        self.view()

    def view(self, **more):
        request = protocol.Request(self.path, self.query, **more)
        reply = self.reply = json.loads(protocol.view(self.visitor, request))
        self.query, self.notices = reply["query"], reply["notices"]
        if reply.get("path") is not None:
            self.path = reply["path"]
            self.view().notices[:0] = reply["notices"]
        return self

    def act(self, kind, name="", value=None):
        return self.view(action=protocol.Action(kind, name, value))

    @property
    def keys(self):
        return dict(parse_qsl(self.query))

    @property
    def page(self):
        return protocol.open_page(self.visitor, self.path, self.query)

    def elements(self, kind=None):
        def walk(items):
            for item in items:
                yield item
                yield from walk(item.get("children", ()))

        every = walk(item for slot in self.reply["slots"].values() for item in slot)
        return [item for item in every if kind in (None, item["type"])]

    @property
    def words(self):
        return " ".join(item.get("text") or item.get("label", "") for item in self.elements())

    def press(self, label):
        (button,) = (item for item in self.elements("button") if item["label"] == label)
        return (
            self.act(**button["action"])
            if "action" in button
            else self.view(commands=[button["command"]])
        )

    def frames(self, **wanted):
        scene = self.reply["player"]["scene"]
        request = protocol.Request(self.path, self.query, scene=scene, frames=Request(**wanted))
        reply = json.loads(protocol.frames(self.visitor, request))
        return reply if reply["scene"] else self.frames(**wanted)

    def download(self, file):
        return protocol.download(self.visitor, protocol.Request(self.path, self.query, file=file))
