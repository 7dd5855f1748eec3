"""The page Lessons: a question, a prediction, and then the player with its explanation."""

import threading
from functools import partial

import streamlit as st

from mlviz.classroom.datafile import blame
from mlviz.classroom.figures import lesson as figures
from mlviz.classroom.hosting import hosted_assignment
from mlviz.classroom.lessons import Lesson, course
from mlviz.errors import InputError
from mlviz.knobs import Knob, Value
from mlviz.paths import PLAYER
from mlviz.runs.link import Link
from mlviz.ui.lesson_desk import LessonDesk, LessonSession, current_desk
from mlviz.ui.playback import show_player
from mlviz.ui.session import visitor_session
from mlviz.ui.shell import as_text, component, show_notices
from mlviz.ui.study_page import mount_report
from mlviz.ui.turns import prepare, show_refusal
from mlviz.ui.widgets import bind, widget


def show() -> None:
    desk = current_desk()
    with st.container(key="presenting"):
        if desk.presenting:
            st.html(PLAYER / "present.css")
        component("mlviz_keys", "", "keys.js")(key="lesson-keys")
    with st.container(key="lesson"):
        _heading(desk)
        show_notices([desk.notice] if desk.notice else desk.session.notices if desk.session else [])
        if desk.session is None:
            _cover(desk)
        else:
            _revealed(desk, desk.session)


def _heading(desk: LessonDesk) -> None:
    titles = {
        id: f"{place + 1}\\. {as_text(lesson.title)}"
        for place, (id, lesson) in enumerate(course().items())
    }

    def chosen() -> None:
        desk.open(st.session_state.get("all lessons") or desk.lesson.id)

    with st.container(horizontal=True, vertical_alignment="center", key="lesson-heading"):
        st.subheader(titles[desk.lesson.id], anchor=False)
        st.menu_button(
            "All lessons",
            titles,
            format_func=titles.__getitem__,
            key="all lessons",
            on_click=chosen,
        )
        for label, offset, key in (("Previous", -1, "PageUp"), ("Next", 1, "PageDown")):
            other = desk.neighbour(offset)
            st.button(
                label,
                label,
                on_click=desk.open,
                args=(other,),
                disabled=other is None,
                shortcut=key,
            )
        label = "Stop presenting" if desk.presenting else "Present"
        st.button(
            label, "present", on_click=desk.present, args=(not desk.presenting,), shortcut="F"
        )


def _cover(desk: LessonDesk) -> None:
    lesson, key = desk.lesson, f"guess {desk.lesson.id}"
    choices = [lesson.filled("choices", choice) for choice in lesson.spec.choices]
    words, picture = st.columns(2, gap="large")
    with words, st.container(key="question"):
        st.markdown(lesson.filled("question", lesson.spec.question))
        st.radio("**Your prediction**", range(len(choices)), None, choices.__getitem__, key)
        st.button(
            "Reveal the answer",
            type="primary",
            shortcut="A",
            key="reveal",
            on_click=lambda: desk.reveal(st.session_state.get(key)),
        )
    if report := figures.cover(lesson.links[next(iter(lesson.shown))]):
        with picture:
            mount_report(report, "lesson-cover", lesson.id)
    # While the visitor thinks. A script that outlived the reveal would drop the player's fragment.
    threading.Thread(target=lesson.measure_ahead, daemon=True).start()


def _turn(session: LessonSession, knob: Knob, value: Value) -> None:
    """A pinned run follows a change of the data, so that the two stay comparable."""
    if session.pinned and knob.name in session.pinned.knobs.keys() - session.pinned.method_knobs:
        session.pin(session.pinned.with_settings({knob.name: value}))
    session.edit(session.experiment.with_settings({knob.name: value}))


def _revealed(desk: LessonDesk, session: LessonSession) -> None:
    lesson, knobs = desk.lesson, session.experiment.knobs
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="controls"):
        if len(shown := lesson.shown) > 1:
            st.segmented_control(
                "Show", shown, format_func=shown.__getitem__, default=session.run, required=True,
                label_visibility="collapsed", **bind(f"run {lesson.id}", session.run, desk.show),
            )  # fmt: skip
        for name in (name for name in session.spec.controls if name in knobs):
            with st.container(width=230):
                widget(knobs[name], session.experiment[name], partial(_turn, session), "lesson")
        st.space("stretch")
        if st.button("Open in the Playground", type="tertiary", icon=":material/open_in_new:"):
            _to_playground(session)
    try:
        prepare(session)
    except InputError as error:
        show_refusal(error)
    else:
        show_player(session, "lesson-player", partial(_live_formula, session))
    _explain(lesson, desk.guesses.get(lesson.id))


def _to_playground(session: LessonSession) -> None:
    other = visitor_session()
    with other.lock:
        other.follow(Link(session.experiment, session.view, session.step, None, [], session.pinned))
        other.edited = True
    st.switch_page("pages/playground.py")


def _live_formula(session: LessonSession) -> None:
    if session.formula:
        st.container(key="live-formula").latex(session.formula)


def _explain(lesson: Lesson, guess: int | None) -> None:
    spec = lesson.spec
    answer = lesson.filled("choices", spec.choices[spec.answer - 1])
    verdict = ""
    if guess is not None:
        verdict = "You were right. " if guess + 1 == spec.answer else "Not as you predicted. "
    words, side = st.columns([3, 2], gap="medium")
    with words, st.container(key="explanation"):
        st.markdown(f"{verdict}The answer: **{answer}.**")
        st.markdown(lesson.filled("explanation", spec.explanation))
        st.caption("These numbers are measured on the lesson's own settings, not on your changes.")
    with side:
        if spec.formula:
            st.latex(spec.formula)
        if spec.chart:
            with blame(lesson.file_name, "chart"):
                mount_report(figures.bars(lesson, spec.chart), "lesson-bars", lesson.id)
        for id, task in hosted_assignment().tasks.items():
            if task.exercise.lesson == lesson.id:
                label = f"Exercise: {task.exercise.title}"
                st.page_link(
                    "pages/exercises.py",
                    label=label,
                    icon=":material/edit:",
                    query_params={"exercise": id},
                )
