"""The values that a variable or a tuned knob may take. There is always a short list of them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from mlviz.classroom.exercises.from_toml.schema import KnobSpec, Steps
from mlviz.errors import InputError
from mlviz.knobs import Knob, Value, spell
from mlviz.runs.experiment import Experiment

MAX_VALUES = 1000
STEP = "step"  # tuned as a knob is, though it only says where the run stops


def spaced(steps: Steps) -> list[float]:
    count = (steps.high - steps.low) / steps.step
    if not 1 - 1e-9 <= count < MAX_VALUES:
        raise InputError(f"From low to high there must be 2 to {MAX_VALUES:,} values.")
    if abs(count - round(count)) > 1e-9:
        raise InputError("From low to high there must be a whole number of steps.")
    return [round(steps.low + i * steps.step, 12) for i in range(round(count) + 1)]


def variable_values(given: Any) -> list[float]:
    try:
        values = msgspec.convert(given, list[float] | Steps)
    except msgspec.ValidationError:
        values = []
    values = spaced(values) if isinstance(values, Steps) else values
    if not (1 <= len(values) <= MAX_VALUES and all(map(math.isfinite, values))):
        raise InputError(
            "Give a list of numbers, or a range such as {low = 1, high = 9, step = 2}."
        )
    return list(values)


def key_of(value: Any) -> str:
    """The same for a value, for its spelling, and for what a slider's rounding makes of it."""
    return spell(round(value, 12) + 0.0 if isinstance(value, float) else value)


@dataclass(frozen=True)
class Tuned:
    """A knob that a student sets."""

    control: Knob  # a slider gives a number, and a list gives a spelling
    values: dict[str, Value]  # by `key_of`

    def answer(self, key: str) -> Value:
        """As the control gives it."""
        return key if self.control.choices else self.values[key]

    def words(self, key: str) -> str:
        return dict(self.control.choices).get(key, key)


def tuned(spec: KnobSpec, experiment: Experiment) -> Tuned:
    knob = _knob(spec.name, experiment)
    if spec.values is None and not knob.choices and knob.kind is not bool:
        raise InputError("Give its values: a list, or a range such as {low = 1, high = 9}.")
    given: Any = spaced(spec.values) if isinstance(spec.values, Steps) else spec.values
    given = given or list(dict(knob.choices)) or [False, True]
    parsed = [knob.parse(key_of(value), widget=True) for value in given]
    if len(values := {key_of(value): value for value in parsed}) < len(given):
        raise InputError("A value is listed twice.")
    start = next(iter(values)) if spec.start is None else key_of(spec.start)
    if start not in values:
        raise InputError(f"Its start, {start}, is not among its values.")
    control = Knob(spec.label or knob.label, name=knob.name, help=spec.help or knob.help)
    if isinstance(steps := spec.values, Steps):
        slider = replace(control, low=steps.low, high=steps.high, step=steps.step)
        return Tuned(replace(slider, kind=knob.kind, default=values[start]), values)
    labels = {"false": "Off", "true": "On"} if knob.kind is bool else dict(knob.choices)
    choices = tuple((key, labels.get(key, key)) for key in values)
    return Tuned(replace(control, choices=choices, kind=str, default=start), values)


def _knob(name: str, experiment: Experiment) -> Knob:
    knobs = {name: knob for name, knob in experiment.knobs.items() if name != "seed"}
    help = "The solver stops after this many iterations."
    knobs[STEP] = Knob("Stop at step", 0, experiment.limit, name=STEP, kind=int, help=help)
    if name not in knobs:
        raise InputError(f"{name!r} is not among the knobs {', '.join(knobs)}.")
    return knobs[name]
