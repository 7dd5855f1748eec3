"""Answers a page's requests in the browser's Web Worker. `stand_ins.install` comes first."""

import json
import math
import os
import sys
from functools import cache, partial
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

import msgspec
import numpy as np

from mlviz.classroom.course_data import ASSIGNMENT
from mlviz.classroom.lessons import course
from mlviz.classroom.story import stories
from mlviz.pages import protocol
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.playground import FRONT_PAGE
from mlviz.pages.visitor import Visitor
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.player.wire import encode
from mlviz.site.pages import PAGES
from mlviz.site.published import HOMEWORK, PREPARED

_visitor = Visitor(PAGES)


def start() -> None:
    protocol.FAILED = protocol.FAILED.replace("server's log", "browser's console")
    for name, fields in json.loads((PREPARED / "datasets.json").read_bytes()).items():
        arrays = {field: np.array(values) for field, values in fields.items()}
        setattr(sys.modules["sklearn.datasets"], name, partial(SimpleNamespace, **arrays))
    # A first run is slow, as NumPy imports parts of itself only when they are used.
    scene = PlayerState().scene(SceneSpec(FRONT_PAGE))
    encode(scene.stage() | scene.figures() | (scene.frame_at(1, math.inf) or {}))


@cache
def _load_values() -> None:
    """Measuring a lesson's numbers here would take minutes."""
    values = json.loads((PREPARED / "values.json").read_bytes())
    for kind, files in (("lessons", course()), ("start", stories())):
        for id, file in files.items():
            file.values.update(values[kind][id])


def _address(visitor: Visitor, request: protocol.Request) -> bytes:
    """As the page spells it, which is how a recording would be listed."""
    page = protocol.open_page(visitor, request.path, request.query)
    return encode({"query": urlencode(page.query()), "notices": page.notices}).encode()


def _formula(visitor: Visitor, request: protocol.Request) -> bytes:
    page = protocol.open_page(visitor, request.path, request.query)
    return json.dumps(page.formula() if isinstance(page, PlayerPage) else "").encode()


def _view(visitor: Visitor, request: protocol.Request) -> bytes:
    if request.path in ("lessons", "start"):
        _load_values()
    return protocol.view(visitor, request)


KINDS = {"address": _address, "view": _view, "frames": protocol.frames, "formula": _formula}


def _homework(request: str) -> bytes | protocol.Problem:
    from mlviz.site import homework, homework_page  # the Playground need not wait for them

    def respond() -> bytes:
        asked = msgspec.json.decode(request, type=homework.Request)
        return encode(homework_page.respond(*homework_set(), asked)).encode()

    return protocol.guarded(respond)


@cache
def homework_set() -> tuple[Any, dict[str, Any]]:
    """The assignment, and what the builder found out about it."""
    from mlviz.classroom.assignment import read_assignment

    return read_assignment(os.environ[ASSIGNMENT]), json.loads((PREPARED / HOMEWORK).read_bytes())


def answer(kind: str, request: str) -> list[str]:
    """The problem, if any, and the reply or message."""
    if kind == "homework":
        reply = _homework(request)
    else:
        reply = protocol.answer(KINDS[kind], _visitor, request.encode())
    _visitor.last.clear()  # recorded pages pass it by, so it would be out of date
    return list(reply) if isinstance(reply, protocol.Problem) else ["", reply.decode()]
