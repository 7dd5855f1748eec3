"""One method at every combination of some knobs' values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mlviz.compare.comparison import Comparison, Entry, baselines
from mlviz.errors import InputError
from mlviz.knobs import Knob, Value, in_effect, knobs_of, spell
from mlviz.methods import METHODS
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment

USUAL_VALUES = 5
MAX_VALUES = {True: 12, False: 200}  # of one knob: on the page, and elsewhere
FIXED = ("seed", "goal", "new_classes")  # the splits take the first; the others are the question
DIMENSIONS = ("n_components", "pca_components", "rank")  # no use above the number of features


class Axis(NamedTuple):
    name: str
    values: tuple[Value, ...]

    def spelled(self, comma: str = ",") -> str:
        return comma.join(map(spell, self.values))


@dataclass(frozen=True, repr=False)
class Sweep(Comparison):
    axes: tuple[Axis, ...]

    id = "sweep"

    @cached_property
    def learned(self) -> list[Entry]:
        """The last axis changes fastest."""
        name = METHODS[self.experiment.method].about.name
        cells = product(*([(axis.name, value) for value in axis.values] for axis in self.axes))
        return [Entry(name, self.experiment.with_settings(dict(at)), where=at) for at in cells]

    @cached_property
    def _baselines(self) -> dict[Entry, list[Entry]]:
        """A knob of the data or of the score moves the baselines too."""
        found, shared, own = {}, {}, self.experiment.method_knobs
        for cell in self.learned:
            outer = tuple(at for at in cell.where if at[0] not in own)
            if outer not in shared:
                shared[outer] = [
                    _placed(baseline, outer) for baseline in baselines(cell.experiment)
                ]
            found[cell] = shared[outer]
        return found

    def baselines_of(self, entry: Entry) -> list[Entry]:
        return self._baselines[entry]

    def check_axes(self) -> None:
        for axis in self.axes:
            if not any(axis.name in sweepable(cell.experiment) for cell in self.learned):
                raise InputError(f"{axis.name} has no effect{_needs(self.experiment, axis.name)}.")


def _placed(baseline: Entry, where: Sequence[tuple[str, Value]]) -> Entry:
    idle = (
        ("scaling",) if baseline.experiment["scaling"] == "pca" else ("scaling", "pca_components")
    )
    return baseline._replace(where=tuple(at for at in where if at[0] not in idle))


def _needs(experiment: Experiment, name: str) -> str:
    if name == "k":
        return " unless goal is classification"
    other, *values = experiment.knobs[name].only_if or ("",)
    return f" unless {other} is {' or '.join(map(spell, values))}" if other else ""


def sweepable(experiment: Experiment) -> dict[str, Knob]:
    """The knobs that have an effect, the method's first."""
    knobs = {**experiment.method_knobs, **experiment.knobs}
    values = {name: knob.default for name, knob in knobs.items()} | dict(experiment.settings)
    active = in_effect(knobs.values(), values.__getitem__)
    idle = FIXED if experiment["goal"] == "classification" else (*FIXED, "k")
    return {knob.name: knob for knob in active if knob.name not in idle}


def read_axis(experiment: Experiment, name: str, text: str, *, widget: bool = False) -> Axis:
    """Values with commas between them. LOW..HIGH stands for five, and LOW..HIGH:N for N."""
    names = [name for name in experiment.knobs if name not in FIXED]
    if name not in names:
        raise InputError(f"{name[:40]!r} cannot be swept. Choose among {', '.join(names)}.")
    if not text.strip():
        return usual_axis(experiment, name)
    knob, most, values = experiment.knobs[name], MAX_VALUES[widget], list[Value]()
    for word in filter(str.strip, text.split(",")):
        low, dots, rest = word.partition("..")
        if not dots or knob.choices or knob.kind is bool:
            values.append(knob.parse(word, widget=widget))
            continue
        high, colon, count = rest.partition(":")
        end = replace(knob, optional=False)
        counter = Knob("", 2, most, help="", name=f"The number of values of {name}", kind=int)
        first, last = (end.parse(text, widget=widget) for text in (low, high))
        values += _between(knob, first, last, counter.parse(count) if colon else USUAL_VALUES)
    values = list(dict.fromkeys(values))
    if not 1 <= len(values) <= most:
        raise InputError(f"Give {name} from 1 to {most} values, not {len(values)}.")
    return Axis(name, tuple(values))


def _between(knob: Knob, low: Any, high: Any, count: Any, digits: int = 4) -> list[Any]:
    """Evenly spaced; by equal factors if the knob is logarithmic."""
    space = np.geomspace if knob.log and min(low, high) > 0 else np.linspace
    inner = space(float(low), float(high), count)[1:-1]
    rounded = (round(v) if knob.kind is int else float(f"{v:.{digits}g}") for v in inner)
    return [low, *(min(max(v, min(low, high)), max(low, high)) for v in rounded), high]


def usual_axis(experiment: Experiment, name: str | None = None) -> Axis:
    """Five values across the knob's range, its present one among them."""
    name = name or _main_knob(experiment)
    knob, cost = experiment.knobs[name], estimate(experiment)
    if knob.choices or knob.kind is bool:
        return Axis(name, tuple(dict(knob.choices)) or (False, True))
    rows, features = experiment.dataset().X.shape
    features = features if name == "pca_components" else cost.features
    most = features if name in DIMENSIONS else rows if name == "max_rows" else knob.high
    low, high = knob.kind(knob.low), knob.kind(max(min(knob.high, most), knob.low))
    if knob.log or knob.kind is int:
        values = _between(knob, low, high, USUAL_VALUES, digits=1)
    else:  # the very ends tend to be degenerate, as μ = 0 is
        values = _between(knob, low, high, 2 * USUAL_VALUES + 1, digits=1 if high <= 1 else 2)[1::2]
    if (present := experiment[name]) is not None and low <= present <= high:
        away = np.abs(
            np.log(np.divide(values, present)) if knob.log else np.subtract(values, present)
        )
        values[int(away.argmin())] = present
    return Axis(name, tuple(sorted(set(values))))


def _main_knob(experiment: Experiment) -> str:
    """The first of the method's that the Playground shows unfolded, and a number if possible."""
    own = knobs_of(METHODS[experiment.method])
    shown = [name for name in sweepable(experiment) if name in own and not own[name].advanced]
    other = "k" if "k" in sweepable(experiment) else "scaling"
    return min(shown, key=lambda name: own[name].kind in (str, bool), default=other)
