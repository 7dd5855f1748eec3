"""Serves our scripts and styles, and has a browser fetch them while Streamlit's own are loading.

Their address holds a digest of them all. So a browser can keep them for good, and an upgrade never
mixes old and new ones.
"""

import gzip
import hashlib
import threading
from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from mlviz.paths import PACKAGE, STATIC, plotly_script
from mlviz.ui.common.navigation import PLACES
from mlviz.ui.common.server import base_path, uncompressed_if_local

PLOTLY, STYLES = "player/static/plotly.min.js", "styles.css"
# Chromium then compiles the file as it arrives, and spares the page's own thread half a second.
COMPILE_EARLY = b"//# allFunctionsCalledOnLoad\n"
FOR_GOOD = {"Cache-Control": "public, max-age=31536000, immutable"}

_compressing = threading.Lock()


@cache
def _files() -> dict[str, bytes]:
    """Read once, so that they stay true to their digest. Scripts lie as they do in the package."""
    scripts = (path for folder in STATIC for path in sorted(folder.glob("*.js")))
    styles = (path for folder in STATIC for path in sorted(folder.glob("*.css")))
    return {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in scripts} | {
        PLOTLY: COMPILE_EARLY + plotly_script().read_bytes(),
        STYLES: b"\n".join(path.read_bytes() for path in styles),
    }


@cache
def _version() -> str:
    digest = hashlib.sha256()
    for name, contents in _files().items():
        digest.update(name.encode() + contents)
    return digest.hexdigest()[:12]


def url(name: str) -> str:
    return f"{base_path()}/player/{_version()}/{name}"


def routes() -> list[Route]:
    pages = [Route(f"{base_path()}/{place.path}", _page) for place in PLACES]
    return [*pages, Route(base_path() + "/player/{version}/{name:path}", _asset)]


async def _page(request: Request) -> Response:
    return HTMLResponse(_page_text(), headers={"Cache-Control": "no-cache"})


@cache
def _page_text() -> str:
    modules = (name for name in _files() if name not in (PLOTLY, STYLES))
    tags = [
        f'<link id="mlviz-styles" rel="stylesheet" href="{url(STYLES)}">',
        f'<script async id="mlviz-plotly" src="{url(PLOTLY)}" onerror="this.remove()"></script>',
        *(f'<link rel="modulepreload" href="{url(name)}" fetchpriority="low">' for name in modules),
    ]
    page = (files("streamlit") / "static" / "index.html").read_text("utf-8")
    # At the end, our styles win a tie with those that Streamlit adds to the head.
    return page.replace("</body>", "\n".join([*tags, "</body>"]))


def _asset(request: Request) -> Response:
    name = request.path_params["name"]
    if request.path_params["version"] != _version() or name not in _files():
        return Response(status_code=404)
    body, headers = _files()[name], uncompressed_if_local(request)
    if not headers and "gzip" in request.headers.get("accept-encoding", ""):
        with _compressing:  # a class that arrives together waits for one compression
            body, headers = _compressed(name), {"Content-Encoding": "gzip"}
    kind = "text/css" if name == STYLES else "text/javascript"
    return Response(body, media_type=kind, headers=headers | FOR_GOOD | {"Vary": "Accept-Encoding"})


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_files()[name], 6)
