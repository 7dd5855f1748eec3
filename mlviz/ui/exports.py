"""The Export dialog: everything that can be taken away from the step on screen."""

from collections.abc import Callable

import streamlit as st

from mlviz.errors import InputError
from mlviz.export import downloads
from mlviz.export.animation import animation
from mlviz.runs.run import Run
from mlviz.ui.session import Session
from mlviz.ui.shell import as_text, component


@st.dialog("Export", width="medium")
def show(session: Session) -> None:
    try:
        with session.held():
            scene, run = session.scene(), session.ensure_run()
            assert isinstance(run, Run)
            last = run.latest.iteration
            step = run.step(last if session.step is None else min(session.step, last))
    except InputError as error:
        st.info(as_text(f"There is no result to export yet. {error}"))
        return
    assert step is not None

    def offer(
        label: str, words: str, name: str, mime: str, make: Callable[[], bytes] | None
    ) -> None:
        def made() -> bytes:
            assert make is not None
            with session.held():  # Streamlit calls this in another thread
                return make()

        button, text = st.columns([2, 3], vertical_alignment="center")
        button.download_button(
            label, made, name, mime, on_click="ignore", disabled=make is None, width="stretch"
        )
        text.caption(as_text(words))

    experiment = run.experiment
    title = f"{run.learner.about.name} on {experiment.source().name}"
    unfinished = "" if run.stop else " so far"
    st.markdown(f"**{title}**, at step {step.iteration:,} of {last:,}{unfinished}.")
    with st.container(key="downloads"):
        for item in downloads(run, step):
            offer(item.label, item.help, item.file_name, item.mime, item.make)
        offer(
            "Animation", "The player with its frames, as one HTML file that works offline.",
            f"mlviz-{experiment.method}.html", "text/html",
            lambda: animation(scene, title).encode(),
        )  # fmt: skip
        buttons, text = st.columns([2, 3], vertical_alignment="center")
        with buttons:
            component("mlviz_images", "module.mountButtons(component);", "image.js")(key="images")
        text.caption("The figures as they are now. Each plot's own bar saves it alone.")
