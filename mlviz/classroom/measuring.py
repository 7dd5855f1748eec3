"""Measures the facts of runs, and keeps them for everyone who asks."""

import threading
from copy import copy
from functools import lru_cache

import numpy as np

from mlviz.classroom.facts import FACTS, Measured
from mlviz.classroom.lookup import Lookup
from mlviz.errors import InputError
from mlviz.metrics import Metric
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import Link

Stops = tuple[int, ...]  # the steps of a run that will be asked for, if there are several

_measured = lru_cache(maxsize=8)(Measured)
_measuring = threading.Lock()  # so that a whole class waits for one run, and does not repeat it


@lru_cache(maxsize=8)
def _measured_along(experiment: Experiment, stops: Stops) -> dict[int | None, Measured]:
    """At each of those steps, from one run."""
    whole, found = Measured(experiment, max(stops)), dict[int | None, Measured]()
    for step in whole.iterates():
        for stop in stops:
            if stop == step.iteration or (step.stop and stop > step.iteration):
                found[stop] = at = copy(whole)
                at.limit, at.last = step.iteration, step
    return found


def _at(experiment: Experiment, step: int | None, stops: Stops) -> Measured:
    return _measured_along(experiment, stops)[step] if stops else _measured(experiment, step)


@lru_cache(maxsize=5000)
def _measure(experiment: Experiment, step: int | None, name: str, stops: Stops) -> float:
    try:
        return float(FACTS[name](_at(experiment, step, stops)))
    except (AttributeError, KeyError):
        raise InputError(f"The method {experiment.method} has no {name}.") from None


def metric_of(link: Link, stops: Stops = ()) -> Metric:
    """At its step, and its phase if it names one."""
    with _measuring:
        step = _at(link.experiment, link.step, stops).last
    inside = link.phase is not None and link.phase < len(step.phases)
    return step.phases[link.phase or 0].metric if inside else step.metric


class Facts(Lookup):
    """Of one run, measured when first asked for. A knob's name gives its value."""

    def __init__(
        self, experiment: Experiment, step: int | None, shifts: range, stops: Stops = ()
    ) -> None:
        """Each fact is a mean over the seeds that lie `shifts` after the experiment's."""
        self.experiment, self.step, self.stops, seed = experiment, step, stops, experiment["seed"]
        self.experiments = [experiment.with_settings({"seed": (seed + i) % 2**32}) for i in shifts]
        numbers = (name for name in experiment.knobs if isinstance(experiment[name], int | float))
        super().__init__(dict.fromkeys([*FACTS, *numbers]), self._value)

    def _value(self, name: str) -> float:
        if name not in FACTS:
            return float(self.experiment[name])
        with _measuring:
            found = [_measure(each, self.step, name, self.stops) for each in self.experiments]
        return float(np.mean(found))
