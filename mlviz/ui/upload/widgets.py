"""Streamlit widgets for the reader's choices.

No script ever sets a widget's value: a changed choice makes new widgets, under new keys. So
whatever a widget reports, its user did.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from mlviz.knobs import AUTO, Knob, Value, spell
from mlviz.ui.upload.state import UploadState

SWITCH = {AUTO: "Auto", "true": "Always", "false": "Never"}


def bind(
    state: UploadState, name: str, shown: Any, change: Callable[[Any], None]
) -> Mapping[str, Any]:
    """The arguments that have a widget call `change` with any value but the one that it shows."""
    key = f"{name} {state.changes}"

    def changed() -> None:
        if st.session_state.get(key, shown) != shown:
            change(st.session_state[key])

    return {"key": key, "on_change": changed}


def knob_menu(state: UploadState, knob: Knob, value: Value) -> None:
    options = dict(knob.choices) or SWITCH

    def change(text: str) -> None:
        state.choose(**{knob.name: knob.parse(text)})

    st.selectbox(
        knob.label, options, list(options).index(spell(value)), options.__getitem__, help=knob.help,
        **bind(state, knob.name, spell(value), change),
    )  # fmt: skip
