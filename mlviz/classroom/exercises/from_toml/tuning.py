"""Exercises in which knobs are tuned until a goal holds."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import pairwise

from mlviz.classroom.course_file import measured, sides_of
from mlviz.classroom.exercises.base import Answer, Verdict
from mlviz.classroom.exercises.from_toml.definition import Setting
from mlviz.classroom.exercises.from_toml.schema import TuneFile
from mlviz.classroom.exercises.from_toml.values import key_of
from mlviz.classroom.exercises.from_toml.variant import OUTDATED, TomlExercise
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.words import as_text


class Tuning(TomlExercise):
    """Only the listed settings are ever run, whatever an answer holds."""

    kind = "tune"
    spec: TuneFile

    @cached_property
    def fields(self) -> list[Knob]:  # type: ignore[override]
        return [knob.control for knob in self.file.knobs.values()]

    def setting(self, answer: Answer) -> Setting | None:
        keys = {name: key_of(answer.get(name, "")) for name in self.file.knobs}
        offered = all(key in self.file.knobs[name].values for name, key in keys.items())
        return tuple(keys.values()) if offered else None

    def answer(self, setting: Setting) -> Answer:
        knobs = zip(self.file.knobs.items(), setting, strict=True)
        return {name: knob.answer(key) for (name, knob), key in knobs}

    def check(self, answer: Answer) -> None:
        if self.setting(answer) is None:
            raise InputError("Set each control to one of the values that it offers.")

    def passes(self, setting: Setting) -> bool:
        return not self.numbers.unmet("goal", self.spec.goal, setting)

    def rules_out_a_setting(self, condition: str) -> bool:
        try:
            return not all(self.numbers.value("goal", condition, s) for s in self.file.settings)
        except InputError:  # with no number, a setting does not pass
            return True

    def mistake_at(self, setting: Setting) -> str:
        """The first that is recognised, for a setting that does not pass."""
        chosen = dict(zip(self.file.knobs, setting, strict=True))
        for place, mistake in enumerate(self.spec.mistakes, 1):
            fits = all(chosen[name] == key_of(value) for name, value in mistake.knobs.items())
            if fits and not self.numbers.unmet(f"mistakes no. {place}.when", mistake.when, setting):
                return mistake.id
        return ""

    def passing(self) -> Iterator[Setting]:
        return filter(self.passes, self.file.settings)

    @cached_property
    def best(self) -> Setting | None:
        if not (lowest := self.spec.lowest):
            return next(self.passing(), None)
        return min(
            self.passing(), key=lambda s: self.numbers.value("lowest", lowest, s), default=None
        )

    @property
    def solution(self) -> Answer:
        return self.answer(self.best or self.file.start)

    @cached_property
    def wrong_answers(self) -> Mapping[str, Answer]:
        found: dict[str, Answer] = {}
        for setting in self.file.settings:
            if len(found) == len(self.mistakes):
                break
            if not self.passes(setting) and (mistake := self.mistake_at(setting)):
                found.setdefault(mistake, self.answer(setting))
        return found

    def _check_answers(self) -> None:
        if self.passes(self.file.start):
            raise self.fault("goal", "It holds at the knobs' start.")
        if self.best is None:
            raise self.fault("goal", f"It holds at no setting of the knobs. {self._shortfall()}")
        for place, id in enumerate(self.mistakes, 1):
            if id not in self.wrong_answers:
                raise self.fault(f"mistakes no. {place}", "No setting that fails is this mistake.")

    def _shortfall(self) -> str:
        """How near the knobs come to the first condition that they never meet."""
        value, settings = partial(self.numbers.value, "goal"), self.file.settings
        never = (goal for goal in self.spec.goal if not any(value(goal, s) for s in settings))
        if (goal := next(never, None)) is None:
            return "Each condition holds at some, but never all together."
        pairs = list(pairwise(sides_of(goal)))
        nearest = min(settings, key=lambda s: sum(abs(value(a, s) - value(b, s)) for a, b in pairs))
        return f"At best, {measured(goal, partial(value, setting=nearest))}."

    @property
    def worked(self) -> str:
        if self.best is None:  # the file was edited after this variant was dealt
            return "No setting meets the goal. Tell your teacher."
        knobs = zip(self.file.knobs.values(), self.best, strict=True)
        words = ", ".join(as_text(f"{k.control.label} = {k.words(key)}") for k, key in knobs)
        return f"**{words}.** {self.numbers.filled('worked', self.spec.worked, self.best)}"

    def _mark(self, answer: Answer) -> Verdict:
        if (setting := self.setting(answer)) is None:
            return OUTDATED
        try:
            passed = self.passes(setting)
            mistake = "" if passed else self.mistake_at(setting)
        except InputError as error:
            return Verdict(False, f"This setting cannot be measured. {as_text(str(error))}")
        words = self.numbers.filled("feedback", self.spec.feedback, setting)
        if mistake:
            return self._mistaken(mistake, words)
        return Verdict(
            passed, words or ("The goal holds." if passed else "The goal does not hold.")
        )
