"""The page Exercises: joining, the list of exercises, and a student's own files."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mlviz.classroom.answers import read_answers
from mlviz.classroom.datafile import MAX_BYTES
from mlviz.classroom.hosting import Hosted, hosted
from mlviz.classroom.lessons import course
from mlviz.classroom.progress import Work
from mlviz.classroom.student import IDENTIFIER_TITLES, Student
from mlviz.errors import InputError
from mlviz.pages.elements import url
from mlviz.pages.exercise_words import next_unfinished, without_points
from mlviz.pages.exercises import Exercises
from mlviz.pages.lessons import Lessons
from mlviz.ui.classroom import exercise
from mlviz.ui.classroom.student_details import ask, correction
from mlviz.ui.common import bridge, identity
from mlviz.words import as_text

ATTEMPTS = "attempts"


def show(introduction: str) -> None:
    host = hosted()
    store, student = host.store, identity.student()
    bridge.slot("main")
    if student is None:
        with st.container(key="reading"):
            _welcome(host, introduction)
        return
    work = store.work(student)
    # Until the address names an exercise, one more report is on its way.
    if not isinstance(page := bridge.shown_page(), Exercises) or (chosen := page.asked) is None:
        return
    with st.sidebar:
        bridge.slot("sidebar")
        _own(host, work)
    attempts = st.session_state.setdefault(ATTEMPTS, {})
    if (key := (student.id, chosen)) not in attempts:
        with st.spinner("Preparing your version of this exercise…"):
            attempts[key] = exercise.Attempt(store, work, chosen)
    attempts[key].note_visit(work)
    exercise.show(attempts[key], work)
    _onward(work, chosen)


def _enter(find: Callable[[], Student | None]) -> None:
    try:
        if (student := find()) is None:
            raise InputError("Nobody here has that code. It has 8 letters and digits.")
    except InputError as error:
        st.error(as_text(str(error)))
        return
    identity.sign_in(student)


def _welcome(host: Hosted, introduction: str) -> None:
    store = host.store
    st.title(as_text(store.assignment.title), anchor=False)
    st.markdown(introduction)
    if identity.is_teacher():
        st.info("Joining signs you out as the teacher. To try the exercises, use Teach → Preview.")
    new, back = st.columns(2, gap="medium")
    with new, st.form("join"):
        name, identifier = ask(store.assignment.ask_for)
        if st.form_submit_button("Join the class" if host.address else "Start", type="primary"):
            _enter(partial(store.join, name, identifier=identifier))
    with back, st.form("return"):
        code = st.text_input("Been here before? Your personal code", key="code", autocomplete="off")
        if st.form_submit_button("Go on"):
            _enter(partial(store.find, code))
    if not host.address:  # in a class, only the teacher may bring in work from elsewhere
        label, megabytes = "Or go on from your answer file", MAX_BYTES // 10**6
        if file := st.file_uploader(label, max_upload_size=megabytes):
            with st.spinner("Marking it…"):
                _enter(
                    lambda: store.take_in(
                        read_answers(store.assignment, file.name, file.getvalue())
                    )
                )


def _onward(work: Work, chosen: str) -> None:
    progress, following = work.progress[chosen], next_unfinished(work, chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        if following:
            kind: Any = "primary" if progress.finished else "secondary"
            st.link_button(
                "Next exercise",
                Exercises.url(following),
                type=kind,
                icon=":material/arrow_forward:",
            )
        elif progress.finished:
            st.markdown("**That was the last one.**")
        if lesson := course().get(progress.task.exercise.lesson):
            label = f":material/school: The lesson: {as_text(lesson.title)}"
            bridge.link(label, url(Lessons.path, {"lesson": lesson.id}))


def _own(host: Hosted, work: Work) -> None:
    store, student = host.store, work.student
    total = store.assignment.points
    with st.container(key="own"):
        st.markdown(f"**{as_text(student.label)}**: {work.points:g} of {total:g} points")
        for line in without_points(store.assignment):
            st.caption(line)
        if title := IDENTIFIER_TITLES.get(store.assignment.ask_for):
            st.markdown(f"Your {title}: {as_text(student.identifier) or '**not given yet**'}")
        st.markdown(f"Your code: `{student.code}`")
    kept = "Note it, and keep it to yourself: it opens your work in any browser."
    st.caption(kept if store.path else "This server cannot keep work. Save your answer file.")
    if title:
        correction(store, student, "your")
    bridge.slot("answers")
    if st.button("Leave", help="Signs you out in every tab. Your code brings your work back."):
        identity.sign_out()
