"""Navigation and routes. Start it with `mlviz`, or with `streamlit run app.py`."""

import streamlit as st

from mlviz.ui.common import (
    assets,
    bridge,
    identity,
    layout,
    local,
    page_routes,
    server,
    sign_in_routes,
)
from mlviz.ui.common.navigation import PLACES


def main() -> None:
    pages = [
        st.Page(f"pages/{script}", title=title, url_path=path or None, default=not path)
        for title, path, script in PLACES
    ]
    page = st.navigation(pages, position="hidden")  # ui/static/navigation.js draws it
    with (hidden := st.container(key="hidden")):
        layout.setup_page(page.title)
    with st.spinner("Starting the solvers…"):
        server.load_numerics()
    with hidden:
        identity.follow()
        bridge.visitor().on_server_machine = local.on_server_machine()
        bridge.connect(page.url_path)
    if bridge.may_run():
        page.run()
    else:
        bridge.slot("main")


app = st.App(
    main,
    # The teacher's link comes first, since it has the path of a page.
    routes=sign_in_routes.routes() + assets.routes() + page_routes.routes(),
    lifespan=server.lifespan,
    on_script_error=layout.show_error,
)
