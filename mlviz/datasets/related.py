"""Synthetic data in several groups: related tasks, and a source and a target domain."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Dataset, Groups
from mlviz.datasets.shapes import NOISE_FEATURES, Noise, Shape, Size, turned
from mlviz.knobs import Knob

CORNERS = 5.0 * np.array([[-1, 1], [1, 1], [-1, -1], [1, -1]])

SPREAD = Knob(
    "Angle between tasks", 0, 90, valid=(-360, 360), step=5,
    help="How far each task's stripes are turned from those of the task before, in degrees.",
)  # fmt: skip
RELATIVE = Knob(
    "Target is like source",
    1,
    3,
    help="The source task whose stripes the target's are parallel to.",
)
SHIFT = Knob(
    "Shift of the target", 0, 10, valid=(-1e6, 1e6), step=0.5,
    help="How far the new data (the target domain) lie from the old (the source).",
)  # fmt: skip
TURN = Knob(
    "Turn of the target", 0, 180, valid=(-360, 360), step=5,
    help="By how many degrees the target domain is turned about its centre.",
)  # fmt: skip


@dataclass(frozen=True)
class Grouped(Shape):
    def _groups(self) -> Groups:
        raise NotImplementedError

    def load(self, seed: int) -> Dataset:
        return replace(super().load(seed), groups=self._groups())


@dataclass(frozen=True)
class Tasks(Grouped):
    n: Size = 120
    noise: Noise = 0.2
    noise_features: Annotated[int, NOISE_FEATURES] = 15
    spread: Annotated[float, SPREAD] = 10.0

    id, name = "tasks", "Related tasks"
    summary = (
        "Four small tasks, drawn side by side. Each has two stripes at its own angle, and all have "
        "the same useless features."
    )

    def _angles(self) -> Floats:
        return self.spread * np.arange(4.0)

    def _groups(self) -> Groups:
        return Groups(np.arange(self.n) // 2 % 4, [f"task {number}" for number in range(1, 5)])

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y, tasks = np.arange(self.n) % 2, self._groups().of
        points = np.column_stack([rng.uniform(-4, 4, self.n), self._jitter(1.5 * y - 0.75, rng)])
        for task, angle in enumerate(self._angles()):
            points[tasks == task] = turned(points[tasks == task], angle) + CORNERS[task]
        return points, y


@dataclass(frozen=True)
class Transfer(Tasks):
    n: Size = 600
    spread: Annotated[float, SPREAD] = 60.0
    relative: Annotated[int, RELATIVE] = 2

    id, name = "transfer", "Transfer to a new task"
    summary = (
        "Three source tasks with many labels, and a target task with few, drawn side by side. The "
        "target's stripes are parallel to one source's."
    )
    labeled_fraction = 0.13

    def _angles(self) -> Floats:
        return self.spread * np.array([0.0, 1, 2, self.relative - 1])

    def _groups(self) -> Groups:
        names = ["source 1", "source 2", "source 3", "target"]
        return Groups(super()._groups().of, names, target=3)


@dataclass(frozen=True)
class Domains(Grouped):
    n: Size = 300
    noise: Noise = 0.4
    shift: Annotated[float, SHIFT] = 4.0
    turn: Annotated[float, TURN] = 0.0

    id, name = "domains", "Shifted domains"
    summary = (
        "Three classes in a source domain, and again in a shifted, perhaps turned, target domain. "
        "Each target row is classified by its nearest source rows."
    )
    labeled_fraction = 0.05

    def _groups(self) -> Groups:
        return Groups(np.arange(self.n) // 3 % 2, ["source", "target"], target=1, voters=0)

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y, target = np.arange(self.n) % 3, self._groups().of == 1
        points = self._jitter(np.array([[-1.0, -2], [2, 0], [-1, 2]])[y], rng)
        points[target] = turned(points[target], self.turn) + np.array([self.shift, 0])
        return points, y
