"""What the three kinds of exercise that are written in TOML have in common."""

from abc import abstractmethod
from contextlib import suppress
from functools import cached_property
from typing import ClassVar
from urllib.parse import urlencode

from mlviz.classroom.exercises.base import Answer, Exercise, Random, Shown, Verdict
from mlviz.classroom.exercises.from_toml.basis import basis_of
from mlviz.classroom.exercises.from_toml.charts import charts
from mlviz.classroom.exercises.from_toml.definition import Definition, Setting
from mlviz.classroom.exercises.from_toml.numbers import DEALING_SECONDS, MARKING_SECONDS, Numbers
from mlviz.classroom.exercises.from_toml.schema import WrongAnswer
from mlviz.errors import InputError
from mlviz.figures.report import Chart
from mlviz.runs.experiment import Experiment
from mlviz.words import as_text

OUTDATED = Verdict(False, "The exercise has changed, and no longer offers this answer.")


class TomlExercise(Exercise):
    file: ClassVar[Definition]
    built_in: ClassVar[bool]

    def __init__(self, rng: Random) -> None:
        self.numbers = Numbers(self.file, int(rng.randint(2**31)))

    @cached_property
    def basis(self) -> str:  # type: ignore[override]
        return "" if self.built_in else basis_of(self.numbers)

    def filled(self, field: str, text: str) -> str:
        """With any knobs at their start."""
        return self.numbers.filled(field, text, self.file.start)

    @cached_property
    def question(self) -> str:  # type: ignore[override]
        links = (
            f"[{as_text(run.label)}](./?{urlencode(self._link(run.name))})"
            for run in self.file.spec.runs
            if run.label
        )
        return f"{self.filled('question', self.file.spec.question)}\n\n{' · '.join(links)}".strip()

    def _link(self, run: str) -> dict[str, str]:
        return self.numbers.link(run, self.file.start).query()

    @cached_property
    def hints(self) -> tuple[str, ...]:  # type: ignore[override]
        hints = enumerate(self.file.spec.hints, 1)
        return tuple(self.filled(f"hints no. {place}", hint) for place, hint in hints)

    def experiments(self) -> list[Experiment]:
        runs, settings = self.numbers.links, self.file.settings
        found = (self.numbers.link(run, setting).experiment for run in runs for setting in settings)
        return list(dict.fromkeys(found))

    def flaw(self) -> str:
        self.numbers.max_seconds = DEALING_SECONDS
        try:
            if field := self.numbers.unmet("fair", self.file.spec.fair, self.file.start):
                raise self.fault(field, "It does not hold.")
            self.numbers.check(self.file.start, "question", "hints", "choices", "charts")
            self._check_answers()
            self.numbers.check(self.setting(self.solution) or (), "worked", "feedback", "charts")
        except InputError as error:
            return str(error).rstrip(".")
        finally:
            self.numbers.max_seconds = MARKING_SECONDS
        return ""

    def mistaken_answers(self) -> dict[str, float]:
        """By their ids. One that was added after this variant was dealt may have no number."""
        found = {}
        for place, mistake in enumerate(self.file.spec.mistakes, 1):
            if isinstance(mistake, WrongAnswer):
                with suppress(InputError):
                    field = f"mistakes no. {place}.answer"
                    found[mistake.id] = self.numbers.value(field, mistake.answer, ())
        return found

    def fault(self, field: str, words: str) -> InputError:
        return InputError(f"{self.file.file_name}, field {field}: {words}")

    @abstractmethod
    def _check_answers(self) -> None:
        """Raises InputError unless the solution and the mistakes can be told apart."""

    def mark(self, answer: Answer) -> Verdict:
        """It takes any answer, since a stored one may be older than the teacher's last edit."""
        return self._mark(answer)

    def setting(self, answer: Answer) -> Setting | None:
        """That of the knobs, if the answer is among those offered."""
        return ()

    def charts(self, shown: Shown) -> list[Chart]:
        return charts(self.numbers, self.setting(shown.answer) or self.file.start, shown.revealed)
