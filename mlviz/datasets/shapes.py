"""Synthetic shapes in the plane, optionally turned and buried among noise features."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Dataset, Source
from mlviz.knobs import Knob

SIZE = Knob(
    "Points", 30, 2000, valid=(12, 1_000_000), log=True,
    help="How many points in all: 60% for training, 20% for validation and 20% for the test.",
)  # fmt: skip
NOISE = Knob(
    "Noise", 0, 2, valid=(0, 1e6), step=0.05, advanced=True,
    help="The standard deviation of each point around its ideal place.",
)  # fmt: skip
ROTATION = Knob(
    "Rotation", 0, 180, valid=(-360, 360), step=5,
    help="Turns the shape by this many degrees. Feature weights alone cannot undo a turn.",
)  # fmt: skip
NOISE_FEATURES = Knob(
    "Noise features", 0, 100, valid=(0, 10_000), advanced=True,
    help="Extra features that say nothing about the class.",
)  # fmt: skip
NOISE_SCALE = Knob(
    "Size of noise features", 0.01, 30, valid=(1e-9, 1e9), log=True, advanced=True,
    help="The standard deviation of each noise feature.",
)  # fmt: skip
LENGTH = Knob(
    "Stripe length", 4, 100, valid=(0, 1e6), step=2, advanced=True,
    help="Stripes lie 1 apart. The longer they are, the more often the nearest point is on "
    "another stripe.",
)  # fmt: skip
INNER_RADIUS = Knob(
    "Inner radius", 1, 20, valid=(0, 1e6), step=1,
    help="The rings lie 1 apart. The larger they are, the more often the nearest point is on the "
    "other ring.",
)  # fmt: skip
DIVIDE = Knob(
    "Classes", choices=(("narrow", "Across the small gap"), ("wide", "Across the large gap")),
    advanced=True, help="The points are the same either way. Only their labels differ.",
)  # fmt: skip

Size = Annotated[int, SIZE]
Noise = Annotated[float, NOISE]


def turned(points: Floats, degrees: float) -> Floats:
    angle = np.radians(degrees)
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


@dataclass(frozen=True)
class Shape(Source):
    n: Size = 200
    noise: Noise = 0.1
    rotation: Annotated[float, ROTATION] = 0.0
    noise_features: Annotated[int, NOISE_FEATURES] = 0
    noise_scale: Annotated[float, NOISE_SCALE] = 1.0

    scaling = "none"
    plane = (0, 1)
    lines: ClassVar[str] = ""  # what its parallel lines are called; unturned, they lie level

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """The points and their classes."""

    def load(self, seed: int) -> Dataset:
        rng = np.random.default_rng([seed, 0])
        points, y = self.draw(rng)
        extra = self.noise_scale * rng.standard_normal((self.noise_features, self.n)).T
        names = ["x₁", "x₂", *(f"noise {a + 1}" for a in range(self.noise_features))]
        X = np.hstack([turned(points, self.rotation), extra])
        return Dataset(X, y, names, list("ABCDEF"[: y.max() + 1]))

    def _jitter(self, points: Floats, rng: np.random.Generator) -> Floats:
        return points + self.noise * rng.standard_normal(points.shape)


@dataclass(frozen=True)
class Streaks(Shape):
    """Classes lie end to end as well as side by side, so the best ellipse has a finite length."""

    n: Size = 90
    noise: Noise = 0.15
    rotation: Annotated[float, ROTATION] = 30.0

    id, name = "streaks", "Streaks"
    summary = (
        "Six classes, each a streak. A step across the streaks changes the class much sooner than "
        "a step along them."
    )
    lines = "streaks"

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y = np.arange(self.n) % 6
        along = 6 * rng.uniform(-0.5, 0.5, self.n) + 7.2 * (y // 3 - 0.5)
        return np.column_stack([along, self._jitter(y % 3 - 1.0, rng)]), y


@dataclass(frozen=True)
class Stripes(Shape):
    n: Size = 90
    noise: Noise = 0.15
    length: Annotated[float, LENGTH] = 60.0

    id, name = "stripes", "Stripes"
    summary = "Three long stripes. Only the direction across them matters."
    lines = "stripes"

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y = np.arange(self.n) % 3
        along = self.length * rng.uniform(-0.5, 0.5, self.n)
        return np.column_stack([along, self._jitter(1.0 * y, rng)]), y


@dataclass(frozen=True)
class Blobs(Shape):
    n: Size = 120
    noise: Noise = 0.4
    divide: Annotated[str, DIVIDE] = "narrow"

    id, name = "blobs", "Four blobs"
    summary = "Four blobs with gaps of 3 and 10. The classes follow one gap, usually the small."

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y, side = np.arange(self.n) % 2, np.arange(self.n) // 2 % 2
        points = self._jitter(np.column_stack([10 * (side - 0.5), 3 * (y - 0.5)]), rng)
        return points, y if self.divide == "narrow" else side


@dataclass(frozen=True)
class TwoBlobs(Shape):
    noise: Noise = 1.0

    id, name = "two-blobs", "Two blobs"
    summary = "Two round classes that overlap a little."

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y = np.arange(self.n) % 2
        return self._jitter(np.column_stack([3 * (y - 0.5), 0 * y]), rng), y


@dataclass(frozen=True)
class Needle(Shape):
    n: Size = 60
    noise: Noise = 1.0
    noise_features: Annotated[int, NOISE_FEATURES] = 10

    id, name = "needle", "Needle in a haystack"
    summary = "Two useful features among many that are pure noise."

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y = np.arange(self.n) % 2
        return self._jitter(np.column_stack([2.0 * y - 1, 2.0 * y - 1]), rng), y


@dataclass(frozen=True)
class CrossedStripes(Shape):
    n: Size = 60
    length: Annotated[float, LENGTH] = 20.0

    id, name = "crossed-stripes", "Crossed stripes"
    summary = (
        "Horizontal stripes on the left, vertical ones on the right: no one ellipse fits both."
    )

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y, right = np.arange(self.n) % 2, np.arange(self.n) // 2 % 2 == 1
        half = self.length / 2
        along, across = rng.uniform(-half, half, self.n), self._jitter(y - 0.5, rng)
        flat = np.column_stack([along - half, across])
        upright = np.column_stack([across + 0.6 * half, along])
        return np.where(right[:, None], upright, flat), y


@dataclass(frozen=True)
class Rings(Shape):
    inner_radius: Annotated[float, INNER_RADIUS] = 1.0

    id, name = "rings", "Rings"
    summary = "One ring inside another. The Euclidean kNN does well here, unless they are large."

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y, angle = np.arange(self.n) % 2, rng.uniform(0, 2 * np.pi, self.n)
        points = (self.inner_radius + y)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        return self._jitter(points, rng), y


@dataclass(frozen=True)
class Moons(Shape):
    noise: Noise = 0.15

    id, name = "moons", "Moons"
    summary = "Two interlocking half circles, which a linear map cannot pull apart."

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        y, angle = np.arange(self.n) % 2, rng.uniform(0, np.pi, self.n)
        upper = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
        return self._jitter((1 - 2 * y)[:, None] * upper, rng), y
