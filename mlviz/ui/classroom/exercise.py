"""One exercise: its question, its blanks, the feedback and the help."""

import re
from contextlib import suppress
from typing import Any

import streamlit as st

from mlviz.classroom.exercises.base import LONGEST_TEXT, Answer, Field, spelled
from mlviz.classroom.progress import Progress, Work
from mlviz.classroom.store import Store
from mlviz.errors import InputError
from mlviz.knobs import Knob, Value, spell
from mlviz.pages import exercise_words as words
from mlviz.pages.elements import stops
from mlviz.ui.common.bridge import show_report
from mlviz.words import as_text

NUMERAL = re.compile(r"[-+.e\d]+|auto")


class Attempt:
    """What a student has typed or turned, and not yet handed in."""

    def __init__(self, store: Store, work: Work, exercise: str) -> None:
        student, progress = work.student, work.progress[exercise]
        self.store, self.student, self.exercise = store, student, exercise
        self.key = f"{store.tag} {student.seat} {exercise}"
        self.variant = store.assignment.variant(progress.task, student.seat, progress.draw)
        last = progress.answers[-1].answer if progress.answers else {}
        self.draft = {field.name: _or_default(field, last) for field in self.variant.fields}
        self.problem = ""

    def note_visit(self, work: Work) -> None:
        """So that the teacher sees where they are."""
        here = work.progress[self.exercise]
        if work.current is not here and not here.finished:
            with suppress(InputError):  # an answer would fail too, and say why
                self.store.record(self.student, self.exercise, "opened")

    def hand_in(self, kind: str) -> None:
        """Not for use in a callback: a server that was restarted knows none for the first click."""
        try:
            self.store.record(self.student, self.exercise, kind, self.draft)
        except InputError as error:
            self.problem = str(error)
        st.rerun()


def _or_default(field: Field | Knob, answer: Answer) -> Any:
    """The teacher may have edited the exercise since the answer was given."""
    try:
        field.check(answer.get(field.name))
    except InputError:
        return field.default
    return answer.get(field.name)


def show(attempt: Attempt, work: Work) -> None:
    progress, variant = work.progress[attempt.exercise], attempt.variant
    exercise, task = variant.exercise, progress.task
    # Beside a line that could not be read, the verdict on an earlier one would mislead.
    verdict = None if attempt.problem else words.last_verdict(variant, progress)
    left, right = st.columns(2, gap="medium")
    with left, st.container(key="exercise"):
        st.subheader(exercise.title, anchor=False)
        st.caption(words.terms(task, progress))
        if notice := words.change_notice(work):
            st.warning(as_text(notice))
        st.markdown(exercise.question)
        _blanks(attempt, progress)
        if attempt.problem:
            st.warning(as_text(attempt.problem))
            attempt.problem = ""
        with st.container(key="feedback"):
            if verdict:
                (st.success if verdict.correct else st.error)(words.feedback(verdict, progress))
        if progress.override is not None:
            st.info(f"Your teacher has set this mark to {progress.override:g}.")
        _help(attempt, progress)
    with right:
        report, note = words.picture(variant, progress, attempt.draft)
        if report:
            show_report(report, "exercise-picture", attempt.key)
        if note:
            st.caption(as_text(note))


def _blanks(attempt: Attempt, progress: Progress) -> None:
    variant, finished, once = attempt.variant, progress.finished, progress.task.tries == 1
    kind = variant.exercise.kind

    def fill() -> None:
        for field in variant.fields:
            ask: Any = _control if isinstance(field, Knob) else _blank
            key = f"{field.name} {attempt.key}"
            attempt.draft[field.name] = ask(field, attempt.draft[field.name], key)

    if kind == "tune":
        fill()
        for note in words.fixed_controls(variant):
            st.caption(note)
        if st.button("Check", f"answer {attempt.key}", type="primary", disabled=finished):
            attempt.hand_in("answer")
    elif finished:
        for field in variant.fields if progress.answers else ():
            st.text(f"{field.label}  →  {spelled(progress.answers[-1].answer.get(field.name))}")
    else:
        with st.form(attempt.key, border=False, enter_to_submit=not once):
            with st.container(horizontal=len(variant.fields) > 2):
                fill()
            if st.form_submit_button(words.hand_in_label(progress.task), type="primary"):
                attempt.hand_in("answer")
        if kind == "one line":
            st.caption(words.OPERATIONS)


def _control(knob: Knob, value: Any, key: str) -> Value:
    """An exercise offers a switch, or a knob that may be auto, as a list of choices."""
    more: dict[str, Any] = {"key": key, "help": knob.help}
    if choices := dict(knob.choices):
        if all(NUMERAL.fullmatch(label) for label in choices.values()):
            return st.select_slider(knob.label, list(choices), value, **more)
        place = list(choices).index(value)
        return st.selectbox(knob.label, choices, place, choices.__getitem__, **more)
    if knob.log:
        return knob.parse(st.select_slider(knob.label, stops(knob, value), spell(value), **more))
    low, high, start, step = map(knob.kind, (knob.low, knob.high, value, knob.step or 1))
    shown = None if knob.kind is int else "%g"  # by default, two decimals
    return knob.kind(st.slider(knob.label, low, high, start, step, shown, **more))


def _blank(field: Field, value: Any, key: str) -> Any:
    label, options = field.label, field.options
    if field.form == "one":
        chosen = options.index(value) if value in options else None
        return st.radio(label, options, chosen, key=key, horizontal=sum(map(len, options)) < 24)
    if field.form == "some":
        return st.pills(label, options, selection_mode="multi", default=value, key=key)
    if field.form == "number" and not isinstance(value, str):
        value = "" if value is None else f"{value:.15g}"  # st.number_input would drop a comma
    return st.text_input(
        label, value, LONGEST_TEXT, key, placeholder=field.example, autocomplete="off"
    )


def _help(attempt: Attempt, progress: Progress) -> None:
    if words.is_revealed(progress):
        st.container(border=True, key="worked").markdown(words.worked(attempt.variant))
    if progress.finished:
        return
    for hint in words.hints(attempt.variant, progress):
        st.info(hint)
    if label := words.hint_label(attempt.variant, progress):
        if st.button(label, f"hint {attempt.key}", icon=":material/lightbulb:"):
            attempt.hand_in("hint")
    elif progress.task.solution:
        with st.expander(words.GIVE_UP):
            if st.button(words.SHOW_SOLUTION, f"solution {attempt.key}"):
                attempt.hand_in("solution")
