"""Carries the pages' requests over plain HTTP, so that none of them reruns a Streamlit script."""

from functools import cache
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mlviz.ui.common.server import base_path, load_numerics, uncompressed_if_local

MAX_REQUEST_BYTES = 200_000
MAX_THREADS = 600  # most of them only wait in a queue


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
    for name, value in ({"Cache-Control": "no-store"} | uncompressed_if_local(request)).items():
        response.headers.setdefault(name, value)
    return response


def _answer(kind: str, token: str, body: bytes) -> Response:
    load_numerics()
    from mlviz.pages import protocol, served_frames
    from mlviz.pages.page import SavedFile
    from mlviz.pages.visitor import find_visitor

    visitor = find_visitor(token)
    # A tab whose sign-in has ended elsewhere is emptied by the run that this answer causes.
    if visitor is None or (visitor.sign_in_token and not visitor.signed_in()):
        return _problem("unknown visitor")
    respond = {"download": protocol.download, "frames": served_frames.frames}.get(
        kind, protocol.view
    )
    reply = protocol.answer(respond, visitor, body)
    if isinstance(reply, protocol.Problem):
        return _problem(*reply)
    if isinstance(reply, SavedFile):
        headers = {"X-Mlviz-File": quote(reply.name)}
        return Response(reply.data, media_type=reply.mime, headers=headers)
    headers = {"Content-Encoding": "gzip"} if kind == "frames" else {}  # every browser takes it
    return Response(reply, media_type="application/json", headers=headers)


def _problem(kind: str, message: str = "") -> Response:
    """With status 200: the page expects these, and a proxy must not replace them by its own."""
    return Response(message, media_type="text/plain", headers={"X-Mlviz-Problem": kind})
