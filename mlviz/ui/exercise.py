"""One exercise: its question, its blanks, the feedback and the help."""

from functools import partial
from typing import Any

import streamlit as st

from mlviz.classroom.assignment import Variant
from mlviz.classroom.exercises.base import LONGEST_TEXT, Answer, Field, spelled
from mlviz.classroom.expression import FUNCTIONS
from mlviz.classroom.progress import Progress, Student
from mlviz.classroom.store import Store
from mlviz.errors import InputError
from mlviz.figures.sheets.exercises import State, draw
from mlviz.knobs import Knob, spell
from mlviz.ui.shell import as_text
from mlviz.ui.study_page import mount_sheet
from mlviz.ui.widgets import bind, widget
from mlviz.words import counted


class Bench:
    """What a student has typed or turned, and not yet handed in."""

    def __init__(self, store: Store, student: Student, exercise: str) -> None:
        self.store, self.student, self.exercise = store, student, exercise
        self.key = f"{store.tag} {student.seat} {exercise}"
        progress = self.progress()
        drawn = progress.opened.draw if progress.opened else None
        self.variant = store.assignment.variant(progress.task, student.seat, drawn)
        self.draft = {field.name: field.default for field in self.variant.fields}
        self.draft |= progress.answers[-1].answer if progress.answers else {}
        self.wanted = self.problem = ""  # the first: the kind of event that a button asked for

    def progress(self) -> Progress:
        return self.store.work(self.student).progress[self.exercise]

    def catch_up(self) -> None:
        """After all callbacks, since a click can arrive together with the last thing typed."""
        wanted, self.wanted, self.problem = self.wanted, "", ""
        answer = {field.name: self.draft[field.name] for field in self.variant.fields}
        try:
            if wanted:
                self.store.record(
                    self.student, self.exercise, wanted, answer if wanted == "answer" else {}
                )
            elif (current := self.store.work(self.student).current) is None or (
                current.task.id != self.exercise and not self.progress().finished
            ):
                self.store.record(self.student, self.exercise, "opened")
        except InputError as error:
            self.problem = str(error)

    def asks(self, kind: str) -> dict[str, Any]:
        return {"on_click": partial(setattr, self, "wanted", kind), "key": f"{kind} {self.key}"}


def show(bench: Bench) -> None:
    progress, variant = bench.progress(), bench.variant
    exercise, task = variant.exercise, progress.task
    last = progress.answers[-1].answer if progress.answers else None
    verdict = None if last is None else variant.mark(last)
    revealed = progress.passed or (progress.finished and task.solution)
    left, right = st.columns(2, gap="medium")
    with left, st.container(key="exercise"):
        st.subheader(exercise.title, anchor=False)
        tries = (
            "Only your first try counts"
            if task.tries == 1
            else f"{task.tries or 'Unlimited'} tries"
        )
        points = f"{task.points:g} point" + "s" * (task.points != 1)
        st.caption(
            f"{exercise.kind.capitalize()} · {exercise.minutes} minutes · {points} · {tries}"
        )
        st.markdown(exercise.question)
        _blanks(bench, progress)
        if bench.problem:
            st.warning(as_text(bench.problem))
        with st.container(key="feedback"):
            if verdict:
                lead, box = ("Right.", st.success) if verdict.correct else ("Not right.", st.error)
                box(f"**{lead}** {verdict.words} *(Try {len(progress.answers)} is saved.)*")
        if progress.override is not None:
            st.info(f"Your teacher has set this mark to {progress.override:g}.")
        _help(bench, progress, revealed)
    with right:
        answer = bench.draft if exercise.kind == "tune" else last or {}
        _picture(variant, State(answer, verdict.mistake if verdict else "", revealed), bench.key)


def _blanks(bench: Bench, progress: Progress) -> None:
    variant, finished = bench.variant, progress.finished
    if variant.exercise.kind == "tune":
        for field in variant.fields:
            if isinstance(field, Knob):
                widget(field, bench.draft[field.name], partial(_turn, bench), bench.key)  # type: ignore[arg-type]
            else:
                change, value = (
                    partial(bench.draft.__setitem__, field.name),
                    bench.draft[field.name],
                )
                _blank(field, value, **bind(f"{field.name} {bench.key}", value, change))
        for name in variant.locked:
            st.caption(
                f"Your teacher has fixed {name} at {spell(variant.exercise.solution[name])}."
            )
        st.button("Check", type="primary", disabled=finished, **bench.asks("answer"))
        return

    keys = {field.name: f"{field.name} {bench.key}" for field in variant.fields}

    def handed_in() -> None:
        bench.draft |= {name: st.session_state.get(key) for name, key in keys.items()}
        bench.wanted = "answer"

    if finished:
        for field in variant.fields if progress.answers else ():
            given = progress.answers[-1].answer[field.name]
            st.text(f"{field.label}  →  {spelled(given)}")
        return

    # Enter should not spend the only try.
    with st.form(bench.key, border=False, enter_to_submit=progress.task.tries != 1):
        with st.container(horizontal=len(keys) > 2):
            for field in variant.fields:
                assert isinstance(field, Field)
                _blank(field, bench.draft[field.name], key=keys[field.name])
        label = "Lock in my answer" if progress.task.tries == 1 else "Check"
        st.form_submit_button(label, on_click=handed_in, type="primary")
    if variant.exercise.kind == "one line":
        st.caption(f"You may use + - \\* / \\*\\* @ .T, indices, and {', '.join(FUNCTIONS)}.")


def _turn(bench: Bench, knob: Knob, value: Any) -> None:
    bench.draft[knob.name] = value


def _blank(field: Field, value: Any, **more: Any) -> None:
    if field.form == "one":
        chosen = field.options.index(value) if value in field.options else None
        across = sum(map(len, field.options)) < 24
        st.radio(field.label, field.options, chosen, horizontal=across, **more)
    elif field.form == "some":
        st.pills(field.label, field.options, selection_mode="multi", default=value, **more)
    elif field.form == "number":
        number = None if value is None else float(value)
        st.number_input(field.label, value=number, step=1.0, format="%g", placeholder="", **more)
    else:
        st.text_input(
            field.label, value, LONGEST_TEXT, placeholder=field.example, autocomplete="off", **more
        )


def _help(bench: Bench, progress: Progress, revealed: bool) -> None:
    exercise, task = bench.variant.exercise, progress.task
    if revealed:
        with st.container(border=True, key="worked"):
            st.markdown(f"**Worked solution.** {exercise.worked}")
    if progress.finished:
        return
    for place, hint in enumerate(exercise.hints[: progress.hints]):
        st.info(f"**Hint {place + 1}.** {hint}")
    if left := task.hints - progress.hints:
        label = f"A hint ({counted(left, 'hint')} left, free)"
        st.button(label, icon=":material/lightbulb:", **bench.asks("hint"))
    elif task.solution:
        with st.expander("Give up"):
            st.button("Show the solution, for no points", **bench.asks("solution"))


def _picture(variant: Variant, state: State, subject: str) -> None:
    def drawn(answer: Answer) -> None:
        sheet = draw(variant.exercise, state._replace(answer=variant.whole(answer)))
        mount_sheet(sheet, "exercise-picture", subject)

    try:
        drawn(state.answer)
    except InputError as error:  # a half-typed list of pairs
        drawn(variant.exercise.defaults)
        st.caption(as_text(str(error)))
