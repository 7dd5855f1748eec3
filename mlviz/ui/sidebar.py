"""The controls: one widget for each knob of the Experiment."""

from contextlib import suppress
from functools import partial

import numpy as np
import streamlit as st

from mlviz.datasets import DATASETS
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import copied
from mlviz.errors import InputError
from mlviz.figures.tasks import TASKS
from mlviz.knobs import Knob, Value
from mlviz.methods import METHODS
from mlviz.methods.about import Family
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.view import TASK
from mlviz.ui.session import Session
from mlviz.ui.widgets import UNSEEN_CHANGE, bind, group, widget

PICKS, WANTS_UPLOAD = "methods picked", "wants to upload"


def show(session: Session) -> None:
    experiment = session.experiment
    setup, value_of, change = (
        experiment.setup_knobs,
        experiment.__getitem__,
        partial(_change, session),
    )
    with st.sidebar:
        _data_picker(session)
        if not isinstance(experiment.own, Drawing):
            scaling = [setup[name] for name in setup if name not in ("seed", "k")]
            knobs = [*experiment.data_knobs.values(), *scaling]
            group(knobs, value_of, change, "More data settings")

        _method_picker(session)
        _showcases(session)
        group(experiment.method_knobs.values(), value_of, change, "More method settings")

        with st.expander("Seed and scoring"):
            for name in ("seed", "k"):
                widget(setup[name], experiment[name], change)
        _actions(session)


def _data_picker(session: Session) -> None:
    if st.session_state.pop(WANTS_UPLOAD, False):
        st.switch_page("pages/upload.py")
    experiment, upload = session.experiment, session.upload
    datasets = {Drawing.id: Drawing.name, Upload.id: Upload.name + "…" * (upload is None)}
    datasets |= {key: source.name for key, source in DATASETS.items()}
    st.selectbox(
        "**Dataset**", datasets, list(datasets).index(experiment.data),
        format_func=datasets.__getitem__, help=experiment.source().summary,
        **bind("data", experiment.data, partial(_choose_data, session)),
    )  # fmt: skip


def _actions(session: Session) -> None:
    with st.container(key="actions", horizontal=True, gap="xsmall"):
        st.button(
            "Draw", on_click=_draw, args=(session,), icon=":material/draw:",
            disabled=isinstance(session.experiment.own, Drawing),
            help="Edit these points, if they lie in a plane, or else draw your own.",
        )  # fmt: skip
        st.button(
            "Unpin" if session.pinned else "Pin", on_click=_pin, args=(session,), key="pin",
            icon=":material/keep:",
            help="Keep this run on the left. Then change anything, and play both on one timeline.",
        )  # fmt: skip
        if st.button("Export", icon=":material/download:"):
            from mlviz.ui import exports  # the front page need not wait for it

            exports.show(session)


def _pin(session: Session) -> None:
    st.session_state[UNSEEN_CHANGE] = True
    session.pin(None if session.pinned else session.experiment)


def _draw(session: Session) -> None:
    """Listed data in a plane are copied. An upload is not, since a drawing goes into the link."""
    drawing, notices = session.drawing, []
    with suppress(InputError):
        split = session.ensure_run().split
        data, train, validation = split.dataset, split.train, split.validation
        if data.X.shape[1] == 2 and not (session.experiment.own or data.groups):
            y = np.r_[train.y, validation.y]
            drawing = copied(
                np.vstack([train.X, validation.X]), y, np.arange(len(y)) >= len(train.y)
            )
            session.history.replace_drawing(session.drawing)
            if len(drawing.points) < len(y):
                notices.append(f"{len(drawing.points)} of the {len(y):,} points were copied.")
    _open(session, session.experiment.with_data(drawing))
    session.notices += notices


def _method_picker(session: Session) -> None:
    about = METHODS[session.experiment.method].about
    st.container(key="method-label").markdown("**Method**", help=about.summary)
    # A new key after each choice is what closes it.
    picker = st.popover(about.name, key=f"picker-{st.session_state.get(PICKS, 0)}", width="stretch")
    with picker, st.container(key="families"):
        for family in Family:
            with st.container(key=f"family-{family.name}"):
                st.markdown(f"**{family}**")
                for entry in (entry for entry in ENTRIES.values() if entry.family is family):
                    st.button(
                        f"**{entry.name}** :gray[{entry.line}]", key=f"pick-{entry.id}",
                        on_click=_pick, args=(session, entry.id), type="tertiary",
                    )  # fmt: skip


def _pick(session: Session, entry: str) -> None:
    st.session_state[PICKS] = st.session_state.get(PICKS, 0) + 1
    _open(session, session.experiment.with_entry(entry))


def _open(session: Session, experiment: Experiment) -> None:
    st.session_state[UNSEEN_CHANGE] = True
    session.edit(experiment)


def _showcases(session: Session) -> None:
    experiment, task = session.experiment, session.view.task
    about = ENTRIES[experiment.entry]
    offers = {
        about.name: Experiment.showcase(about.id),
        dict(TASK.choices)[task]: TASKS[task].showcase,
    }
    with st.container(gap=None):
        for name, showcase in offers.items():
            if showcase is not None:
                st.button(
                    f"Showcase: {name}", on_click=_open, args=(session, showcase),
                    type="tertiary", icon=":material/star:",
                    help="Opens a dataset and settings on which its point is plain to see.",
                )  # fmt: skip


def _choose_data(session: Session, data: str) -> None:
    # A run that was interrupted after the Back button can report the dataset that it restored.
    if data == Upload.id and session.upload is None:
        st.session_state[WANTS_UPLOAD] = True  # a callback cannot leave the page
    elif data != session.experiment.data:
        session.edit(session.with_data(data))


def _change(session: Session, knob: Knob, value: Value) -> None:
    # The dataset or the method may have changed in the same instant, and this knob with it.
    if session.experiment.knobs.get(knob.name) == knob:
        session.edit(session.experiment.with_settings({knob.name: value}))
