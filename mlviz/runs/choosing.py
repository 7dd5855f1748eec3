"""Chooses among tries on the validation rows, and scores the choosing without flattering it."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

import numpy as np

from mlviz.arrays import Floats, Mask
from mlviz.datasets.split import Part
from mlviz.runs.goals import ERROR, Judge, mean
from mlviz.step import Step

MAX_QUERIES = 800  # that each try is scored on

Key = TypeVar("Key")
# A fitted model: each query's values on some rows, or on so many of the first.
Model = Callable[[Part, int | None], Mapping[str, Floats]]


def is_checkpoint(step: Step) -> bool:
    """The steps at which a run may be stopped: 3, 10, 30, 100 and so on, and the last."""
    return bool(step.stop) or (step.iteration > 1 and str(step.iteration).rstrip("0") in ("1", "3"))


class Chooser(Generic[Key]):
    """Each half of the validation queries is scored by the try that the other half prefers.

    So no query judges a choice that it helped to make, however many tries there were. Only the
    leading tries are kept in memory.
    """

    def __init__(self, judge: Judge) -> None:
        self.validation = judge.scorer.split.validation
        self.half = judge.halves(self.validation)
        self._judging = self.half, ~self.half, np.ones_like(self.half)
        self.errors: dict[Key, Floats] = {}
        self._models: dict[Key, Model] = {}
        self._usual: Key | None = None

    def offer(self, key: Key, model: Model, *, usual: bool = False) -> None:
        """The `usual` try is what one would get without choosing."""
        self.errors[key], self._models[key] = model(self.validation, MAX_QUERIES)[ERROR], model
        self._usual = key if usual or self._usual is None else self._usual
        needed = {self._usual, *map(self._lowest, self._judging)}
        self._models = {key: model for key, model in self._models.items() if key in needed}

    def _lowest(self, judging: Mask) -> Key:
        def total(key: Key) -> float:
            return float(np.nansum(self.errors[key][judging[: len(self.errors[key])]]))

        return min(self.errors, key=total)

    def _chosen(self, judging: Mask) -> Key:
        """The usual try, unless the lowest leads it by more than a standard error."""
        assert self._usual is not None
        gains = self.errors[self._usual] - self.errors[lowest := self._lowest(judging)]
        gains = gains[judging[: len(gains)] & ~np.isnan(gains)]
        clear = len(gains) > 1 and gains.mean() > (1 + 1e-9) * gains.std(ddof=1) / len(gains) ** 0.5
        return lowest if clear else self._usual

    @property
    def choice(self) -> Key:
        """That of both halves."""
        return self._chosen(self._judging[2])

    @property
    def model(self) -> Model:
        return self._models[self.choice]

    def fair_values(self) -> Mapping[str, Floats]:
        """Those of every validation query."""
        keys = self._chosen(~self.half), self._chosen(self.half)
        values = {key: self._models[key](self.validation, None) for key in dict.fromkeys(keys)}
        first, second = (values[key] for key in keys)
        return {name: np.where(self.half, first[name], second[name]) for name in first}

    def means(self) -> dict[Key, float]:
        return {key: mean(errors) for key, errors in self.errors.items()}
