"""Forgets a visitor's files soon after they leave.

Streamlit keeps a closed tab's state in case it reconnects, and frees it only when some later
visitor happens to come or go.
"""

import asyncio
import gc
import threading
import time

import streamlit as st

from mlviz.ui.common.streamlit_internals import BrowserTab, UploadedFile

GRACE_SECONDS = 60.0  # for a dropped connection to come back

_last_seen: dict[str, tuple[BrowserTab, float]] = {}  # of the tabs that have uploaded something
_garbage = threading.Event()


def take(uploaded: UploadedFile) -> bytes:
    """Moves a file out of Streamlit's store, which would hold it even after it is replaced."""
    tab = BrowserTab()
    _last_seen[tab.id] = tab, time.monotonic()
    tab.remove_upload(uploaded)
    return uploaded.getvalue()


def empty_tab() -> None:
    """For the next person at this computer, who must find no upload, result or draft."""
    st.session_state.clear()
    tab = BrowserTab()
    tab.drop_callbacks()
    if tab.id in _last_seen:
        _garbage.set()


def _close_abandoned_tabs() -> None:
    now = time.monotonic()
    for tab, seen in list(_last_seen.values()):
        if tab.connected:
            _last_seen[tab.id] = tab, now
        elif now - seen > GRACE_SECONDS:
            del _last_seen[tab.id]
            tab.close()
            _garbage.set()


async def keep_forgetting() -> None:
    """Runs in the server's event loop, the only place from which a session may be closed."""
    while True:
        due = _garbage.is_set()
        _garbage.clear()
        await asyncio.sleep(GRACE_SECONDS / 10)
        if due:  # by now the tab's threads have ended, and automatic collection is rare
            gc.collect()
        _close_abandoned_tabs()
