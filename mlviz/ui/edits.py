"""Turns what is done with the pointer into changes of the Experiment, and takes them back."""

from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from mlviz.datasets import pen
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.figures.handles import dragged
from mlviz.knobs import Value
from mlviz.methods import HandSet
from mlviz.runs.experiment import Experiment

MAX_UNDONE = 200
HANDLES = ("first handle", "second handle")

State: TypeAlias = Drawing | dict[str, Value]  # the latter: knobs of the hand-set metric


class History:
    """It holds only what gestures changed, so undoing one leaves the other knobs as they are."""

    def __init__(self) -> None:
        self.past, self.future = deque[State](maxlen=MAX_UNDONE), deque[State]()
        self.latest = 0  # the number of the last gesture; the player repeats those not answered
        self.refusal = ""  # why it changed nothing, if there is something to say

    def apply(self, experiment: Experiment, gestures: list[Any]) -> Experiment:
        """`gestures` come from the browser as they are."""
        for raw in gestures:
            if not isinstance(raw, dict) or type(raw.get("id")) is not int:
                continue
            if raw["id"] > self.latest:
                self.latest, self.refusal = raw["id"], ""
                try:
                    experiment = self._apply(experiment, raw)
                except InputError as error:
                    self.refusal = str(error)
        return experiment

    def _apply(self, experiment: Experiment, raw: dict[str, Any]) -> Experiment:
        if (tool := raw.get("tool")) in ("undo", "redo"):
            source, sink = (self.past, self.future)[:: 1 if tool == "undo" else -1]
            return (
                _swap(experiment, source.pop(), sink) if _ready(source, experiment) else experiment
            )
        if (gesture := _read(raw)) is None:
            return experiment
        state: State
        if gesture.tool in HANDLES and len(gesture.places) == 1:
            if not isinstance(hand := experiment.estimator(), HandSet):
                return experiment
            state = dragged(hand, HANDLES.index(gesture.tool), gesture.places[0])
        elif isinstance(experiment.own, Drawing):
            if (state := pen.apply(experiment.own, gesture)) == experiment.own:
                return experiment
        else:
            return experiment
        self.future.clear()
        return _swap(experiment, state, self.past)

    def replace_drawing(self, earlier: Drawing) -> None:
        """Note that a copy of other data takes its place, so that it can be brought back."""
        self.past.append(earlier)
        self.future.clear()

    def status(self, experiment: Experiment) -> dict[str, Any]:
        undo, redo = (_ready(states, experiment) for states in (self.past, self.future))
        return {"latest": self.latest, "undo": undo, "redo": redo, "refusal": self.refusal}


def _ready(states: deque[State], experiment: Experiment) -> bool:
    """Whether any state bears on what is shown. The last of those is moved to the top."""
    for place in reversed(range(len(states))):
        state, drawn = states[place], isinstance(experiment.own, Drawing)
        if drawn if isinstance(state, Drawing) else experiment.method == HandSet.about.id:
            del states[place]
            states.append(state)
            return True
    return False


def _swap(experiment: Experiment, state: State, sink: deque[State]) -> Experiment:
    """Put `state` into the experiment, and what it displaces into `sink`."""
    if isinstance(state, Drawing):
        assert isinstance(experiment.own, Drawing)
        sink.append(experiment.own)
        return replace(experiment, own=state)
    sink.append({name: experiment[name] for name in state})
    return experiment.with_settings(state)


def _read(raw: dict[str, Any]) -> pen.Gesture | None:
    with suppress(TypeError, ValueError, OverflowError):
        places = np.array(raw.get("places", []), dtype=np.float64).reshape(-1, 2)
        if isinstance(tool := raw.get("tool"), str) and (np.abs(places) < 1e9).all():
            return pen.Gesture(tool, places, bool(raw.get("onPoint")), float(raw.get("reach", 0)))
    return None
