"""The teacher's view Canvas or Moodle: the class's marks, in the gradebook that one exported."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath

import streamlit as st

from mlviz.classroom.gradebooks.filling import (
    Choices,
    fill,
    read_roster,
    usual_column,
    why_unsettled,
)
from mlviz.classroom.gradebooks.grading import Grading, Remark
from mlviz.classroom.gradebooks.matching import Directory, Match, match
from mlviz.classroom.gradebooks.roster import Person, Roster
from mlviz.classroom.gradebooks.sheet import MAX_SHEET_BYTES
from mlviz.classroom.homework import entries_of
from mlviz.classroom.hosting import Hosted
from mlviz.classroom.store import Store
from mlviz.errors import InputError
from mlviz.words import as_text

NEW, MOST_MENUS = "A new column", 40
UNUSED = "unused files"  # in the session: the names of those that Marks could not take
HEADINGS = {
    "Changed": "Exercises whose numbers changed after they were answered",
    "Withheld": "No mark until you override the changed exercise, under Marks",
    "Kept": "Marks that stay as they were",
    "Replaced": "Marks that are replaced",
    "Check": "Worth a look",
    "Missing": "Students without readable work, whose cells stay as they were",
    "Damaged": "Files that could not be read",
    "Ignored": "Other files",
    "Duplicate": "Several files of one student",
    "Shared": "Work that two people handed in",
}


def show(host: Hosted) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        file = st.file_uploader(
            "The gradebook that Canvas or Moodle exported, as CSV",
            max_upload_size=MAX_SHEET_BYTES // 10**6,
        )
    if file is None:
        right.markdown(
            "You get the same file back with this class's marks, ready to import. Export it just "
            "beforehand. To include homework, first add its zip under *Marks*."
        )
        return
    try:
        roster = read_roster(file.name, file.getvalue())
        with left:
            choices = _choices(host.store, roster, file.file_id)
        with right:
            _result(host.store, roster, choices, file.file_id)
    except InputError as error:
        right.error(as_text(str(error)))


def _choices(store: Store, roster: Roster, key: str) -> Choices:
    st.caption(f"This is {roster.kind}.")
    column, title = roster.columns[0].header if roster.columns else "", ""
    if roster.takes_new_column:
        options = [NEW, *dict.fromkeys(column.header for column in roster.columns)]
        try:
            usual = usual_column(roster, store.assignment)
            first = options.index(usual.header) if usual else 0
        except InputError:  # several fit
            first = None
        column = st.selectbox("Column", options, first, key=f"column {key}") or ""
        if column == NEW:
            title = st.text_input("Its name", store.assignment.title, 200, key=f"title {key}")
            column, title = "", title.strip() or store.assignment.id
    out_of = st.number_input(
        "Scale the marks to", value=None, format="%g", step=1.0, key=f"out of {key}",
        placeholder="The column's points, or else the assignment's",
    )  # fmt: skip
    overwrite = st.checkbox("Replace marks that the gradebook has", key=f"overwrite {key}")
    return Choices(column, title, out_of, overwrite)


def _result(store: Store, roster: Roster, choices: Choices, key: str) -> None:
    if not (entries := entries_of(store)):
        raise InputError("Nobody has joined yet. Homework files are added under Marks.")
    top = st.container()  # filled last, as it depends on the menus below it
    unsure = [each for each in match(Directory(roster), entries, {}) if not each.people]
    settled = _settle(roster, unsure, key)
    grading = Grading(entries, unused=st.session_state.get(UNUSED, []))
    try:
        filled = fill(roster, store.assignment, grading, choices, settled)
    except InputError as error:
        top.error(as_text(str(error)))
        return
    with top:
        withheld = any(remark.kind == "Withheld" for remark in filled.remarks)
        (st.warning if filled.unsettled or withheld else st.success)(as_text(filled.summary))
        for words in (*filled.notes, *filled.advice):
            st.markdown(as_text(words))
        name = re.sub(r"[^\w .-]", "_", PurePath(roster.sheet.name).stem)
        st.download_button(
            "Gradebook with marks", filled.data, f"{name}-marked.csv", "text/csv",
            type="primary", icon=":material/download:", on_click="ignore",
        )  # fmt: skip
    asked = tuple(f"[{each.entry.tag}]" for each in unsure[:MOST_MENUS])
    show_remarks([remark for remark in filled.remarks if not remark.words.startswith(asked)])


def _settle(roster: Roster, unsure: list[Match], key: str) -> dict[str, list[Person]]:
    """A menu for each piece of work that has no certain row. It stays once it is used."""
    people = {person.label: person for person in roster.people}
    settled = {}
    if unsure:
        st.subheader("Whose work is this?", anchor=False)
    for each in unsure[:MOST_MENUS]:
        likely = [person.label for person in each.candidates]
        options = list(dict.fromkeys([*likely, "Nobody: leave it out", *people]))
        with st.container(border=True):
            st.text(f"[{each.entry.tag}] {each.entry.label}")
            chosen = st.multiselect(
                as_text(why_unsettled(each)), options, key=f"whose {key} {each.entry.tag}",
                placeholder="Undecided, so nobody gets its mark", select_all=False,
            )  # fmt: skip
        if chosen:
            settled[each.entry.tag] = [people[label] for label in chosen if label in people]
    if len(unsure) > MOST_MENUS:
        st.warning(f"These are the first {MOST_MENUS} of {len(unsure)}. Is it the right gradebook?")
    return settled


def show_remarks(remarks: Sequence[Remark]) -> None:
    for kind, group in groupby(sorted(remarks, key=lambda r: r.kind), lambda r: r.kind):
        lines = [remark.words for remark in group]
        with st.expander(f"{HEADINGS.get(kind, kind)} ({len(lines)})", expanded=len(lines) <= 5):
            st.text("\n".join(lines))
