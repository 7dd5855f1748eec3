"""Answers a page's three kinds of request: for its view, for frames, and for a file.

Each names the address that it is about, so none depends on an earlier one having arrived.
"""

import copy
import logging
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlencode

import msgspec
from msgspec import Meta, Struct

from mlviz.datasets.large import NotDownloaded
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages import missing_data
from mlviz.pages.page import Page, SavedFile
from mlviz.pages.visitor import Visitor
from mlviz.player import protocol
from mlviz.player.state import SceneSpec
from mlviz.player.wire import encode
from mlviz.serving.queue import Busy
from mlviz.serving.solver_slots import OutOfDate

FAILED = (
    "mlviz could not draw this. Your settings are kept: change one, or reload the page. The "
    "server's log has the details."
)

Reply = TypeVar("Reply")

_log = logging.getLogger(__name__)


class Action(Struct):
    kind: str
    name: str = ""
    value: Any = None


class Request(Struct):
    path: str
    query: str = ""
    action: Action | None = None
    more: bool = False  # further actions follow, so only the address is wanted
    commands: Annotated[list[str], Meta(max_length=20)] = []
    dialog: str = ""
    scene: str = ""  # the key of the scene whose frames are wanted
    frames: protocol.Request = protocol.Request()
    file: str = ""


def open_page(visitor: Visitor, path: str, query: Mapping[str, str] | str) -> Page:
    """A bare address leads to where the visitor last was on that page."""
    if path not in visitor.page_types:
        raise InputError("There is no such page.")
    query = dict(parse_qsl(query) if isinstance(query, str) else query) or visitor.last.get(
        path, {}
    )
    with visitor.lock:
        page = visitor.pages.get(key := (path, *query.items()))
    if not isinstance(page, Page):
        read: Callable[[Mapping[str, str], Visitor], Page] = resolve_name(visitor.page_types[path])
        page = read(query, visitor)
        del page.visitor  # or the two would keep each other alive
        if query:
            with visitor.lock:
                visitor.pages[key] = page
    page = copy.copy(page)  # drawing it changes it
    page.visitor, page.notices = visitor, list(page.notices)
    return page


def view(visitor: Visitor, request: Request) -> bytes:
    """The address after the action, if there is one, and the elements that it shows."""
    page, reply = open_page(visitor, request.path, request.query), dict[str, Any]()
    if action := request.action:
        outcome = page.act(action.kind, action.name, action.value)
        reply = outcome._asdict() | {"query": urlencode(outcome.query)}
        if outcome.path is not None or request.more:
            return encode(reply).encode()
        page = open_page(visitor, request.path, outcome.query)
    visitor.pause_jobs()
    main = _main(page, request.commands)
    page.remember()
    spec, start = page.spec, {"play": page.plays, "still": page.still, "fixed": page.fixed}
    reply |= {
        "query": urlencode(page.query()),
        "notices": [*reply.get("notices", ()), *page.notices],
        "slots": page.slots(request.dialog) | {"main": main},
        "player": spec and {"run": spec.run_key, "scene": spec.scene_key} | start,
        "refresh": page.refresh_seconds,
    }
    return encode(reply).encode()


def _main(page: Page, commands: list[str]) -> list[Json]:
    """Whatever goes wrong here, the controls stay in reach."""
    try:
        try:
            for command in commands:
                page.command(command)
            return page.main()
        except NotDownloaded as missing:
            return missing_data.offer(page, missing.source, commands)
        except Busy as error:
            page.refresh_seconds = 2
            return [el.text(str(error), "info")]
        except InputError as error:
            return [el.text(str(error), "info"), el.box("row", _ways_out(page))]
    except Exception:
        _log.exception("A page failed")
        return [el.text(FAILED, "error")]


def _ways_out(page: Page) -> list[Json]:
    try:
        return page.ways_out()
    except InputError:  # the data themselves cannot be loaded
        return []


def asked_scene(visitor: Visitor, request: Request) -> SceneSpec:
    spec = open_page(visitor, request.path, request.query).scene_spec()
    if spec is None or spec.scene_key != request.scene:
        raise OutOfDate
    return spec


def frames(visitor: Visitor, request: Request) -> bytes:
    """For a host with one visitor. A server has `served_frames`."""
    spec = asked_scene(visitor, request)
    return protocol.handle_request(visitor.players[request.path], spec, request.frames)


def download(visitor: Visitor, request: Request) -> SavedFile:
    return open_page(visitor, request.path, request.query).download(request.file)


class Problem(NamedTuple):
    kind: str  # as in `static/connection.js`
    message: str = ""


def answer(
    respond: Callable[[Visitor, Request], Reply], visitor: Visitor, body: bytes
) -> Reply | Problem:
    """What `respond` makes of an encoded request, or the problem that it met."""
    return guarded(lambda: respond(visitor, msgspec.json.decode(body, type=Request)))


def guarded(respond: Callable[[], Reply]) -> Reply | Problem:
    try:
        return respond()
    except OutOfDate:
        return Problem("out of date")
    except Busy as error:
        return Problem("retry", str(error))
    except (InputError, msgspec.MsgspecError) as error:
        return Problem("refused", str(error))
    except Exception:
        _log.exception("A page's request failed")
        return Problem("refused", FAILED)
