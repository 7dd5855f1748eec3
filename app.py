"""Navigation and routes. Start it with `mlviz`, or with `streamlit run app.py`."""

import streamlit as st

from mlviz.ui.common import bridge, identity, layout, local, page_routes, server, sign_in_routes


def main() -> None:
    pages = [
        st.Page("pages/start.py", title="Start", url_path="start"),
        st.Page("pages/playground.py", title="Playground", default=True),
        st.Page("pages/lessons.py", title="Lessons", url_path="lessons"),
        st.Page("pages/exercises.py", title="Exercises", url_path="exercises"),
        st.Page("pages/upload.py", title="Your data", url_path="upload"),
        st.Page("pages/compare.py", title="Compare", url_path="compare"),
        st.Page("pages/studies.py", title="Large n", url_path="large-n"),
        st.Page("pages/studies.py", title="High p", url_path="high-p"),
        st.Page("pages/teacher.py", title="Class", url_path="class"),
        st.Page("pages/reference.py", title="Reference", url_path="reference"),
    ]
    page = st.navigation(pages, position="top")
    with (hidden := st.container(key="hidden")):
        layout.setup_page()
    with st.spinner("Starting the solvers…"):
        server.load_numerics()
    with hidden:
        identity.follow()
        bridge.visitor().on_server_machine = local.on_server_machine()
        bridge.connect(page.url_path, [each.url_path for each in pages])
    if bridge.may_run():
        page.run()
    else:
        bridge.slot("main")


app = st.App(
    main,
    routes=server.routes() + page_routes.routes() + sign_in_routes.routes(),
    lifespan=server.lifespan,
    on_script_error=layout.show_error,
)
