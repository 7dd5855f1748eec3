"""The page Teach. Nothing below `show` runs unless the teacher is signed in."""

import io
from collections.abc import Iterator
from urllib.parse import urlsplit

import streamlit as st

from mlviz.classroom.assignment import MAX_SEATS
from mlviz.classroom.exercises.base import spelled
from mlviz.classroom.gradebooks.grading import Marked, grade
from mlviz.classroom.gradebooks.hand_ins import MAX_ZIP_BYTES, HandIns
from mlviz.classroom.gradebooks.parallel import mark_files
from mlviz.classroom.homework import add_homework
from mlviz.classroom.hosting import Hosted, hosted
from mlviz.classroom.network import LOCAL
from mlviz.classroom.progress import Progress
from mlviz.classroom.store import Store
from mlviz.classroom.student import Student
from mlviz.errors import InputError
from mlviz.pages.teacher import Teacher
from mlviz.ui.classroom import exercise, gradebook
from mlviz.ui.classroom.student_details import correction
from mlviz.ui.common import bridge, identity, session_cleanup
from mlviz.words import as_text, counted


def show(without_class: str) -> None:
    host = hosted()
    if not host.address:
        st.container(key="reading").markdown(without_class)
        return
    if not identity.is_teacher():
        st.info("This is the teacher's view. It opens by the secret link that the server printed.")
        bridge.link(":material/edit: Students work under Exercises", "./exercises")
        return
    with st.container(horizontal=True):
        bridge.slot("top")
        if st.button("Sign out", icon=":material/logout:"):
            identity.sign_out()
    bridge.slot("main")
    views = {
        "join": _join,
        "marks": _marks,
        "gradebook": gradebook.show,
        "preview": _preview,
    }  # the slot holds all of the others
    if isinstance(page := bridge.shown_page(), Teacher) and page.view in views:
        with st.container(key=f"part-{page.view}"):
            views[page.view](host)


def _join(host: Hosted) -> None:
    import segno

    link, picture = f"{host.address}/exercises", io.BytesIO()
    segno.make(link, micro=False).save(picture, kind="png", scale=14)
    st.title(as_text(host.store.assignment.title), anchor=False)
    st.container(key="join-address").text(link)  # exact, so that it can be copied
    caption = "Scan it, or type the address, and give your name."
    st.image(picture.getvalue(), caption, width=400, alt="QR code of the address above")
    if urlsplit(link).hostname in LOCAL:
        st.warning("Only this machine can open that. Start again with `--host 0.0.0.0`.")


def _marks(host: Hosted) -> None:
    store = host.store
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
        id: f"{place + 1}. {work.student.label} {work.student.identifier}".strip()
        for place, (id, work) in enumerate(works.items())
    }
    id, label = st.session_state.get("whose label", ("", ""))
    if labels.get(id, label) != label:  # it was corrected, and the menu has the old words
        st.session_state["whose"] = id
    id = st.selectbox("Student", works, format_func=labels.__getitem__, key="whose")
    work, st.session_state["whose label"] = works[id], (id, labels[id])
    progress = work.progress[_choose_exercise(store, "which")]
    with st.expander("Their personal code, should they have lost it"):
        st.text(work.student.code)
    correction(store, work.student, "their")
    for place, event in enumerate(progress.answers):
        given = "; ".join(f"{name} = {spelled(value)}" for name, value in event.answer.items())
        st.text(f"Try {place + 1}, {'right' if event.correct else 'wrong'}: {given}")
    origin = "computed" if progress.override is None else "set by you"
    helped = counted(progress.hints, "hint") + ", and the solution" * progress.solution
    if progress.unsettled:
        st.warning("No mark yet: they answered before its numbers changed. Give the points here.")
    else:
        mark = f"**{progress.points:g}** of {progress.task.points:g}"
        st.markdown(f"Mark: {mark}, {origin}. Took {helped}.")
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
            "Answer files, or the zip from Canvas or Moodle",
            accept_multiple_files=True,
            max_upload_size=MAX_ZIP_BYTES // 10**6,
        )
        if not st.form_submit_button("Mark them, and add them to the class"):
            return
    found, bar = HandIns(), st.empty()
    try:
        for file in files:
            found.add(file.name, session_cleanup.take(file))
    except InputError as error:
        st.error(as_text(str(error)))
        return

    def with_progress() -> Iterator[Marked]:
        bar.progress(0.0, "Marking…")
        for done, marked in enumerate(mark_files(store.assignment, found.files), 1):
            bar.progress(done / len(found.files), f"Marked {done} of {len(found.files)}…")
            yield marked

    grading = grade(store.assignment, found, with_progress())
    st.session_state.setdefault(gradebook.UNUSED, []).extend(grading.unused)
    added, remarks = add_homework(store, grading)
    (bar.success if added else bar.warning)(f"Added the work of {counted(added, 'student')}.")
    gradebook.show_remarks(remarks)


def _preview(host: Hosted) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seat = st.number_input("As student no.", 1, MAX_SEATS, width=160)
        chosen = _choose_exercise(host.store, "previewed")
        again = st.button("Start again")
    attempt: exercise.Attempt | None = st.session_state.get("preview")
    if again or attempt is None or (attempt.student.seat, attempt.exercise) != (seat, chosen):
        scratch = Store(None, host.store.assignment)  # nothing done here reaches the class
        work = scratch.work(scratch.join("Preview", seat))
        attempt = st.session_state["preview"] = exercise.Attempt(scratch, work, chosen)
    exercise.show(attempt, attempt.store.work(attempt.student))
    with st.expander("For the teacher: the solution, and the mistakes that are recognised"):
        st.markdown(attempt.variant.exercise.worked)
        for name, advice in attempt.variant.exercise.mistakes.values():
            st.markdown(f"- **{name}.** {advice}")
