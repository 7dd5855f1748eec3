"""What was understood of a file, with the controls that change it."""

import io
from base64 import b64encode
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from PIL import Image

from mlviz.datasets.account import account_of
from mlviz.datasets.base import Dataset
from mlviz.knobs import knobs_of
from mlviz.reading import NO_LABEL, ROLES, Choices, Reading
from mlviz.reading.preview import Question
from mlviz.ui.upload.state import UploadState
from mlviz.ui.upload.widgets import bind, knob_menu
from mlviz.words import as_text

ROLE_NAMES = {"label": "Label", **ROLES}
NONE = "(none)"
ROW_PIXELS, MAX_ROWS = 30, 12


def show_choices(state: UploadState) -> None:
    """First what people change most, and the rest folded unless there is trouble."""
    reading = state.reading
    if len(state.sheets) > 1:
        _menu(state, "Sheet", "sheet", list(state.sheets), state.sheet)
    if reading is not None:
        names = [NO_LABEL, *(column.name for column in reading.columns)]
        _menu(state, "**Label column**", "label", names, reading.label or NO_LABEL)
        if reading.groups:
            groups = reading.dataset and reading.dataset.groups
            target = groups.names[groups.target] if groups and groups.target is not None else None
            _menu(state, "Target task or domain", "target", [None, *reading.groups], target)
        if group := next((c for c in reading.columns if c.role == "group"), None):
            _group_part(state, group.name)

    with st.expander("How it is read", expanded=bool(state.problem) and not state.waiting):
        for name, knob in knobs_of(Choices).items():
            if name != "first_row" or state.pairs:
                knob_menu(state, knob, getattr(state.choices, name))


def _group_part(state: UploadState, column: str) -> None:
    part = state.choices.group_part or ""

    def change(text: str) -> None:
        state.choose(group_part=text.strip() or None)

    st.text_input(
        "Part that names the group", part, max_chars=300, placeholder="The whole cell",
        help=f"Type it for one cell of {as_text(column)}: S01, if S01_3 is a row of subject S01.",
        **bind(state, "group_part", part, change),
    )  # fmt: skip


def show_account(state: UploadState, dataset: Dataset) -> None:
    lines = (f"**{title}:** {as_text(words)}" for title, words in account_of(dataset).lines())
    with st.container(key="account", border=True):
        st.markdown("  \n".join(lines))
        if found := dataset.origin and dataset.origin.possible_group:
            st.button("Hold out whole subjects", on_click=state.group_by, args=(found,))


def ask(state: UploadState, question: Question) -> None:
    with st.container(key="question", border=True):
        st.markdown(f"**One question.** {as_text(question.doubt)}")
        with st.container(horizontal=True):
            for role, answer in question.answers.items():
                st.button(answer, on_click=state.give_role, args=(question.column, role))


def _menu(state: UploadState, label: str, name: str, options: list[Any], value: Any) -> None:
    """Its values are places, since any text, even none, may be among the options."""
    place = options.index(value) if value in options else 0
    st.selectbox(
        label, range(len(options)), place, format_func=lambda at: options[at] or NONE,
        **bind(state, name, place, lambda at: state.choose(**{name: options[at]})),
    )  # fmt: skip


def show_reading(state: UploadState, reading: Reading) -> None:
    import pandas as pd  # slow to import

    if reading.notes:
        with st.container(key="understood"):
            st.markdown("\n".join(f"- {as_text(note)}" for note in reading.notes))
            if any("set " in note.lower() for note in reading.notes):
                st.caption("Such settings are in the sidebar.")
    if reading.columns:
        st.markdown("**Columns.** Double-click a role to change it.")
        rows = [
            {
                "Column": column.name,
                "Role": ROLE_NAMES.get(column.role),
                "Set by": "a guess" if column.guessed else "you",
                "Understood as": column.finding,
                "Gaps": column.gaps,
                "Examples": " · ".join(column.examples),
            }
            for column in reading.columns
        ]
        key, roles = f"columns {state.changes}", list(ROLE_NAMES.values())
        st.data_editor(
            pd.DataFrame(rows), key=key, on_change=partial(_change_roles, state, reading, key),
            column_config={"Role": st.column_config.SelectboxColumn(options=roles, required=True)},
            disabled=[name for name in rows[0] if name != "Role"], **_size(len(rows)),
        )  # fmt: skip
    if reading.unlisted:
        st.caption(f"And {reading.unlisted:,} more columns of numbers.")
    if reading.dataset and reading.dataset.thumbnails is not None:
        _show_thumbnails(reading.dataset.thumbnails)
    st.markdown("**The first rows**, as they were read.")
    st.dataframe(
        pd.DataFrame(reading.head.rows, columns=reading.head.header),
        **_size(len(reading.head.rows)),
    )


def _show_thumbnails(thumbnails: Any) -> None:
    """Within the page, since Streamlit would give an image an address that anyone can open."""
    strip = np.hstack(list(thumbnails[:: max(len(thumbnails) // MAX_ROWS, 1)][:MAX_ROWS]))
    Image.fromarray(strip).save(png := io.BytesIO(), "PNG")
    st.markdown(
        f"![Some of the images](data:image/png;base64,{b64encode(png.getvalue()).decode()})"
    )


def _size(rows: int) -> dict[str, Any]:
    height = "content" if rows <= MAX_ROWS else (MAX_ROWS + 1) * ROW_PIXELS
    return {"hide_index": True, "row_height": ROW_PIXELS, "height": height}


def _change_roles(state: UploadState, reading: Reading, key: str) -> None:
    roles = {label: role for role, label in ROLE_NAMES.items()}
    for row, edit in st.session_state.get(key, {}).get("edited_rows", {}).items():
        if edit.get("Role") in roles:
            state.give_role(reading.columns[int(row)].name, roles[edit["Role"]])
