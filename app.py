"""Navigation and routes. Start it with `mlviz`, or with `streamlit run app.py`."""

import streamlit as st

from mlviz.serving.queue import LIGHT
from mlviz.ui import arrival, identity, server, shell, sign_in_routes


@LIGHT.rush(0.5)  # someone is waiting for a whole page, and players have frames in hand
def main() -> None:
    shell.dress()
    identity.follow()
    pages = [
        st.Page("pages/playground.py", title="Playground", default=True),
        st.Page("pages/lessons.py", title="Lessons", url_path="lessons"),
        st.Page("pages/exercises.py", title="Exercises", url_path="exercises"),
        st.Page("pages/upload.py", title="Your data", url_path="upload"),
        st.Page("pages/compare.py", title="Compare", url_path="compare"),
        st.Page("pages/large_n.py", title="Large n", url_path="large-n"),
        st.Page("pages/high_p.py", title="High p", url_path="high-p"),
        st.Page("pages/teacher.py", title="Class", url_path="class"),
        st.Page("pages/reference.py", title="Reference", url_path="reference"),
    ]
    page = st.navigation(pages, position="top")
    arrival.note(page.title)
    comparing = st.session_state.get("compare")
    try:
        page.run()
    finally:
        if comparing:  # any page may have replaced the upload that its results are about
            comparing.follow_upload()


app = st.App(
    main,
    routes=server.routes() + sign_in_routes.routes(),
    lifespan=server.lifespan,
    on_script_error=shell.apologise,
)
