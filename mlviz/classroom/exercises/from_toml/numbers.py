"""One student's numbers: the variables that were drawn, and the facts of their runs."""

import hashlib
import math
import re
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from mlviz.classroom.course_file import BLANK, MEAN, SEEDS, fill_blanks, finite_number, query_of
from mlviz.classroom.datafile import in_field
from mlviz.classroom.exercises.from_toml.definition import Definition, Setting
from mlviz.classroom.exercises.from_toml.reader import EVERY, fact_names
from mlviz.classroom.exercises.from_toml.values import STEP
from mlviz.classroom.expression import evaluate
from mlviz.classroom.facts import FACTS
from mlviz.classroom.lookup import Lookup
from mlviz.classroom.measuring import Facts
from mlviz.errors import InputError
from mlviz.runs.cost import up_to
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_fit
from mlviz.runs.link import Link

MAX_RUN_SECONDS = 10  # `class check` holds a run to this, by a trial if need be
# No clock may decide a variant or a mark, so these two go by the bare estimate, which is rough.
DEALING_SECONDS = 2 * MAX_RUN_SECONDS
MARKING_SECONDS = 30 * MAX_RUN_SECONDS  # a better estimate must not shut out stored work
RUN_ADVICE = (
    f"A run of an exercise may take {MAX_RUN_SECONDS} seconds. Lower max_rows or max_iter in its "
    "link."
)


class Numbers:
    """Nothing is measured until it is needed, so marking runs only what an answer depends on."""

    def __init__(self, file: Definition, seed: int) -> None:
        self.file, self.seed = file, seed
        self.drawn = {name: _pick(values, seed, name) for name, values in file.variables.items()}
        self.first = file.spec.runs[0].name if file.spec.runs else ""
        self.max_seconds = MARKING_SECONDS  # of a run, as estimated
        self._facts: dict[tuple[str, Setting, bool, str], float] = {}

    @cached_property
    def links(self) -> dict[str, Link]:
        """With the student's seed, unless a link has its own."""
        links = {}
        for place, run in enumerate(self.file.spec.runs, 1):
            with in_field(self.file.file_name, f"runs no. {place}.link"):
                link = self.file.link(run, self.drawn)
            seed = {} if "seed" in query_of(run.link) else {"seed": self.seed}
            links[run.name] = link._replace(experiment=link.experiment.with_settings(seed))
        return links

    def link(self, run: str, setting: Setting) -> Link:
        link, knobs = self.links[run], self.file.knobs
        if run != self.first or not knobs:
            return link
        chosen: dict[str, Any] = {
            name: knob.values[key] for (name, knob), key in zip(knobs.items(), setting, strict=True)
        }
        step = chosen.pop(STEP, link.step)
        return link._replace(experiment=link.experiment.with_settings(chosen), step=step)

    def fitted(self, run: str, setting: Setting) -> Experiment:
        """For its cost: the run, as far as the last step that is asked for."""
        link = self.link(run, setting)
        return up_to(link.experiment, max(self.stops(run), default=link.step))

    def value(self, field: str, expression: float | str, setting: Setting) -> float:
        with in_field(self.file.file_name, field):
            text = str(expression)
            return finite_number(text, self._names(setting, text.startswith(MEAN)))

    def unmet(self, field: str, conditions: tuple[str, ...], setting: Setting) -> str:
        """The field of the first condition that does not hold, or nothing."""
        fields = ((f"{field} no. {place}", text) for place, text in enumerate(conditions, 1))
        return next((own for own, text in fields if not self.value(own, text, setting)), "")

    def filled(self, field: str, text: str, setting: Setting) -> str:
        """A blank with no number shows as "?". Only an edit can do that to a dealt variant."""

        def fill(blank: re.Match[str]) -> str:
            try:
                return fill_blanks(blank[0], partial(self.value, field, setting=setting))
            except InputError:
                return "?"

        return BLANK.sub(fill, text.strip())

    def check(self, setting: Setting, *fields: str) -> None:
        """Raises InputError unless each expression in these fields has a number."""
        for field, expression in self.file.expressions():
            if field.startswith(fields):
                self.value(field, expression, setting)

    def _names(self, setting: Setting, mean: bool) -> Lookup:
        let, tuned = self.file.spec.let, [EVERY] * bool(self.file.knobs)

        def value_of(name: str) -> Any:
            if name in self.drawn:
                return self.drawn[name]
            if name in let:
                text = str(let[name])
                names = self._names(setting, mean or text.startswith(MEAN))
                return evaluate(text.removeprefix(MEAN), names, math.inf)
            if name == EVERY:
                return Lookup(self._fact_names[self.first], partial(self._every, mean))
            return Lookup(self._fact_names[name], partial(self._fact, name, setting, mean))

        return Lookup([*self.drawn, *self.links, *tuned, *let], value_of)

    @cached_property
    def _fact_names(self) -> dict[str, list[str]]:
        return {
            run: fact_names(link.experiment, self.file.knobs if run == self.first else ())
            for run, link in self.links.items()
        }

    def _every(self, mean: bool, name: str) -> Any:
        return np.array([self._fact(self.first, each, mean, name) for each in self.file.settings])

    def _fact(self, run: str, setting: Setting, mean: bool, name: str) -> float:
        is_tuned = run == self.first and bool(self.file.knobs)
        key = run, setting if is_tuned else (), mean
        if (*key, name) not in self._facts:
            link, stops = self.link(run, setting), self.stops(run)
            _check_affordable(self.fitted(run, setting), self.max_seconds)
            facts = Facts(link.experiment, link.step, range(SEEDS if mean else 1), stops)
            value = link.step if name == STEP else facts.get(name)  # a knob may be auto
            self._facts[*key, name] = math.nan if value is None else float(value)
            # Now, while this setting's run is at hand. Later each of them would repeat it.
            for other in self._quoted if is_tuned and not stops else ():
                with suppress(InputError):
                    self._facts[*key, other] = facts[other]
        return self._facts[*key, name]

    def stops(self, run: str) -> tuple[int, ...]:
        """The steps among which a student chooses, if any."""
        knob = self.file.knobs.get(STEP)
        return tuple(map(int, knob.values)) if knob and run == self.first else ()

    @cached_property
    def _quoted(self) -> set[str]:
        """The facts of the tuned run that the file mentions."""
        texts = [*dict(self.file.spec.let).values(), *(text for _, text in self.file.expressions())]
        found = re.findall(rf"\b(?:{EVERY}|{self.first})\.(\w+)", " ".join(map(str, texts)))
        return set(found) & set(FACTS)


def _pick(values: list[float], seed: int, name: str) -> float:
    """By its own name, so that it stays the same if the teacher adds another variable."""
    digest = hashlib.sha256(f"{seed} {name}".encode()).digest()
    return values[int.from_bytes(digest[:8], "big") % len(values)]


@lru_cache(maxsize=256)
def _check_affordable(experiment: Experiment, max_seconds: float) -> None:
    try:
        check_fit(experiment, max_seconds)
    except InputError as error:
        raise InputError(f"{error} {RUN_ADVICE}") from None
