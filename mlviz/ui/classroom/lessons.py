"""The words of the page Lessons: the question with its choices, and then the explanation."""

import threading

import streamlit as st

from mlviz.classroom.datafile import in_field
from mlviz.classroom.figures import lesson as figures
from mlviz.classroom.hosting import hosted_assignment
from mlviz.classroom.lessons import Lesson
from mlviz.pages.exercises import Exercises
from mlviz.pages.lessons import Lessons
from mlviz.ui.common.bridge import link, show_report, shown_page, slot

GUESSES = "guesses"


def show() -> None:
    slot("top")
    slot("main")
    guesses: dict[str, int | None] = st.session_state.setdefault(GUESSES, {})
    if not isinstance(page := shown_page(), Lessons):
        return
    if page.run is None:
        guesses[page.lesson.id] = _ask(page.lesson)
        return
    # Streamlit still holds the choice in the first run after the reveal.
    guesses[page.lesson.id] = st.session_state.get(_key(page.lesson), guesses.get(page.lesson.id))
    st.container(key="live-formula").latex(page.formula())
    _explain(page.lesson, guesses[page.lesson.id])


def _key(lesson: Lesson) -> str:
    return f"guess {lesson.id}"


def _ask(lesson: Lesson) -> int | None:
    choices = [lesson.filled("choices", choice) for choice in lesson.spec.choices]
    words, picture = st.columns(2, gap="large")
    with words, st.container(key="question"):
        st.markdown(lesson.filled("question", lesson.spec.question))
        places = range(len(choices))
        guess = st.radio("**Your prediction**", places, None, choices.__getitem__, _key(lesson))
        slot("reveal")
    with picture:
        slot("cover")
    threading.Thread(target=lesson.measure_ahead, daemon=True).start()  # while the visitor thinks
    return guess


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
            with in_field(lesson.file_name, "chart"):
                show_report(figures.bars(lesson, spec.chart), "lesson-bars", lesson.id)
        for id, task in hosted_assignment().tasks.items():
            if task.exercise.lesson == lesson.id:
                link(f":material/edit: Exercise: {task.exercise.title}", Exercises.url(id))
