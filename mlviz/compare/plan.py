"""Everything that the page Compare can be set to, and how a link spells it."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from mlviz.compare.comparison import SPLITS, Comparison
from mlviz.compare.leaderboard import LEARNERS, Leaderboard, suited_methods
from mlviz.compare.sweep import Axis, Sweep, read_axis, sweepable, usual_axis
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import MAX_FEATURES, cheaper, check_fit, passes
from mlviz.runs.spread import MIN_REPEATS

USUAL_SPLITS = {Leaderboard.id: 10, Sweep.id: 5}
AXES = ("vary", "vary2")
KEYS = ("part", "splits", "methods", "tune", *AXES)  # the others spell the experiment
MAX_SECONDS = 600  # by the estimate, or else by a trial
UNASKED_SECONDS = 120  # for what starts on arrival
TUNE = Knob(
    "Tune each method", name="tune", kind=bool,
    help="Try a few decisive settings, and stopping early. Half of the validation rows choose "
    "and the other half score, then the reverse, so more tries give no unfair lead.",
)  # fmt: skip
SMALLER = "These data are large. For a quick first answer, we {}. The sidebar can change that."


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    part: str = Leaderboard.id
    # Left empty, these suit the experiment.
    methods: tuple[str, ...] = ()
    axes: tuple[Axis, ...] = ()
    splits: int | None = None
    tune: bool = False  # the methods that suit the experiment always are

    @cached_property
    def comparison(self) -> Comparison:
        """Raises InputError if the data cannot be loaded."""
        experiment, splits = self.experiment, self.splits or USUAL_SPLITS[self.part]
        if self.part == Sweep.id:
            return Sweep(experiment, splits, self.axes or (usual_axis(experiment),))
        methods, tuned = self.methods or self._usual_methods(), self.tune or not self.methods
        board = Leaderboard(experiment, splits, methods, tuned)
        if tuned and not self.splits:  # fewer splits cost less truth than fewer rows do
            with suppress(InputError):  # `check` says why
                quick = (n for n in (splits, 5) if n * board.split_seconds <= UNASKED_SECONDS)
                return replace(board, splits=next(quick, MIN_REPEATS))
        return board

    def _usual_methods(self) -> tuple[str, ...]:
        suited, own = suited_methods(self.experiment), self.experiment.method
        return (own, *suited) if own not in suited and self._can_learn() else suited

    def _can_learn(self) -> bool:
        fits = partial(check_fit, max_seconds=math.inf)
        return self.experiment.method in LEARNERS and passes(fits, self.experiment)

    def opened(self, part: str) -> "Plan":
        """The other part. A method that cannot learn here gives way to one that can."""
        plan = replace(self, part=part)
        if self._can_learn() or not self.methods:
            return plan
        return plan.on(self.experiment.with_method(self.methods[0]))

    def on(self, experiment: Experiment) -> "Plan":
        """With another experiment, and whatever still applies to it."""
        before, after = self.experiment.knobs, sweepable(experiment)
        axes = tuple(axis for axis in self.axes if after.get(axis.name) == before[axis.name])
        methods = self.methods if experiment.data == self.experiment.data else ()
        return replace(self, experiment=experiment, methods=methods, axes=axes)

    def ways_out(self, max_seconds: float = MAX_SECONDS) -> dict[str, "Plan"]:
        """Nearby plans that take no longer than that, by what changes."""

        def plan(other: Experiment) -> Plan:
            switched = other.method != self.experiment.method
            return replace(self.on(other), methods=(other.method,) if switched else self.methods)

        found = cheaper(self.experiment, lambda other: plan(other).comparison.check(max_seconds))
        return {words: plan(other) for words, other in found.items()}

    def made_quick(self) -> tuple["Plan", list[str]]:
        """With a sample or PCA if it would keep a newcomer waiting, and a notice that says so."""
        try:
            self.comparison.check(UNASKED_SECONDS)
        except InputError:
            wide = estimate(self.experiment).features > MAX_FEATURES
            wide &= not self.experiment.dataset().is_embedding  # PCA would cost them accuracy
            ways = self.ways_out(UNASKED_SECONDS).items()
            for words, plan in sorted(ways, key=lambda way: ("PCA" in way[0]) != wide):
                if plan.experiment.method == self.experiment.method:
                    return plan, [SMALLER.format(words[0].lower() + words[1:])]
        return self, []

    def query(self) -> dict[str, str]:
        query = {"part": self.part, **self.experiment.spelled()}
        if self.part == Sweep.id:
            query |= {k: f"{a.name}:{a.spelled()}" for k, a in zip(AXES, self.axes, strict=False)}
        elif self.methods:
            query |= {"methods": ",".join(self.methods)} | ({"tune": "true"} if self.tune else {})
        return query | ({"splits": str(self.splits)} if self.splits else {})

    @classmethod
    def read(cls, experiment: Experiment, query: Mapping[str, str], notices: list[str]) -> "Plan":
        """Whatever cannot be used adds a notice, and gets its default."""

        def read(key: str, parse: Callable[[str], Any], default: Any = None) -> Any:
            try:
                return parse(query[key].lower()) if key in query else default
            except InputError as error:
                notices.append(str(error))
                return default

        def axis(text: str) -> Axis:
            name, _, values = text.partition(":")
            found = read_axis(experiment, name, values, widget=True)
            Sweep(experiment, 1, (found,)).check_axes()
            if name in axes:
                raise InputError(f"{name} can be swept only once.")
            return found

        axes: dict[str, Axis] = {}
        for key in AXES:
            if found := read(key, axis):
                axes[found.name] = found
        part = read("part", lambda text: _among("part", USUAL_SPLITS, text), Leaderboard.id)
        methods = read("methods", _methods, ())
        splits = read("splits", partial(SPLITS.parse, widget=True))
        return cls(
            experiment, part, methods, tuple(axes.values()), splits, read("tune", TUNE.parse, False)
        )


def _methods(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_among("methods", LEARNERS, key) for key in text.split(",")))


def _among(name: str, ids: Mapping[str, object], text: str) -> str:
    if text not in ids:
        raise InputError(f"{name} must be among {', '.join(ids)}, not {text[:40]!r}.")
    return text
