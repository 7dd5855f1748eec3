"""Where the server is, and the work that it does at launch."""

import asyncio
import gc
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress

import streamlit as st
from starlette.requests import Request

from mlviz.errors import InputError
from mlviz.ui.common.session_cleanup import keep_forgetting

FIRST_PICTURE_SECONDS = 2  # left to the browser before anything else takes a core
PAUSE_SECONDS = 0.02  # between jobs done ahead, for the pages
LULL_SECONDS = 1.0


def base_path() -> str:
    """Empty, or such as /mlviz."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def uncompressed_if_local(request: Request) -> dict[str, str]:
    """A header for a browser on this machine, for which compressing would only take time."""
    local = request.client and request.client.host in ("127.0.0.1", "::1")
    return (
        {"Content-Encoding": "identity"}
        if local and "x-forwarded-for" not in request.headers
        else {}
    )


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    closing = threading.Event()
    with ExitStack() as cleanup:
        threading.Thread(target=_get_ready, args=(closing, cleanup), daemon=True).start()
        forgetting = asyncio.create_task(keep_forgetting())
        try:
            yield
        finally:
            forgetting.cancel()
            closing.set()


_loading = threading.Lock()
_loaded = False


def load_numerics() -> None:
    """Import the heavy libraries, in one thread at a time, and hold BLAS to one thread.

    With many users, more BLAS threads only fight each other.
    """
    global _loaded
    with _loading:
        if not _loaded:
            from threadpoolctl import threadpool_limits

            # Imports make no garbage, and should not keep the server from sending the page.
            interval = sys.getswitchinterval()
            sys.setswitchinterval(interval / 20)
            gc.disable()
            try:
                from mlviz.ui.common import front_page
            finally:
                gc.freeze()
                gc.enable()
                sys.setswitchinterval(interval)

            threadpool_limits(1)
            _loaded = True
            front_page.prepare()  # under the lock, for which every page and request waits


def _get_ready(closing: threading.Event, cleanup: ExitStack) -> None:
    """Compile the front page's method here, and then the others in a process of their own."""
    load_numerics()
    from mlviz.methods import METHODS
    from mlviz.warmup import start_module, warm, warm_high_p

    if not closing.wait(FIRST_PICTURE_SECONDS):
        warm(list(METHODS)[:1])
    if not closing.is_set():
        compiling = start_module("mlviz.warmup")
        cleanup.callback(compiling.terminate)
        compiling.wait()
    if not closing.is_set():
        from mlviz.classroom.hosting import work_ahead
        from mlviz.serving.worker import WORKER

        WORKER.launch()  # unless a study has needed it already
        warm_high_p()  # by now this only loads what is cached, and prepares the default data
        _in_lulls(work_ahead(), closing)


def _in_lulls(jobs: Iterable[Callable[[], object]], closing: threading.Event) -> None:
    """Starts each job only when no player has needed the solvers for a while."""
    from mlviz.serving.solver_slots import LIGHT

    for job in jobs:
        while not closing.wait(PAUSE_SECONDS) and LIGHT.idle_seconds < LULL_SECONDS:
            pass
        if closing.is_set():
            return
        with suppress(InputError):  # whoever asks for its result is told
            job()
