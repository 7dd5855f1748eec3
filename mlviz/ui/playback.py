"""Puts the player on a page, and answers it."""

from collections.abc import Callable

import streamlit as st

from mlviz.errors import InputError
from mlviz.serving.queue import Busy
from mlviz.ui import feed
from mlviz.ui.session import Session
from mlviz.ui.shell import component
from mlviz.ui.turns import show_refusal, turn
from mlviz.ui.widgets import catch_up


@st.fragment
def show_player(session: Session, key: str, below: Callable[[], None] = lambda: None) -> None:
    """The player's requests rerun only this function, which ends with `below`."""
    catch_up()
    request = feed.Request.read(st.session_state.get(key, {}).get("request"))
    try:
        with session.held():
            notices, task = list(session.notices), session.view.task
            if feed.follow_gestures(session, request) or feed.raise_limit(session, request):
                st.rerun()
        with turn(session, urgent=request.scene != session.link) as pace, session.held():
            reply = feed.answer(session, request, pace)
    except InputError as error:
        if not isinstance(error, Busy):
            session.discard_run()
        show_refusal(error)
        return
    if session.notices != notices or session.view.task != task:
        st.rerun()  # the page around the player shows both
    player = component("mlviz_player", "module.mount(component);")
    player(key=key, data=reply, on_request_change=lambda: None)
    # Typesetting is slow to load, so it waits until the first picture is up.
    session.drawn |= request.serial > 0
    if session.drawn:
        below()
