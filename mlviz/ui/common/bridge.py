"""Streamlit's side of `static/host.js`: the visitor, the page's slots, and the address on screen.

A script never reads or writes the address itself. It is told the one that the browser shows.
"""

import secrets
from typing import TYPE_CHECKING

import streamlit as st

from mlviz.ui.common.layout import component
from mlviz.ui.common.navigation import ENTRIES, PLACES
from mlviz.ui.common.server import base_path

if TYPE_CHECKING:
    from mlviz.figures.report import Report
    from mlviz.pages.page import Page
    from mlviz.pages.visitor import Visitor

HOST, VISITOR, PATH, GO = "host", "visitor", "page's path", "go to"
WITH_FORMS = ("exercises", "class", "upload")  # whose scripts can change what their slots show


def visitor() -> "Visitor":
    from mlviz.pages.visitor import Visitor

    if VISITOR not in st.session_state:
        st.session_state[VISITOR] = Visitor()
    return st.session_state[VISITOR]


def connect(path: str) -> None:
    """Call it before the page at `path` runs."""
    st.session_state[PATH] = path
    data = {
        "path": path,
        "paths": [place.path for place in PLACES],
        "entries": [
            {"title": title, "pages": [{"title": p.title, "path": p.path} for p in places]}
            for title, places in ENTRIES.items()
        ],
        "base": f"{base_path()}/",
        "token": visitor().token,
        "run": secrets.token_hex(4) if path in WITH_FORMS else "",
        "go": st.session_state.get(GO),
    }
    host = component("mlviz_host", "ui/static/host.js", "mount")
    host(key=HOST, data=data, on_address_change=lambda: None, on_wake_change=lambda: None)


def may_run() -> bool:
    """A page with forms waits for the first report, which could otherwise interrupt a press."""
    return st.session_state[PATH] not in WITH_FORMS or shown_page() is not None


def slot(name: str) -> None:
    """Put one of the page's places here. The browser fills it."""
    data = {"name": name, "path": (path := st.session_state[PATH]), "base": f"{base_path()}/"}
    component("mlviz_slot", "ui/static/host.js", "mountSlot")(key=f"slot-{path}-{name}", data=data)


def shown_page() -> "Page | None":
    """None until the browser has drawn this page."""
    from mlviz.pages.protocol import open_page

    address = st.session_state.get(HOST, {}).get("address")
    if not isinstance(address, dict) or address.get("path") != st.session_state[PATH]:
        return None
    page = open_page(visitor(), address["path"], str(address.get("query")))
    page.remember()  # with the player's step, which only this report holds
    return page


def go(url: str) -> None:
    """Send the browser to an address, and end this run."""
    st.session_state[GO] = {"id": secrets.token_hex(4), "url": url}
    st.rerun()


def link(label: str, url: str) -> None:
    """`label` is Markdown."""
    st.markdown(f"[{label}]({url})")


def show_report(report: "Report", key: str, subject: str = "") -> None:
    from mlviz.player.reports import report_element
    from mlviz.player.wire import encode

    mount = component("mlviz_report", "player/static/report.js", "mount")
    mount(key=key, data=encode(report_element(report, subject)).encode())
