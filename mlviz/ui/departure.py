"""Forgets a visitor's files soon after they leave.

Streamlit keeps a closed tab's state in case it reconnects, and frees it only when some later
visitor happens to come or go.
"""

import asyncio
import gc
import time
from contextlib import suppress
from typing import Any

from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

GRACE_SECONDS = 60.0  # for a dropped connection to come back

_last_seen: dict[str, float] = {}  # of the visitors who have uploaded something
_contexts: dict[str, Any] = {}


def take(uploaded: UploadedFile) -> bytes:
    """Moves a file out of Streamlit's store, which would hold it even after it is replaced."""
    if (context := get_script_run_ctx()) is not None:
        _contexts[context.session_id] = context
        _last_seen[context.session_id] = time.monotonic()
        if remove := getattr(context.uploaded_file_mgr, "remove_file", None):
            remove(context.session_id, uploaded.file_id)
    return uploaded.getvalue()


def _forget(visitor: str) -> None:
    """Closing is not enough: Streamlit's loop holds the last session until another one comes."""
    Runtime.instance().close_session(visitor)
    context = _contexts.pop(visitor)
    del _last_seen[visitor]
    with suppress(AttributeError):  # these are Streamlit's internals
        context.fragment_storage.clear()
        context.session_state._state.__init__()  # its `clear` would keep the widgets' callbacks


async def keep_forgetting() -> None:
    """Runs in the server's event loop, the only place from which a session may be closed."""
    closed = False
    while True:
        await asyncio.sleep(GRACE_SECONDS / 10)
        if closed:  # by now its threads have ended, and automatic collection is rare
            gc.collect()
        closed, now = False, time.monotonic()
        for visitor, seen in list(_last_seen.items()):
            if Runtime.instance().is_active_session(visitor):
                _last_seen[visitor] = now
            elif now - seen > GRACE_SECONDS:
                _forget(visitor)
                closed = True
