"""The fields for a name and a student ID: on joining, and to correct them later."""

import streamlit as st

from mlviz.classroom.store import Store
from mlviz.classroom.student import IDENTIFIER_TITLES, LONGEST_IDENTIFIER, LONGEST_NAME, Student
from mlviz.errors import InputError
from mlviz.words import as_text


def ask(ask_for: str, student: Student | None = None, whose: str = "your") -> tuple[str, str]:
    """As typed. The store checks them."""
    name, identifier = (student.name, student.identifier) if student else ("", "")
    key = f" {student.id} {name} {identifier}" if student else ""
    name = st.text_input(f"{whose.title()} name", name, LONGEST_NAME, key=f"name{key}")
    if title := IDENTIFIER_TITLES.get(ask_for):
        identifier = st.text_input(
            f"{whose.title()} {title}", identifier, LONGEST_IDENTIFIER, key=f"identifier{key}",
            autocomplete="off",  # the computer may be shared
        )  # fmt: skip
    return name, identifier


def correction(store: Store, student: Student, whose: str) -> None:
    title = IDENTIFIER_TITLES.get(store.assignment.ask_for)
    label = f"Correct {whose} name" + f" or {title}" * bool(title)
    lacking = bool(title) and not student.identifier
    with st.expander(label, expanded=lacking), st.form(f"correct {student.id}", border=False):
        name, identifier = ask(store.assignment.ask_for, student, whose)
        if not st.form_submit_button("Save"):
            return
        try:
            store.correct(student, name, identifier)
        except InputError as error:
            st.error(as_text(str(error)))
        else:
            st.rerun()
