"""Runs what a student typed into the site's editor, in a Web Worker that does nothing else."""

import json

from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.programming.checking import check
from mlviz.programming.faults import Fault
from mlviz.programming.playback import Playback
from mlviz.programming.source import SourceError, function_from_source


def start() -> None:
    """The imports are all that it needs."""


def _fault(fault: Fault, items: list[Json], watchable: bool) -> Json:
    line = fault.line.number if fault.line else None
    return {"items": items, "line": line, "cause": fault.message, "watchable": watchable}


def checked(task: str, code: str) -> Json:
    """The elements that report on it, and the line to mark in the editor."""
    try:
        result = check(task, function_from_source(task, code), quiet=True)
    except SourceError as error:
        return _fault(error.fault, [el.text(str(error), "error")], watchable=False)
    if (failure := result.failure) is None:
        return {"items": [el.text(result.summary, "info passes")], "watchable": True}
    items = [el.text(f"{result.summary}\n{failure.fault}", "error")]
    items += [el.text(f"Hint: {failure.hint}", "info")] * bool(failure.hint)
    for heading, text in result.blocks():
        items += [el.text(heading, "strong"), el.text(text, "printed")]
    return _fault(failure.fault, items, watchable=failure.given is not None)


def answer(kind: str, request: str) -> list[str]:
    """The problem, if any, and the reply or message."""
    task, code = (json.loads(request)[key] for key in ("task", "code"))
    if kind == "check":
        return ["", json.dumps(checked(task, code))]
    try:
        playback = Playback(task, function_from_source(task, code))
        return ["", json.dumps({"reply": playback.reply(), "message": playback.message})]
    except InputError as error:
        return ["refused", str(error)]
