"""The main area of the Playground."""

import streamlit as st

from mlviz.datasets.split import Split
from mlviz.errors import InputError
from mlviz.manual import method_text
from mlviz.methods import METHODS
from mlviz.player.blank_scene import BlankScene
from mlviz.runs.experiment import ENTRIES
from mlviz.runs.limits import alternatives
from mlviz.ui.session import Session
from mlviz.ui.turns import show_refusal


def show_obstacle(session: Session, error: InputError) -> None:
    """Say why this cannot be played, and offer what can."""
    show_refusal(error)
    with st.container(horizontal=True):
        for label, experiment in alternatives(session.experiment).items():
            st.button(label, on_click=session.edit, args=(experiment,))


def show_method(session: Session) -> None:
    if isinstance(session.scene(), BlankScene):
        return
    st.subheader("The objective", anchor=False)
    st.latex(session.formula)
    method, source = METHODS[session.experiment.method], session.experiment.source()
    split = session.ensure_run().split
    seen = len(split.train.rows) + len(split.unlabeled.rows)
    test = "A drawing has no test rows."
    if len(split.test.y):
        test = (
            f"The {len(split.test.y):,} **test** rows are never drawn, and their error stays "
            "hidden until you ask."
        )
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader(f"How {method.about.name} works", anchor=False)
        st.markdown(method_text(method.about))
        if session.experiment.kernelized:
            st.subheader("With the kernel trick", anchor=False)
            st.markdown(method_text(ENTRIES[session.experiment.entry]))
    with right:
        st.subheader("Reading the pictures", anchor=False)
        st.markdown(
            f"**{source.name}.** {source.summary} {source.credit}\n\n"
            f"The solver and the scaling see only the {seen:,} **training** rows. "
            f"The {len(split.validation.y):,} **validation** rows are there to compare settings. "
            f"{test}\n\n"
            f"Neighbours are always found in all dimensions, among {_voters(split)}; a "
            "row never votes for itself. Multiplying M by a number changes no neighbour, so the "
            "pictures divide out its size. Loss is not error: watch both.\n\n"
            "**Keys:** space plays and pauses, ← and → step, Home and End jump, + and − change "
            "the speed, and N chooses a point. Drag in a plot to zoom, and double-click to zoom "
            "out."
        )


def _voters(split: Split) -> str:
    groups, rows = (
        split.dataset.groups,
        "labelled " * bool(len(split.unlabeled.rows)) + "training rows",
    )
    if split.dataset.unseen_classes:
        return "the rows of the same part, since their classes are not in the others"
    if groups is None:
        return f"the {rows}"
    return f"the {rows} of " + ("the same task" if groups.voters is None else "the source domain")
