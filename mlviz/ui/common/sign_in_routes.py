"""The two addresses that set the sign-in cookie.

A browser has one cookie, and setting it ends the sign-in that it held. So no tab can hold a valid
token other than the cookie's, and none can put an earlier one back.
"""

from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Match, Route
from starlette.types import Scope

from mlviz.ui.common.server import base_path, load_numerics

if TYPE_CHECKING:
    from mlviz.classroom.store import Store


def routes() -> list[Route]:
    return [
        Route(renewal_url(), _renew, methods=["POST"]),
        _RouteWithKey(f"{base_path()}/class", _open_teachers_link),
    ]


def renewal_url() -> str:
    return f"{base_path()}/sign-in"


def cookie_name(store: "Store") -> str:
    return f"mlviz-{store.tag}-student"  # servers on one host share their cookies


def hosted_store() -> "Store":
    load_numerics()
    from mlviz.classroom.hosting import hosted

    return hosted().store


class _RouteWithKey(Route):
    """Without a key, the page is Streamlit's to serve."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["type"] == "http" and "key" in Request(scope).query_params:
            return super().matches(scope)
        return Match.NONE, {}


def _open_teachers_link(request: Request) -> Response:
    """A redirect, unlike a page, leaves no entry in the browser's history."""
    store = hosted_store()
    response = RedirectResponse(f"{base_path()}/class", 303, {"Cache-Control": "no-store"})
    if store.is_teacher(request.query_params["key"]):
        _set_cookie(store, store.sign_in(None), request, response)
    return response


def _renew(request: Request) -> Response:
    """The token comes in a header, which another site's page cannot send."""
    store, token = hosted_store(), request.headers.get("x-mlviz-token", "")
    response = JSONResponse(valid := store.renew(token))
    if valid:
        _set_cookie(store, token, request, response)
    return response


def _set_cookie(store: "Store", token: str, request: Request, response: Response) -> None:
    earlier = request.cookies.get(name := cookie_name(store))
    if earlier and earlier != token:
        store.sign_out(earlier)
    schemes = request.url.scheme, *map(request.headers.get, ("x-forwarded-proto", "origin"))
    response.set_cookie(
        name,
        token,
        # In a class, a shared computer forgets its user when the browser closes.
        max_age=store.TERM_SECONDS if store.practice else None,
        path=base_path() or "/",
        secure=any(str(scheme).startswith("https") for scheme in schemes),
        httponly=True,
        samesite="strict",
    )
