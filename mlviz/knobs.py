"""One declaration per setting, from which its widget, link key, checks and docs all derive."""

import dataclasses
import math
import numbers
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from mlviz.errors import InputError

Value: typing.TypeAlias = bool | int | float | str | None

AUTO = "auto"  # how None is spelled in links and on the command line
_SWITCH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


@dataclass(frozen=True)
class Knob:
    """Annotates a dataclass field: `mu: Annotated[float, Knob("Push weight", 0, 1, help=...)]`.

    `low` and `high` bound widgets and links. Python and the command line may go as far as `valid`.
    """

    label: str
    low: float = 0
    high: float = 0
    _: dataclasses.KW_ONLY
    help: str
    valid: tuple[float, float] | None = None
    log: bool = False
    step: float | None = None
    choices: tuple[tuple[str, str], ...] = ()  # (id, label)
    advanced: bool = False  # folded away at first
    only_if: tuple[str, *tuple[Value, ...]] | None = None  # a knob, and values that it must have
    # Filled in from the field by `knobs_of`.
    name: str = ""
    kind: type = float
    optional: bool = False
    default: Value = None

    def applies(self, value_of: Callable[[str], Value]) -> bool:
        """Whether it has an effect, given the other knobs' values."""
        return self.only_if is None or value_of(self.only_if[0]) in self.only_if[1:]

    def limits(self, *, widget: bool) -> tuple[float, float]:
        return (self.low, self.high) if widget or self.valid is None else self.valid

    def accepted(self, *, widget: bool = False) -> str:
        """The allowed values, in words."""
        if self.choices:
            return "one of " + ", ".join(key for key, _ in self.choices)
        if self.kind is bool:
            return "true or false"
        low, high = self.limits(widget=widget)
        number = "a whole number" if self.kind is int else "a number"
        spec = ".0f" if self.kind is int else "g"
        if math.isinf(high):
            return f"{number} of at least {low:{spec}}"
        return f"{number} from {low:{spec}} to {high:{spec}}"

    def allows(self, value: Any, *, widget: bool = False) -> bool:
        if value is None:
            return self.optional
        if self.choices:
            return isinstance(value, str) and value in dict(self.choices)
        if self.kind is bool or isinstance(value, bool):
            return self.kind is bool and isinstance(value, bool | np.bool_)
        if not isinstance(value, numbers.Integral if self.kind is int else numbers.Real):
            return False
        low, high = self.limits(widget=widget)
        number: Any = value
        return bool(low <= number <= high and number < 1e300)

    def check(self, value: Any) -> None:
        if not self.allows(value):
            raise InputError(f"{self.name} must be {self.accepted()}, not {value!r}.")

    def parse(self, text: str, *, widget: bool = False) -> Value:
        """Read the value from a link or the command line."""
        word = text.strip().lower()
        if self.optional and word in (AUTO, "none"):
            return None
        try:
            value = _SWITCH[word] if self.kind is bool else self.kind(word)
        except (KeyError, ValueError):
            value = text
        if not self.allows(value, widget=widget):
            allowed = self.accepted(widget=widget) + (f", or {AUTO}" if self.optional else "")
            raise InputError(f"{self.name} must be {allowed}, not {text[:40]!r}.")
        return value


def in_effect(knobs: Iterable[Knob], value_of: Callable[[str], Value]) -> list[Knob]:
    """Those that apply, unless they hang on one that does not."""
    applying = {knob: knob.applies(value_of) for knob in knobs}
    idle = {knob.name for knob, applies in applying.items() if not applies}
    return [k for k in applying if k.name not in idle and not (k.only_if and k.only_if[0] in idle)]


def spell(value: Value) -> str:
    """The text that `Knob.parse` reads back as `value`."""
    if value is None:
        return AUTO
    return str(value).lower().removesuffix(".0")


def knobs_of(owner: type) -> Mapping[str, Knob]:
    """The knobs that a dataclass declares, by name, in order."""
    return _read_knobs(owner)


@cache
def _read_knobs(owner: type) -> Mapping[str, Knob]:
    hints = typing.get_type_hints(owner, include_extras=True)
    found = {}
    for field in dataclasses.fields(owner):
        if typing.get_origin(hints[field.name]) is typing.Annotated:
            declared, knob = typing.get_args(hints[field.name])
            kinds = typing.get_args(declared) or (declared,)
            found[field.name] = dataclasses.replace(
                knob,
                name=field.name,
                kind=kinds[0],
                optional=type(None) in kinds,
                default=field.default,
            )
    return found
