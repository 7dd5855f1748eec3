"""Exercises that ask for a choice or for a number."""

from collections.abc import Mapping
from functools import cached_property

from mlviz.classroom.exercises.base import Answer, Field, Verdict
from mlviz.classroom.exercises.from_toml.reader import PERCENTAGE
from mlviz.classroom.exercises.from_toml.schema import LETTERS, ChoiceFile, NumberFile
from mlviz.classroom.exercises.from_toml.variant import OUTDATED, TomlExercise
from mlviz.words import number

RIGHT, WRONG = Verdict(True, "That is the answer."), Verdict(False, "That is not the answer.")
ROUNDING = 1e-9  # so that 0.3 is within 0.1 of 0.2, as it is on paper


class Choice(TomlExercise):
    kind = "predict"
    spec: ChoiceFile

    @cached_property
    def texts(self) -> list[str]:
        choices = enumerate(self.spec.choices, 1)
        return [" ".join(self.filled(f"choices no. {at}", text).split()) for at, text in choices]

    @cached_property
    def options(self) -> list[str]:
        return [f"{letter}. {text}" for letter, text in zip(LETTERS, self.texts, strict=False)]

    @cached_property
    def fields(self) -> tuple[Field]:  # type: ignore[override]
        return (Field("choice", self.spec.label, "one", self.options),)

    def _place(self, field: str, expression: float | str) -> int:
        if (place := self.numbers.value(field, expression, ())) not in range(
            1, len(self.texts) + 1
        ):
            raise self.fault(field, f"{place:g} is not the number of a choice.")
        return int(place) - 1

    @cached_property
    def right(self) -> list[int]:
        """Their places. A fair variant has one."""
        if not isinstance(answer := self.spec.answer, tuple):
            return [self._place("answer", answer)]
        holds = (self.numbers.value(f"answer no. {i}", c, ()) for i, c in enumerate(answer, 1))
        return [place for place, held in enumerate(holds) if held]

    @cached_property
    def wrong(self) -> dict[str, int]:
        """By the mistake. A choice is no mistake in a variant where it is right."""
        places = {id: value - 1 for id, value in self.mistaken_answers().items()}
        others = [place for place in range(len(self.texts)) if place not in self.right]
        return {id: int(place) for id, place in places.items() if place in others}

    def _check_answers(self) -> None:
        for at, mistake in enumerate(self.spec.mistakes, 1):
            self._place(f"mistakes no. {at}.answer", mistake.answer)
        if len(self.right) != 1:
            raise self.fault("answer", f"{len(self.right)} of its conditions hold, and one must.")
        if len(set(self.texts)) < len(self.texts):
            raise self.fault("choices", "Two of them read the same.")
        if len(set(self.wrong.values())) < len(self.wrong):
            raise self.fault("mistakes", "Two of them have the same answer.")

    @property
    def solution(self) -> Answer:
        return {"choice": self.options[self.right[0]] if self.right else None}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {id: {"choice": self.options[place]} for id, place in self.wrong.items()}

    @property
    def worked(self) -> str:
        answers = "".join(f"**{self.options[place]}**\n\n" for place in self.right)
        return answers + self.filled("worked", self.spec.worked)

    def _mark(self, answer: Answer) -> Verdict:
        # By its words if they are still offered, else by its letter. So the teacher may either
        # reorder the choices or reword them.
        letter, _, text = str(answer.get("choice")).partition(". ")
        if text in self.texts:
            place = self.texts.index(text)
        elif text and letter in list(LETTERS[: len(self.texts)]):
            place = LETTERS.index(letter)
        else:
            return OUTDATED
        if place in self.right:
            return RIGHT
        return next((self._mistaken(id) for id, own in self.wrong.items() if own == place), WRONG)


class Number(TomlExercise):
    kind = "predict"
    spec: NumberFile

    @cached_property
    def fields(self) -> tuple[Field]:  # type: ignore[override]
        given = self.spec.tolerance
        within = given.strip() if isinstance(given, str) else f"{given:g}"
        label = self.spec.label + f" (to within {within})" * bool(given)
        return (Field("number", label, "number"),)

    @cached_property
    def truth(self) -> float:
        return self.numbers.value("answer", self.spec.answer, ())

    @cached_property
    def wrong(self) -> dict[str, float]:
        return self.mistaken_answers()

    def _reach(self, value: float) -> float:
        """How far from a value an answer may be, and still count as it."""
        if isinstance(given := self.spec.tolerance, str):
            given = float(PERCENTAGE.sub(r"\1", given)) / 100 * abs(value)
        return given + ROUNDING * max(abs(value), given) + 1e-15

    @property
    def accepted(self) -> tuple[float, float]:
        """The least and the greatest answer that is right."""
        return self.truth - self._reach(self.truth), self.truth + self._reach(self.truth)

    def _check_answers(self) -> None:
        self.numbers.check((), "mistakes")
        values = [self.truth, *self.wrong.values()]
        for place, value in enumerate(values):
            for other in values[:place]:
                if abs(value - other) <= self._reach(value) + self._reach(other):
                    raise self.fault(
                        f"mistakes no. {place}.answer",
                        "Within the tolerance it meets the answer, or another mistake.",
                    )

    @property
    def solution(self) -> Answer:
        return {"number": self.truth}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {id: {"number": value} for id, value in self.wrong.items()}

    @property
    def worked(self) -> str:
        answer = number(round(self.truth, 12) + 0, 6)
        return f"The answer is **{answer}**. {self.filled('worked', self.spec.worked)}"

    def _mark(self, answer: Answer) -> Verdict:
        given = answer.get("number")
        if not (isinstance(given, int | float) and abs(given) < 1e100):
            return OUTDATED
        if abs(given - self.truth) <= self._reach(self.truth):
            return RIGHT
        near = (id for id, value in self.wrong.items() if abs(given - value) <= self._reach(value))
        return next(map(self._mistaken, near), WRONG)
