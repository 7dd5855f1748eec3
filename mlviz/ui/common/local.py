"""Whether a visitor's browser is on the server's own machine."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

from mlviz.classroom.network import LOCAL, PROXIED
from mlviz.ui.common.server import base_path

PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def on_server_machine() -> bool:
    proxied = base_path() or os.environ.get(PROXIED)
    return not proxied and is_local(st.context.ip_address, st.context.headers)


def is_local(address: str | None, headers: Mapping[str, str]) -> bool:
    """Streamlit gives no `address` for this machine, from which a proxy's visitors come too."""
    given = {name.lower(): value for name, value in headers.items()}
    if address is not None or any(name.startswith(PROXY_HEADERS) for name in given):
        return False
    asked_for = f"//{given.get('host', '')}"
    urls = asked_for, given.get("origin", asked_for)
    return all(urlsplit(url).hostname in (*LOCAL, "0.0.0.0") for url in urls)
