"""Who a visitor is: a student by their code, or the teacher by their key."""

import streamlit as st

from mlviz.classroom.store import Store
from mlviz.ui.server import base_path
from mlviz.ui.shell import component


def secret(store: Store, role: str) -> str:
    """What the visitor last proved themselves with. A reload finds it in a cookie."""
    return str(
        st.session_state.get(f"{role} secret", st.context.cookies.get(_name(store, role), ""))
    )


def set_secret(role: str, value: str) -> None:
    st.session_state[f"{role} secret"] = value


def keep(store: Store, role: str, value: str, days: int = 0) -> None:
    """Write the cookie, or with no value remove it."""
    with st.container(key="cookie"):
        write = component("mlviz_cookie", "module.mount(component);", "cookie.js")
        data = {
            "name": _name(store, role),
            "value": value,
            "days": days,
            "path": base_path() or "/",
        }
        write(key=f"cookie-{role}", data=data)


def _name(store: Store, role: str) -> str:
    return f"mlviz-{store.tag}-{role}"  # servers on one host share their cookies
