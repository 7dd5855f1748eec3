"""The page Class. Nothing below `show` runs unless the teacher is signed in."""

import io
import time
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from mlviz.classroom.answers import grade
from mlviz.classroom.assignment import MAX_SEATS
from mlviz.classroom.datafile import MAX_BYTES
from mlviz.classroom.exercises.base import spelled
from mlviz.classroom.figures.teacher import debrief_report, progress_report
from mlviz.classroom.hosting import Hosted, hosted
from mlviz.classroom.network import LOCAL
from mlviz.classroom.progress import Progress, Student
from mlviz.classroom.reports import gradebook
from mlviz.classroom.store import Store
from mlviz.errors import InputError
from mlviz.export.tables import csv
from mlviz.figures.report import Report
from mlviz.ui import exercise, identity
from mlviz.ui.shell import as_text
from mlviz.ui.study_page import mount_report
from mlviz.ui.widgets import UNSEEN_CHANGE, catch_up
from mlviz.words import counted

VIEW = "teacher's view"
REFRESH_SECONDS = 2


def show(without_class: str) -> None:
    host = hosted()
    if not host.address:
        st.container(key="reading").markdown(without_class)
        return
    if not identity.is_teacher():
        st.info("This is the teacher's view. It opens by the secret link that the server printed.")
        st.page_link(
            "pages/exercises.py", label="Students work under Exercises", icon=":material/edit:"
        )
        return
    views: dict[str, Callable[[Hosted], None]] = {
        "Join": _join,
        "Progress": partial(_live, progress_report),
        "Debrief": partial(_live, debrief_report),
        "Marks": _marks,
        "Preview": _preview,
    }
    st.session_state[UNSEEN_CHANGE] = False
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        view = st.segmented_control(
            "View", list(views), default="Join", required=True, label_visibility="collapsed",
            key=VIEW, on_change=partial(st.session_state.__setitem__, UNSEEN_CHANGE, True),
        )  # fmt: skip
        if st.button("Sign out", icon=":material/logout:"):
            identity.sign_out()
    with st.container(key=f"part-{view}"):
        views[view](host)


def _check_fragment() -> None:
    """A fragment reruns without the page, and so without its check of the sign-in."""
    catch_up()
    if not identity.is_teacher():
        st.rerun()


def _join(host: Hosted) -> None:
    import segno

    link, picture = f"{host.address}/exercises", io.BytesIO()
    segno.make(link, micro=False).save(picture, kind="png", scale=14)
    st.title(as_text(host.store.assignment.title), anchor=False)
    st.container(key="join-address").text(link)  # exact, so that it can be copied
    st.image(picture.getvalue(), "Scan it, or type the address, and give your name.", width=400)
    if urlsplit(link).hostname in LOCAL:
        st.warning("Only this machine can open that. Start again with `--host 0.0.0.0`.")

    @st.fragment(run_every=REFRESH_SECONDS)
    def count() -> None:
        _check_fragment()
        st.subheader(f"{len(host.store.everyone())} joined", anchor=False)

    count()


@st.fragment(run_every=REFRESH_SECONDS)
def _live(draw: Callable[..., Report], host: Hosted) -> None:
    _check_fragment()
    mount_report(draw(host.store.assignment, host.store.everyone(), time.time()), draw.__name__)


def _marks(host: Hosted) -> None:
    store = host.store
    table = identity.while_signed_in(lambda: csv(gradebook(store.assignment, store.everyone())))
    st.download_button(
        "Gradebook (CSV)", table,
        f"mlviz-{store.assignment.id}-gradebook.csv", "text/csv", on_click="ignore", type="primary",
    )  # fmt: skip
    left, right = st.columns([3, 2], gap="large")
    with right:
        _take_files(store)
    with left:
        _one_student(store)


def _one_student(store: Store) -> None:
    st.subheader("One student's work", anchor=False)
    if not (works := {work.student.id: work for work in store.everyone()}):
        st.markdown("Nobody has joined yet.")
        return
    # The menu sends back its words, so no two may be the same.
    labels = {
        id: f"{place + 1}. {work.student.label}" for place, (id, work) in enumerate(works.items())
    }
    work = works[st.selectbox("Student", works, format_func=labels.__getitem__, key="whose")]
    progress = work.progress[_choose_exercise(store, "which")]
    with st.expander("Their personal code, should they have lost it"):
        st.text(work.student.code)
    for place, event in enumerate(progress.answers):
        given = "; ".join(f"{name} = {spelled(value)}" for name, value in event.answer.items())
        st.text(f"Try {place + 1}, {'right' if event.correct else 'wrong'}: {given}")
    origin = "computed" if progress.override is None else "set by you"
    helped = counted(progress.hints, "hint") + ", and the solution" * progress.solution
    st.markdown(
        f"Mark: **{progress.points:g}** of {progress.task.points:g}, {origin}. Took {helped}."
    )
    _override(store, work.student, progress)


def _override(store: Store, student: Student, progress: Progress) -> None:
    form = st.form(f"override {student.id} {progress.task.id}", border=False, clear_on_submit=True)
    with form.container(horizontal=True, vertical_alignment="bottom"):
        # Given bounds or a default, the field would hand in an earlier number for a refused one.
        points = st.number_input(
            "Points", value=None, step=0.5, format="%g", width=160,
            placeholder=f"0 to {progress.task.points:g}",
        )  # fmt: skip
        given = st.form_submit_button("Override")
        undone = st.form_submit_button("Use the computed mark", disabled=progress.override is None)
    if given and points is None:
        st.warning("Give the points. Nothing was saved.")
    elif given or undone:
        try:
            store.override(student, progress.task.id, points if given else None)
        except InputError as error:
            st.warning(as_text(str(error)))
        else:
            st.rerun()


def _choose_exercise(store: Store, key: str) -> str:
    titles = {id: task.exercise.title for id, task in store.assignment.tasks.items()}
    return st.selectbox("Exercise", titles, format_func=titles.__getitem__, key=key)


def _take_files(store: Store) -> None:
    st.subheader("Homework", anchor=False)
    with st.form("homework", clear_on_submit=True, border=False):
        files = st.file_uploader(
            "Answer files", accept_multiple_files=True, max_upload_size=MAX_BYTES // 10**6
        )
        if not st.form_submit_button("Mark them, and add them to the class"):
            return
    with st.spinner("Marking…"):
        pile = grade(store.assignment, ((file.name, file.getvalue()) for file in files))
    problems, added = pile.damaged + pile.duplicates, 0
    for work in pile.graded:
        try:
            store.take_in(work)
            added += 1
        except InputError as error:
            problems.append(f"{work.student.label}: {error}")
    st.success(f"Added the work of {counted(added, 'student')}.")
    for problem in problems:
        st.warning(as_text(problem))


def _preview(host: Hosted) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seat = st.number_input("As student no.", 1, MAX_SEATS, width=160)
        chosen = _choose_exercise(host.store, "previewed")
        again = st.button("Start again")
    bench: exercise.Bench | None = st.session_state.get("preview")
    if again or bench is None or (bench.student.seat, bench.exercise) != (seat, chosen):
        scratch = Store(None, host.store.assignment)  # nothing done here reaches the class
        work = scratch.work(scratch.join("Preview", seat))
        bench = st.session_state["preview"] = exercise.Bench(scratch, work, chosen)
    exercise.show(bench, bench.store.work(bench.student))
    with st.expander("For the teacher: the solution, and the mistakes that are recognised"):
        st.markdown(bench.variant.exercise.worked)
        for name, advice in bench.variant.exercise.mistakes.values():
            st.markdown(f"- **{name}.** {advice}")
