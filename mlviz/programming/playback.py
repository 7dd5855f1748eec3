"""A solver on a student's function, beside the same solver on the reference, for the player."""

import math
from functools import cache

import numpy as np

from mlviz.figures import style
from mlviz.figures.style import Json
from mlviz.player.playable import Playable, Progress
from mlviz.player.reply import Request, build_reply
from mlviz.player.wire import encode
from mlviz.programming.history import History, record
from mlviz.programming.pictures import PANELS, pictures_of
from mlviz.programming.solvers import DEMOS, Iterate
from mlviz.programming.task import Function, Task
from mlviz.programming.tasks import TASKS, find_task
from mlviz.runs.view import View
from mlviz.step import Stop
from mlviz.words import number

KEY = "saved"  # of the run and of the scene, as in an exported animation
LEFT, RIGHT = "pinned-", ""  # what the player's panels start with, on each side
YOURS, REFERENCE, REPORTED = style.ACCENT, style.MUTED, "#d55e00"


@cache
def _reference_history(task_id: str) -> History:
    return record(TASKS[task_id], TASKS[task_id].reference)


class Playback(Playable):
    """Both runs are complete once it is made, so playing it never calls the student's code."""

    view = View()

    def __init__(self, task: str | Task, function: Function) -> None:
        self.task = find_task(task)
        self.demo = DEMOS[self.task.id]
        self.student = record(self.task, function)
        self.reference = _reference_history(self.task.id)
        self.pictures = pictures_of(self.task.id, self.reference.iterates)

    @property
    def message(self) -> str:
        """Why the student's run ended early, if it did, as plain text."""
        fault = self.student.fault
        return f"Your run stopped at step {len(self.student.iterates)}. {fault}" if fault else ""

    def reply(self) -> str:
        """All that the player needs, as the answer to any request. Open it with KEY."""
        steps = range(len(self.reference.iterates))
        frames = [encode(self.frame_at(step, math.inf) or {}) for step in steps]
        status = {"test": "", "stop": "ends", "meaning": "Both sides get the same number of steps."}
        return build_reply(self, KEY, KEY, Request(), status, frames)

    def progress(self) -> Progress:
        wrong = self.student.first_wrong
        notes = [] if wrong is None else [f"Your function's first wrong answer is at step {wrong}."]
        return Progress(len(self.reference.iterates) - 1, Stop.LIMIT, notes)

    def stage(self) -> Json:
        specs = zip(PANELS, self.pictures.titles, self.pictures.panels(), strict=True)
        one_side = {name: spec | {"title": title} for name, title, spec in specs}
        one_side["error"] = {"title": self.demo.curve, "curve": True}
        panels = {side + name: spec for side in (LEFT, RIGHT) for name, spec in one_side.items()}
        look = {"dark": style.DARK, "arrangement": "twin", "shortCaptions": True}
        return {"panels": panels, "controls": [], **look}

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        if iteration >= len(self.reference.iterates):
            return None
        right, theirs = self.reference.iterates[iteration], self.student.iterates[: iteration + 1]
        last = theirs[-1] if theirs else None  # a run that has stopped stays at its last iterate
        panels: Json = {}
        for side, iterate in ((LEFT, last), (RIGHT, right)):
            frames = self.pictures.frames(iterate) if iterate else self.pictures.empty()
            panels |= {side + name: frame for name, frame in zip(PANELS, frames, strict=True)}
        reference_key = style.key("reference", REFERENCE, "dash", _shown(right.value))
        panels[LEFT + "error"] = {"legend": self._keys(last)}
        panels[RIGHT + "error"] = {"legend": [reference_key]}
        heading, sentence = "Your function", f"Step {iteration}: {last.words if last else ''}"
        if len(theirs) <= iteration:
            how = "diverged" if self.student.diverged else "failed"
            heading += f": {how} at step {len(theirs)}"
            heading += f", shown at {len(theirs) - 1}" * bool(theirs)
            sentence = str(self.student.fault)
        sides = [
            {"heading": heading, "sentence": sentence},
            {"heading": "The reference", "sentence": f"Step {iteration}: {right.words}"},
        ]
        how_used = {"label": "", "items": [], "remark": self._remark()}
        words = {"sentence": sentence, "sides": sides, "inspector": [how_used]}
        return {"step": iteration, "phases": [], "panels": panels, **words}

    def _remark(self) -> str:
        if self.student.fault or self.student.first_wrong is not None:
            return self.demo.how
        return (
            f"{self.demo.how} All your answers in this run are right. The check tries more cases."
        )

    def _keys(self, iterate: Iterate | None) -> list[Json]:
        keys = [style.key("yours", YOURS, value=_shown(iterate.value if iterate else math.nan))]
        if iterate and iterate.reported is not None:
            keys.append(style.key("you return", REPORTED, "dot", _shown(iterate.reported)))
        return keys

    def figures(self) -> dict[str, Json]:
        """On the same axes. The reference's curve is also drawn behind the student's."""
        right, theirs = (
            np.array([iterate.value for iterate in history.iterates])
            for history in (self.reference, self.student)
        )
        reported = np.array([i.reported for i in self.student.iterates if i.reported is not None])
        # A run that explodes leaves the chart, or it would flatten the reference's curve.
        everything, most = np.concatenate([right, theirs, reported, [0]]), 2.5 * right.max()
        low, high = max(np.nanmin(everything), -most), min(np.nanmax(everything), most)
        layout = style.layout(
            (34, 10, 4, 30),
            xaxis=style.axis("step", range=[0, 1.01 * (len(right) - 1)], showline=True),
            yaxis=style.axis(range=[low - 0.03 * high, 1.05 * high], nticks=6),
        ) | {"hovermode": "x unified"}
        reference = _curve("reference", right, REFERENCE, "dash")
        traces = [reference, _curve("yours", theirs, YOURS, "solid")]
        traces += [_curve("you return", reported, REPORTED, "dot")] * bool(len(reported))
        return {
            LEFT + "error": {"traces": traces, "layout": layout, "note": "Grey: the reference."},
            RIGHT + "error": {"traces": [reference], "layout": layout, "note": ""},
        }


def _curve(name: str, values: np.ndarray, colour: str, dash: str) -> Json:
    points = np.column_stack([np.arange(len(values)), values.clip(-1e30, 1e30)])
    return style.lines([points], colour, 2, dash) | {"name": name, "hoverinfo": "all"}


def _shown(value: float) -> str:
    return "undefined" if math.isnan(value) else number(value)
