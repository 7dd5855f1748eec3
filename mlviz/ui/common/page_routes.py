"""Carries the pages' requests over plain HTTP, so that none of them reruns a Streamlit script."""

import logging
from functools import cache
from urllib.parse import quote

import msgspec
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mlviz.errors import InputError
from mlviz.serving.queue import Busy
from mlviz.ui.common.server import base_path, load_numerics, uncompressed_if_local

MAX_REQUEST_BYTES = 200_000
MAX_THREADS = 600  # most of them only wait in a queue

_log = logging.getLogger(__name__)


def routes() -> list[Route]:
    return [Route(base_path() + "/page/{kind}", _serve, methods=["POST"])]


@cache
def _threads() -> CapacityLimiter:
    return CapacityLimiter(MAX_THREADS)


async def _serve(request: Request) -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_REQUEST_BYTES:
            return _problem("refused", "This address is too long.")
    # The token comes in a header, which another site's page cannot send.
    token = request.headers.get("x-mlviz-visitor", "")
    response = await to_thread.run_sync(
        _answer, request.path_params["kind"], token, body, limiter=_threads()
    )
    response.headers.update({"Cache-Control": "no-store"} | uncompressed_if_local(request))
    return response


def _answer(kind: str, token: str, body: bytes) -> Response:
    load_numerics()
    from mlviz.pages import protocol
    from mlviz.pages.visitor import find_visitor
    from mlviz.serving.solver_slots import OutOfDate

    visitor = find_visitor(token)
    # A tab whose sign-in has ended elsewhere is emptied by the run that this answer causes.
    if visitor is None or (visitor.sign_in_token and not visitor.signed_in()):
        return _problem("unknown visitor")
    try:
        request = msgspec.json.decode(body, type=protocol.Request)
        if kind == "download":
            name, mime, data = protocol.download(visitor, request)
            return Response(data, media_type=mime, headers={"X-Mlviz-File": quote(name)})
        answer = protocol.frames if kind == "frames" else protocol.view
        return Response(answer(visitor, request), media_type="application/json")
    except OutOfDate:
        return _problem("out of date")
    except Busy as error:
        return _problem("retry", str(error))
    except (InputError, msgspec.MsgspecError) as error:
        return _problem("refused", str(error))
    except Exception:
        _log.exception("A page's request failed")
        return _problem("refused", protocol.FAILED)


def _problem(kind: str, message: str = "") -> Response:
    """With status 200: the page expects these, and a proxy must not replace them by its own."""
    return Response(message, media_type="text/plain", headers={"X-Mlviz-Problem": kind})
