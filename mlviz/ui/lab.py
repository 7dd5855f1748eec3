"""The page Exercises: joining, the list of exercises, and a student's own files."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlviz.classroom.answers import read_answers, write_answers
from mlviz.classroom.datafile import MAX_BYTES
from mlviz.classroom.hosting import Hosted, hosted
from mlviz.classroom.lessons import course
from mlviz.classroom.progress import Progress, Student, Work
from mlviz.classroom.store import LONGEST_NAME, Store
from mlviz.errors import InputError
from mlviz.ui import exercise, identity
from mlviz.ui.arrival import opened_a_link
from mlviz.ui.shell import as_text

OPEN, BENCHES = "open exercise", "benches"


def show(introduction: str) -> None:
    host = hosted()
    store, student = host.store, identity.student()
    asked = st.query_params.get("exercise")
    if opened_a_link() and asked in store.assignment.tasks:
        st.session_state[OPEN] = asked
    if student is None:
        with st.container(key="reading"):
            _welcome(host, introduction)
        return
    work = store.work(student)
    chosen = st.session_state.setdefault(OPEN, _resumed(work))
    if asked != chosen:
        st.query_params.from_dict({"exercise": chosen})
    benches = st.session_state.setdefault(BENCHES, {})
    if (student, chosen) not in benches:
        with st.spinner("Drawing your numbers…"):
            benches[student, chosen] = exercise.Bench(store, work, chosen)
    benches[student, chosen].note_visit(work)
    exercise.show(benches[student, chosen], work)
    _onward(work, chosen)
    with st.sidebar:
        _contents(work, chosen)
        _own(host, work)


def _resumed(work: Work) -> str:
    return (work.current or next(iter(work.progress.values()))).task.id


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
        st.info("Joining signs you out as the teacher. To try the exercises, use Class → Preview.")
    new, back = st.columns(2, gap="medium")
    with new, st.form("join"):
        name = st.text_input("Your name", max_chars=LONGEST_NAME, key="name")
        if st.form_submit_button("Join the class" if host.address else "Start", type="primary"):
            _enter(partial(store.join, name))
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


def _open(exercise_id: str) -> None:
    st.session_state[OPEN] = exercise_id


def _icon(progress: Progress) -> str:
    done = "check_circle" if progress.passed else "cancel"
    return f":material/{done if progress.finished else 'radio_button_unchecked'}:"


def _contents(work: Work, chosen: str) -> None:
    with st.container(key="contents"):
        for id, progress in work.progress.items():
            st.button(
                progress.task.exercise.title, key=f"open {id}", on_click=_open, args=(id,),
                icon=_icon(progress), type="secondary" if id == chosen else "tertiary",
                width="stretch",
            )  # fmt: skip


def _onward(work: Work, chosen: str) -> None:
    ids, progress = list(work.progress), work.progress[chosen]
    after = ids[ids.index(chosen) + 1 :] + ids[: ids.index(chosen)]
    following = next((id for id in after if not work.progress[id].finished), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        if following:
            st.button(
                "Next exercise",
                on_click=_open,
                args=(following,),
                type="primary" if progress.finished else "secondary",
                icon=":material/arrow_forward:",
            )
        elif progress.finished:
            st.markdown("**That was the last one.**")
        if lesson := course().get(progress.task.exercise.lesson):
            label, query = (
                f"The lesson: {as_text(lesson.title)}",
                {"lesson": progress.task.exercise.lesson},
            )
            st.page_link(
                "pages/lessons.py", label=label, icon=":material/school:", query_params=query
            )


def _own(host: Hosted, work: Work) -> None:
    store, student = host.store, work.student
    total = sum(task.points for task in store.assignment.exercises)
    with st.container(key="own"):
        st.markdown(f"**{as_text(student.label)}**: {work.points:g} of {total:g} points")
        st.markdown(f"Your code: `{student.code}`")
    kept = "Note it, and keep it to yourself: it opens your work in any browser."
    st.caption(kept if store.path else "This server cannot keep work. Save your answer file.")
    with st.container(horizontal=True):
        st.download_button(
            "Answer file", identity.while_signed_in(partial(_answer_file, store, student)),
            f"mlviz-{store.assignment.id}-{student.seat}.json", "application/json",
            on_click="ignore", help="To hand in as homework, or to go on elsewhere.",
        )  # fmt: skip
        if st.button("Leave", help="Signs you out in every tab. Your code brings your work back."):
            identity.sign_out()


def _answer_file(store: Store, student: Student) -> bytes:
    return write_answers(store.assignment, store.work(student))
