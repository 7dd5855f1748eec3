"""Answers the static site's page Exercises, with the elements that `static/homework.js` draws."""

from typing import Any

from mlviz.classroom.assignment import Assignment, Variant
from mlviz.classroom.datafile import MAX_BYTES
from mlviz.classroom.exercises.base import LONGEST_TEXT, Answer, Field, spelled
from mlviz.classroom.lessons import course
from mlviz.classroom.progress import Progress
from mlviz.classroom.student import IDENTIFIER_TITLES, IDENTIFIERS, LONGEST_IDENTIFIER, LONGEST_NAME
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.knobs import Knob
from mlviz.pages import elements as el
from mlviz.pages import exercise_words as words
from mlviz.player.reports import report_element
from mlviz.site.homework import Homework, Request
from mlviz.site.words import typeset

PATH = "exercises"
INTRODUCTION = (
    "Everyone gets numbers of their own, and every answer is checked at once. Hints are free. "
    "**Nothing is sent to your teacher:** when you are done, save your answer file and hand it in."
)
KEPT = (
    "Your work is only in this browser, and a private window forgets it. Save the file to hand it "
    "in, or to go on elsewhere."
)
ELSEWHERE = (
    "Do the others, and hand in your answer file. Ask your teacher whether this one counts. If it "
    "does, they can show you how to open your answer file in the mlviz app, and do it there."
)
LEAVING = "This deletes your name and answers from this browser. Your answer file brings them back."


def respond(assignment: Assignment, published: Json, request: Request) -> Json:
    """The work after the request's action, and what the page then shows."""
    homework = Homework(assignment, published["obstacles"], published["stamp"])
    if request.stored:
        try:
            homework.load(request.stored)
        except InputError as error:
            return {"stored": request.stored, "slots": {"main": _unreadable(str(error))}}
    problem = []
    try:
        _act(homework, request)
    except InputError as error:
        problem = [el.text(str(error), "warning")]
    if homework.student is None:
        return {"stored": "", "slots": {"main": _welcome(homework, problem)}}
    chosen = homework.chosen(request.exercise)
    beside_answer = request.action not in ("details", "file")
    try:
        main = _exercise(homework, chosen, request, problem * beside_answer)
    except InputError as error:  # a fault in the teacher's file must not cost the answer
        main = [el.text(f"This exercise cannot be shown. Your work is kept. {error}", "error")]
    if notice := words.change_notice(homework.work):
        main = [el.text(notice, "warning"), *main]
    return {
        "stored": homework.stored(),
        "exercise": chosen,
        "slots": {
            "main": [*problem * (not beside_answer), *main],
            "sidebar": _sidebar(homework, chosen),
        },
        "file": homework.answer_file() if request.action == "download" else None,
    }


def _act(homework: Homework, request: Request) -> None:
    if request.action == "details":
        homework.set_details(request.details)
    elif request.action == "file":
        homework.take_in(request.file_name, request.file)
    elif request.action in ("answer", "hint", "solution"):
        if request.exercise not in homework.work.progress:
            raise InputError("This exercise is no longer set.")
        draft = homework.draft(request.exercise, request.answer)
        homework.record(request.exercise, request.action, draft)


def _url(exercise: str) -> str:
    return el.url(PATH, {"exercise": exercise})


def _button(label: str, kind: str, **more: Any) -> Json:
    return el.button(label, action=el.action(kind), **more)


def _form(title: str, kind: str, label: str, children: list[Json], **more: Any) -> Json:
    """Its blanks keep what is typed in them for as long as its title stays the same."""
    submit = {"kind": kind, "submit": label}
    return {"type": "form", "title": title, "children": children, **submit, **more}


def _blank(field: Field, value: Any, kind: str, longest: int = LONGEST_TEXT) -> Json:
    options = [[option, typeset(option)] for option in field.options]
    more = {"options": options, "value": value, "kind": kind, "longest": longest}
    return {"type": "blank", **vars(field), **more}


def _details(homework: Homework, label: str) -> Json:
    student, ask_for = homework.student, homework.whole.ask_for
    name, identifier = (student.name, student.identifier) if student else ("", "")
    blanks = [_blank(Field("name", "Your name", "text"), name, "detail", LONGEST_NAME)]
    if ask_for in IDENTIFIERS:
        field = Field("identifier", IDENTIFIERS[ask_for], "text")
        blanks.append(_blank(field, identifier, "detail", LONGEST_IDENTIFIER))
    return _form(f"{name} {identifier}", "details", label, blanks)


def _file_chooser(label: str) -> Json:
    return {"type": "file", "label": label, "most": MAX_BYTES}


def _welcome(homework: Homework, problem: list[Json]) -> list[Json]:
    ways = [_details(homework, "Start"), _file_chooser("Or go on from your answer file")]
    title = el.text(homework.whole.title, "title")
    return [el.box("welcome", [title, typeset(INTRODUCTION), *problem, el.box("halves", ways)])]


def _leaving(*first: Json) -> Json:
    buttons = el.box("row", [*first, _button("Delete my work here", "leave")])
    return el.dialog("Leave", "Leave this browser", [el.text(LEAVING), buttons])


def _unreadable(why: str) -> list[Json]:
    advice = f"{why} It has not been changed. To start again or open an answer file, press Leave."
    return [el.box("welcome", [el.text(advice, "error"), _leaving()])]


def _sidebar(homework: Homework, chosen: str) -> list[Json]:
    work, links = homework.work, []
    for id, task in homework.whole.tasks.items():
        look = words.standing(work.progress[id]) if id in work.progress else "elsewhere"
        links.append(el.link(task.exercise.title, _url(id), look + " chosen" * (id == chosen)))
    total = homework.assignment.points
    here = " here" * bool(homework.obstacles)
    who = [
        work.student.label,
        work.student.identifier,
        f"{work.points:g} of {total:g} points{here}",
    ]
    title = IDENTIFIER_TITLES.get(homework.whole.ask_for)
    save = _button("Save my answer file", "download", look="primary")
    return [
        el.box("contents", links),
        el.text("\n".join(filter(None, who)), "strong"),
        *(el.text(line, "caption") for line in words.without_points(homework.whole)),
        save,
        el.text(KEPT, "caption"),
        el.fold("Correct your name" + f" or {title}" * bool(title), [_details(homework, "Change")]),
        el.fold("Add work from elsewhere", [_file_chooser("Your answer file")]),
        _leaving(save),
    ]


def _exercise(homework: Homework, chosen: str, request: Request, problem: list[Json]) -> list[Json]:
    task = homework.whole.tasks[chosen]
    terms = words.terms(task, homework.work.progress.get(chosen))
    heading = [el.text(task.exercise.title, "title"), el.text(terms, "caption")]
    if reason := homework.obstacles.get(chosen):
        way = ELSEWHERE if task.points else "It gives no points, so you can skip it."
        notice = el.text(f"This exercise cannot be done on this site. {way}", "info")
        return [*heading, notice, el.text(f"For your teacher: {reason}", "caption")]
    variant = homework.variant(chosen)
    progress = homework.work.progress[chosen]
    draft = homework.draft(chosen, request.answer if request.exercise == chosen else {})
    subject = f"{homework.work.student.id} {chosen}"
    left = [
        *heading,
        typeset(variant.exercise.question),
        *_answer(variant, progress, draft, subject),
        *problem,
        _feedback(variant, progress, refused=bool(problem)),
        *_help(variant, progress),
    ]
    right = _picture(variant, progress, draft, subject)
    halves = [el.box("stack question", left), el.box("stack picture", right)]
    return [el.box("halves exercise", halves), _onward(homework, chosen)]


def _answer(variant: Variant, progress: Progress, draft: Answer, subject: str) -> list[Json]:
    kind = variant.exercise.kind
    if progress.finished and kind != "tune":
        given = variant.fields if progress.answers else []
        return [el.text(f"{each.label}  →  {spelled(draft[each.name])}", "given") for each in given]
    blanks = [
        el.knob_control(each, draft[each.name])
        if isinstance(each, Knob)
        else _blank(each, draft[each.name], "set" if kind == "tune" else "type")
        for each in variant.fields
    ]
    notes = [el.text(note, "caption") for note in words.fixed_controls(variant)]
    label, once = words.hand_in_label(progress.task), progress.task.tries == 1
    form = _form(subject, "answer", label, blanks + notes, once=once, disabled=progress.finished)
    return [form, *[typeset(words.OPERATIONS, "fine-print")] * (kind == "one line")]


def _feedback(variant: Variant, progress: Progress, *, refused: bool) -> Json:
    """The box stays, so that a screen reader hears what comes into it."""
    said = []
    # Beside a line that could not be read, the verdict on an earlier one would mislead.
    if not refused and (verdict := words.last_verdict(variant, progress)):
        said = [typeset(words.feedback(verdict, progress), "right" if verdict.correct else "wrong")]
    return {"type": "status", "children": said}


def _help(variant: Variant, progress: Progress) -> list[Json]:
    if progress.finished:
        return [typeset(words.worked(variant), "worked")] if words.is_revealed(progress) else []
    hints = [typeset(hint, "tip") for hint in words.hints(variant, progress)]
    if label := words.hint_label(variant, progress):
        return [*hints, el.box("row", [_button(label, "hint")])]
    giving_up = el.fold(words.GIVE_UP, [_button(words.SHOW_SOLUTION, "solution")])
    return [*hints, *[giving_up] * progress.task.solution]


def _picture(variant: Variant, progress: Progress, draft: Answer, subject: str) -> list[Json]:
    report, note = words.picture(variant, progress, draft)
    drawn = [report_element(report, subject)] if report else []
    return [*drawn, *[el.text(note, "caption")] * bool(note)]


def _onward(homework: Homework, chosen: str) -> Json:
    work, links = homework.work, []
    finished = work.progress[chosen].finished
    if following := words.next_unfinished(work, chosen):
        links.append(el.link("Next exercise", _url(following), "button" + " primary" * finished))
    elif finished:
        links.append(
            el.text("That was the last one. Save your answer file, and hand it in.", "strong")
        )
        links.append(_button("Save my answer file", "download", look="primary"))
    if lesson := course().get(work.progress[chosen].task.exercise.lesson):
        links.append(
            el.link(f"The lesson: {lesson.title}", el.url("lessons", {"lesson": lesson.id}))
        )
    return el.box("row", links)
