"""Tells a link that the visitor opened from an address that is merely out of date.

Every request carries the browser's URL, which lags behind ours while knobs are turned quickly.
"""

import streamlit as st

from mlviz.ui.streamlit_internals import is_history_navigation

PAGE, OPENED = "open page", "opened a link"


def note(page: str) -> None:
    """Call before any page runs. What it finds is kept, as this run may be interrupted."""
    if is_history_navigation() or st.session_state.get(PAGE) != page:
        st.session_state[OPENED] = True
    st.session_state[PAGE] = page


def opened_a_link() -> bool:
    """Whether the visitor came from another page, or went back or forward, since last asked."""
    return bool(st.session_state.pop(OPENED, False))
