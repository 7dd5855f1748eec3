"""The page Your data: takes files in, and leads on to the leaderboard or the Playground."""

import csv
from collections.abc import Callable
from itertools import islice

import streamlit as st

from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.export.saved import SavedRun
from mlviz.pages.elements import url
from mlviz.pages.visitor import PLAYGROUND
from mlviz.paths import DATA
from mlviz.reading import File
from mlviz.reading.limits import MAX_BYTES
from mlviz.runs.limits import check_playable
from mlviz.ui.common import bridge, session_cleanup
from mlviz.ui.common.streamlit_internals import UploadedFile
from mlviz.ui.upload import embedding, preview
from mlviz.ui.upload.state import UploadState
from mlviz.words import as_text, listed

STATE = "upload"
PAIRS_HELP = (
    "For data without labels: a table with two row numbers or IDs and 'similar' or 'dissimilar' "
    "on each line, or with three rows, of which the first is nearer to the second."
)
LABELS_HELP = "One label on each line, in the order of the rows; or a table of IDs and labels."


def show(introduction: str) -> None:
    visitor, state = bridge.visitor(), st.session_state.setdefault(STATE, UploadState())
    with st.spinner("Reading the file…"):
        state.apply(visitor)
    bridge.slot("main")
    if state.refusal:
        st.error(as_text(state.refusal))
    if state.file is None:
        with st.container(key="reading"):
            _invite(state, introduction)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(as_text(state.file.name), anchor=False, width="content")
        st.button("Remove", on_click=state.open, args=(None,), icon=":material/delete:")
    if state.saved:
        _show_saved(state, state.saved)
        return
    with st.sidebar:
        preview.show_choices(state)
        _second_file(state, "Labels in a second file", "labels", state.open_labels, LABELS_HELP)
        _second_file(state, "Pairs or triplets", "pairs", state.open_pairs, PAIRS_HELP)
    if state.reading:
        st.container(key="summary").markdown(as_text(state.reading.summary) + ".")
    if state.lost:
        gone = f"Read this way, the file has no column {listed(state.lost)}. Choose again."
        st.warning(as_text(gone))
    if state.reading and state.reading.question:
        preview.ask(state, state.reading.question)
    elif state.waiting:
        # A run that goes on leaves the last one's elements on screen, unless it takes their places.
        st.caption("You can leave this page. Embedding then pauses until you return.")
    elif state.problem:
        st.error(as_text(state.problem))
    elif upload := visitor.upload:
        preview.show_account(state, upload.dataset)
    bar = embedding.offer(state, visitor)
    if visitor.upload and not state.problem:
        bridge.slot("onward")
    elif state.waiting:
        st.caption("")
    if state.reading:
        preview.show_reading(state, state.reading)
    if bar is not None:  # last, so that the rest of the page is there meanwhile
        embedding.work(state, visitor, bar)


def _uploader(state: UploadState, label: str, take: Callable[[File], None], help: str = "") -> None:
    key = f"{label} {state.changes}"

    def arrived() -> None:
        # A rerun that crosses the first one reports the file again, as deleted.
        if isinstance(uploaded := st.session_state.get(key), UploadedFile):
            take(File(_file_name(uploaded.name), session_cleanup.take(uploaded)))

    megabytes = MAX_BYTES // 10**6
    st.file_uploader(
        label, key=key, on_change=arrived, max_upload_size=megabytes, help=help or None
    )


def _file_name(sent: str) -> str:
    """Browsers send a quotation mark in a file's name as %22."""
    return sent.replace("%22", '"')


def _invite(state: UploadState, introduction: str) -> None:
    st.title("Does metric learning help with your data?", anchor=False)
    _uploader(
        state,
        "A table with one row for each example, a zip of images or texts, or a saved run",
        state.open,
    )
    with st.container(horizontal=True):
        example = DATA / "penguins.csv"
        st.button("Try it with penguins.csv", on_click=lambda: state.open(File.at(example)))
        drawing = url(PLAYGROUND, {"data": Drawing.id, Drawing.id: bridge.visitor().drawing.key})
        st.link_button("Draw points instead", drawing, icon=":material/draw:")
    st.markdown(introduction)
    # This also has the browser load its table code, half a second that the preview then saves.
    st.markdown("**An example.** Here `species` holds the classes. Any column can.")
    with example.open(encoding="utf-8") as file:
        st.dataframe(list(islice(csv.DictReader(file), 0, None, 160)), hide_index=True)


def _second_file(
    state: UploadState, title: str, kind: str, take: Callable[[File | None], None], help: str
) -> None:
    file: File | None = getattr(state, kind)
    with st.expander(title, expanded=file is not None):
        if file is None:
            _uploader(state, f"A file of {kind}", take, help)
        else:
            st.markdown(as_text(file.name))
            st.button(f"Remove the {kind}", on_click=take, args=(None,))


def _show_saved(state: UploadState, saved: SavedRun) -> None:
    experiment = saved.experiment
    st.markdown(
        f"A saved run: **{experiment.estimator().about.name}** at step {saved.step:,}. "
        f"Data: {experiment.source().name}."
    )
    try:
        for name, knob in experiment.knobs.items():
            if not knob.allows(experiment[name], widget=True):
                raise InputError(f"In the app, {name} must be {knob.accepted(widget=True)}.")
        check_playable(experiment)
    except InputError as error:
        st.info(as_text(f"The Playground cannot replay this run. {error}"))
        _show_stored(saved)
        return
    if st.button("Open in the Playground", type="primary") or not state.opened:
        state.opened = True
        bridge.go(url(PLAYGROUND, experiment.spelled() | {"step": str(saved.step)}))


def _show_stored(saved: SavedRun) -> None:
    """What the file holds, with no solver run."""
    bridge.slot("stored")
    st.markdown("In Python, `mlviz.load_run` opens all of it. The curves, as they were saved:")
    st.dataframe(saved.curves, hide_index=True)
