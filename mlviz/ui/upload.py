"""The page Your data: takes files in, and leads on to the leaderboard or the Playground."""

import csv
from collections.abc import Callable
from functools import partial
from itertools import islice

import streamlit as st
from scipy import sparse

from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.export import tables
from mlviz.export.offers import MAX_CELLS
from mlviz.export.saved import SavedRun
from mlviz.paths import DATA
from mlviz.reading import File
from mlviz.reading.limits import MAX_BYTES
from mlviz.runs.limits import check_playable
from mlviz.ui import departure, preview
from mlviz.ui.compare import open_leaderboard
from mlviz.ui.inbox import Inbox, first_experiment
from mlviz.ui.session import Session, open_in_playground, visitor_session
from mlviz.ui.shell import as_text
from mlviz.words import listed

INBOX = "inbox"
PAIRS_HELP = (
    "For data without labels: a table with two row numbers or IDs and 'similar' or 'dissimilar' "
    "on each line, or with three rows, of which the first is nearer to the second."
)
LABELS_HELP = "One label on each line, in the order of the rows; or a table of IDs and labels."


def show(introduction: str) -> None:
    session, inbox = visitor_session(), st.session_state.setdefault(INBOX, Inbox())
    with st.spinner("Reading the file…"):
        inbox.catch_up(session)
    if inbox.file is None:
        with st.container(key="reading"):
            _invite(session, inbox, introduction)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(as_text(inbox.file.name), anchor=False, width="content")
        st.button("Remove", on_click=inbox.open, args=(None,), icon=":material/delete:")
    if inbox.saved:
        _show_saved(inbox, inbox.saved)
        return
    with st.sidebar:
        preview.show_choices(inbox)
        _second_file(inbox, "Labels in a second file", "labels", inbox.open_labels, LABELS_HELP)
        _second_file(inbox, "Pairs or triplets", "pairs", inbox.open_pairs, PAIRS_HELP)
    if inbox.reading:
        st.container(key="summary").markdown(as_text(inbox.reading.summary) + ".")
    if inbox.lost:
        gone = f"Read this way, the file has no column {listed(inbox.lost)}. Choose again."
        st.warning(as_text(gone))
    if inbox.reading and inbox.reading.question:
        preview.ask(inbox, inbox.reading.question)
    elif inbox.problem:
        st.error(as_text(inbox.problem))
    elif upload := session.upload:
        preview.show_account(upload.dataset)
        experiment = session.experiment if session.experiment.own is upload else None
        with st.container(horizontal=True):
            if st.button(
                "Does metric learning help?", type="primary", icon=":material/leaderboard:"
            ):
                open_leaderboard(experiment or first_experiment(upload))
            if st.button("Watch it learn", icon=":material/play_arrow:"):
                open_in_playground(experiment or first_experiment(upload))
    if inbox.reading:
        preview.show_reading(inbox, inbox.reading)


def _uploader(inbox: Inbox, label: str, take: Callable[[File], None], help: str = "") -> None:
    key = f"{label} {inbox.arrivals}"

    def arrived() -> None:
        if (uploaded := st.session_state.get(key)) is not None:
            take(File(_file_name(uploaded.name), departure.take(uploaded)))

    megabytes = MAX_BYTES // 10**6
    st.file_uploader(
        label, key=key, on_change=arrived, max_upload_size=megabytes, help=help or None
    )


def _file_name(sent: str) -> str:
    """Browsers send a quotation mark in a file's name as %22."""
    return sent.replace("%22", '"')


def _invite(session: Session, inbox: Inbox, introduction: str) -> None:
    st.title("Does metric learning help with your data?", anchor=False)
    _uploader(inbox, "A table with one row for each example, or a saved run", inbox.open)
    with st.container(horizontal=True):
        example = DATA / "penguins.csv"
        st.button("Try it with penguins.csv", on_click=lambda: inbox.open(File.at(example)))
        if st.button("Draw points instead", icon=":material/draw:"):
            open_in_playground(session.with_data(Drawing.id))
    st.markdown(introduction)
    # This also has the browser load its table code, half a second that the preview then saves.
    st.markdown("**An example.** Here `species` holds the classes. Any column can.")
    with example.open(encoding="utf-8") as file:
        st.dataframe(list(islice(csv.DictReader(file), 0, None, 160)), hide_index=True)


def _second_file(
    inbox: Inbox, title: str, kind: str, take: Callable[[File | None], None], help: str
) -> None:
    file: File | None = getattr(inbox, kind)
    with st.expander(title, expanded=file is not None):
        if file is None:
            _uploader(inbox, f"A file of {kind}", take, help)
        else:
            st.markdown(as_text(file.name))
            st.button(f"Remove the {kind}", on_click=take, args=(None,))


def _show_saved(inbox: Inbox, saved: SavedRun) -> None:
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
    if st.button("Open in the Playground", type="primary") or not inbox.opened:
        inbox.opened = True
        open_in_playground(experiment, saved)


def _show_stored(saved: SavedRun) -> None:
    """What the file holds, with no solver run."""
    curves = saved.curves
    held = {
        label: partial(tables.stored_lines, A)
        for label, A in (("Matrix M", saved.M), ("Map L", saved.L))
        if A is not None and (A.nnz if sparse.issparse(A) else A.size) <= MAX_CELLS
    } | {"Curves": partial(tables.curve_lines, curves)}
    with st.container(horizontal=True):
        for label, lines in held.items():
            make, name = partial(_as_csv, lines), f"mlviz-{label.split()[-1]}.csv"
            st.download_button(label, make, name, "text/csv", on_click="ignore")
    st.markdown("In Python, `mlviz.load_run` opens all of it. The curves, as they were saved:")
    st.dataframe(curves, hide_index=True)


def _as_csv(lines: Callable[[], tables.Lines]) -> bytes:
    return tables.csv(lines())
