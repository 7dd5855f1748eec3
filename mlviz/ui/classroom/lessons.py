"""The words of the page Lessons: the question with its choices, and then the explanation.

`pages/static/lessons.css` arranges them around the figure.
"""

import threading

import streamlit as st

from mlviz.classroom.hosting import hosted_assignment
from mlviz.classroom.lessons import Lesson
from mlviz.pages import lesson_words
from mlviz.pages.exercises import Exercises
from mlviz.pages.lessons import Lessons
from mlviz.ui.common.bridge import link, show_report, shown_page, slot

GUESSES = "guesses"


def show() -> None:
    with st.container(key="lesson"):
        slot("top")
        slot("turn")
        words = st.container(key="words")
        slot("controls")
        slot("main")
    if isinstance(page := shown_page(), Lessons) and not page.at_index:
        with words:
            _show_words(page)


def _show_words(page: Lessons) -> None:
    guesses: dict[str, int | None] = st.session_state.setdefault(GUESSES, {})
    lesson = page.lesson
    if page.run is None:
        guesses[lesson.id] = _ask(lesson)
        return
    # Streamlit still holds the choice in the first run after the reveal.
    guesses[lesson.id] = st.session_state.get(_key(lesson), guesses.get(lesson.id))
    st.container(key="answer").markdown(lesson_words.answer(lesson, page.run, guesses[lesson.id]))
    if score := lesson_words.score(page, page.run):
        st.container(key=score[0]).markdown(score[1])
    with st.container(key="picture-text"):
        if text := lesson_words.picture_text(lesson, page.run):
            st.markdown(text)
        if page.changed:
            st.caption(lesson_words.CHANGED)
    with st.container(key="explanation"):
        _explain(lesson, page.run)


def _key(lesson: Lesson) -> str:
    return f"guess {lesson.id}"


def _ask(lesson: Lesson) -> int | None:
    choices = lesson_words.choices(lesson)
    with st.container(key="question"):
        st.markdown(lesson.filled("question", lesson.spec.question))
    with st.container(key="prediction"):
        places = range(len(choices))
        guess = st.radio("**Your prediction**", places, None, choices.__getitem__, _key(lesson))
        slot("reveal")
    threading.Thread(target=lesson.measure_ahead, daemon=True).start()  # while the visitor thinks
    return guess


def _explain(lesson: Lesson, run: str) -> None:
    spec = lesson.spec
    st.markdown(lesson.filled("explanation", spec.explanation))
    if spec.formula:
        st.latex(spec.formula)
    if chart := lesson_words.chart(lesson):
        show_report(chart, "lesson-bars", lesson.id)
    if lesson_words.quotes_means(lesson, run):
        st.caption(lesson_words.MEANS)
    slot("onward")
    if run == list(lesson.shown)[-1]:
        tasks = hosted_assignment().tasks.items()
        for id, task in ((id, t) for id, t in tasks if t.exercise.lesson == lesson.id):
            link(f":material/edit: Exercise: {task.exercise.title}", Exercises.url(id))
