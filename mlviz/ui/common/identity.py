"""Who is signed in to this tab. The tab holds only a token, and the store says whose it is."""

import secrets
from typing import TYPE_CHECKING, NoReturn

import streamlit as st

from mlviz.ui.common import bridge, session_cleanup
from mlviz.ui.common.layout import component
from mlviz.ui.common.sign_in_routes import cookie_name, hosted_store, renewal_url

if TYPE_CHECKING:
    from mlviz.classroom.store import SignIn
    from mlviz.classroom.student import Student

TOKEN, SIGN_OUT = "sign-in token", "latest sign-out"


def follow() -> None:
    """Call before any page runs. Empties a tab whose sign-in has ended elsewhere."""
    if TOKEN not in st.session_state:
        st.session_state[TOKEN] = _token_in_cookie()
    elif st.session_state[TOKEN] and current() is None:
        _empty_tab()
    data = {
        "url": renewal_url(),
        "token": st.session_state[TOKEN],
        "signOut": st.session_state.get(SIGN_OUT, ""),
    }
    component("mlviz_cookie", "ui/static/cookie.js", "mount")(key="sign-in", data=data)
    bridge.visitor().sign_in_token = st.session_state[TOKEN]


def _token_in_cookie() -> str:
    # Someone who has never signed in should not wait for the store, or cause it to be made.
    if not any(name.startswith("mlviz-") for name in st.context.cookies):
        return ""
    token = st.context.cookies.get(cookie_name(store := hosted_store()), "")
    return token if store.signed_in(token) else ""


def current() -> "SignIn | None":
    token = st.session_state.get(TOKEN)
    return hosted_store().signed_in(token) if token else None


def student() -> "Student | None":
    return signed_in.student if (signed_in := current()) else None


def is_teacher() -> bool:
    return (signed_in := current()) is not None and signed_in.student is None


def sign_in(student: "Student") -> NoReturn:
    if st.session_state.get(TOKEN):
        _end_sign_in()
    st.session_state[TOKEN] = hosted_store().sign_in(student)
    st.rerun()


def sign_out() -> NoReturn:
    _end_sign_in()
    st.rerun()


def _end_sign_in() -> None:
    hosted_store().sign_out(st.session_state[TOKEN])
    _empty_tab()
    st.session_state[SIGN_OUT] = secrets.token_hex(4)  # a new value reloads the other tabs


def _empty_tab() -> None:
    session_cleanup.empty_tab()
    st.session_state[TOKEN] = ""
