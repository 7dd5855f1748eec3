"""Forgets a visitor's files soon after they leave.

Streamlit keeps a closed tab's state in case it reconnects, and frees it only when some later
visitor happens to come or go.
"""

import asyncio
import gc
import time

from mlviz.ui.streamlit_internals import BrowserTab, UploadedFile

GRACE_SECONDS = 60.0  # for a dropped connection to come back

_last_seen: dict[str, tuple[BrowserTab, float]] = {}  # of the tabs that have uploaded something


def take(uploaded: UploadedFile) -> bytes:
    """Moves a file out of Streamlit's store, which would hold it even after it is replaced."""
    tab = BrowserTab()
    _last_seen[tab.id] = tab, time.monotonic()
    tab.remove_upload(uploaded)
    return uploaded.getvalue()


def _close_abandoned_tabs() -> bool:
    """Whether there were any."""
    closed, now = False, time.monotonic()
    for tab, seen in list(_last_seen.values()):
        if tab.connected:
            _last_seen[tab.id] = tab, now
        elif now - seen > GRACE_SECONDS:
            del _last_seen[tab.id]
            tab.close()
            closed = True
    return closed


async def keep_forgetting() -> None:
    """Runs in the server's event loop, the only place from which a session may be closed."""
    closed = False
    while True:
        await asyncio.sleep(GRACE_SECONDS / 10)
        if closed:  # by now its threads have ended, and automatic collection is rare
            gc.collect()
        closed = _close_abandoned_tabs()
