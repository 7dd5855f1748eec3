"""The words of the page Lessons: the question with its choices, and then the explanation.

`static/lessons.css` arranges them around the figure.
"""

import threading

import streamlit as st

from mlviz.classroom.course_file import BLANK, MEAN, SEEDS
from mlviz.classroom.datafile import in_field
from mlviz.classroom.figures import lesson as figures
from mlviz.classroom.hosting import hosted_assignment
from mlviz.classroom.lessons import Lesson
from mlviz.pages.exercises import Exercises
from mlviz.pages.lessons import Lessons
from mlviz.runs.view import View
from mlviz.ui.common.bridge import link, show_report, shown_page, slot
from mlviz.ui.common.layout import as_text
from mlviz.words import percent

GUESSES = "guesses"
CHANGED = "You have changed a setting. This text keeps the numbers of its own settings."
MEANS = f"Averages are over {SEEDS} random samples or splits. The picture shows the first."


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
    _answer(lesson, guesses[lesson.id], first_picture=page.run == next(iter(lesson.shown)))
    # A still picture has no sentence that would give its error.
    still = not lesson.runs[page.run].timeline and page.link.view.task == View.task
    if still and (error := page.final_error()) is not None:
        key = "changed-score" if page.changed else "score"
        st.container(key=key).markdown(f"Validation error now: **{percent(error)}**")
    with st.container(key="picture-text"):
        if text := lesson.runs[page.run].text:
            st.markdown(lesson.filled(lesson.text_field(page.run), text))
        if page.changed:
            st.caption(CHANGED)
    with st.container(key="explanation"):
        _explain(lesson, page.run)


def _key(lesson: Lesson) -> str:
    return f"guess {lesson.id}"


def _ask(lesson: Lesson) -> int | None:
    choices = [lesson.filled("choices", choice) for choice in lesson.spec.choices]
    with st.container(key="question"):
        st.markdown(lesson.filled("question", lesson.spec.question))
    with st.container(key="prediction"):
        places = range(len(choices))
        guess = st.radio("**Your prediction**", places, None, choices.__getitem__, _key(lesson))
        slot("reveal")
    threading.Thread(target=lesson.measure_ahead, daemon=True).start()  # while the visitor thinks
    return guess


def _answer(lesson: Lesson, guess: int | None, *, first_picture: bool) -> None:
    answer = lesson.filled("choices", lesson.spec.choices[lesson.spec.answer - 1])
    verdict = "The answer:"
    if not first_picture:  # by itself, the answer would seem to be about this picture
        verdict = as_text(lesson.teaser)
    elif guess is not None:
        right = guess + 1 == lesson.spec.answer
        verdict = "You were right:" if right else "Not as you predicted. The answer:"
    st.container(key="answer").markdown(f"{verdict} **{answer}.**")


def _explain(lesson: Lesson, run: str) -> None:
    spec = lesson.spec
    st.markdown(lesson.filled("explanation", spec.explanation))
    if spec.formula:
        st.latex(spec.formula)
    if spec.chart:
        with in_field(lesson.file_name, "chart"):
            show_report(figures.bars(lesson, spec.chart), "lesson-bars", lesson.id)
    expressions = [blank[1] for blank in BLANK.finditer(spec.explanation + lesson.runs[run].text)]
    expressions += [bar.value for bar in spec.chart.bars] if spec.chart else []
    if any(expression.startswith(MEAN) for expression in expressions):
        st.caption(MEANS)
    slot("onward")
    if run == list(lesson.shown)[-1]:
        tasks = hosted_assignment().tasks.items()
        for id, task in ((id, t) for id, t in tasks if t.exercise.lesson == lesson.id):
            link(f":material/edit: Exercise: {task.exercise.title}", Exercises.url(id))
