"""The large ellipse by which the hand-set metric is dragged. It keeps its area."""

import math

import numpy as np

from mlviz.arrays import Floats
from mlviz.figures import style
from mlviz.figures.geometry import contour
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.knobs import Value
from mlviz.methods import HandSet

RADIUS = 0.22  # when it is a circle, as a share of the picture's half-width
LONGEST = 3.2  # times that radius: a handle farther out would leave the picture
THINNEST = 1e-4  # the least eigenvalue that a drag gives, beside a largest of 1


def has_handles(spaces: Spaces) -> bool:
    learner = spaces.cloud.run.learner
    return isinstance(learner, HandSet) and spaces.features == learner.plane


def _names(hand: HandSet) -> tuple[str, str]:
    return ("eigenvalue_1", "eigenvalue_2") if hand.form == "ellipse" else ("weight_1", "weight_2")


def handles(spaces: Spaces, hand: HandSet) -> list[Json]:
    """One true contour, with a handle on each axis. The player reads `meta` while it drags."""
    values = np.array([getattr(hand, name) for name in _names(hand)])
    turns = hand.form == "ellipse"
    angles = np.radians(hand.angle * turns + np.array([0, 90]))
    axes = np.column_stack([np.cos(angles), np.sin(angles)])
    positive = np.maximum(values, THINNEST * (np.abs(values).max() or 1))
    radius = RADIUS * spaces.half
    radii = radius * (positive[::-1] / positive) ** 0.25
    paths = contour(axes.T * values @ axes, values.max() * radii.min() ** 2, 30 * spaces.half)[1]
    ends = spaces.centre + np.minimum(radii, LONGEST * radius)[:, None] * axes
    about = {"centre": spaces.centre.tolist(), "radius": radius, "turns": turns}
    return [
        style.lines([spaces.centre + path for path in paths], style.INK, 1.2),
        style.lines([np.array([ends[0], spaces.centre, ends[1]])], style.INK, 1, "dot"),
        style.dots(ends, style.INK, 13, "square") | {"meta": {"handles": about}},
    ]


def dragged(hand: HandSet, which: int, arm: Floats) -> dict[str, Value]:
    """The knobs that put a handle at `arm` from the centre, in units of the circle's radius."""
    turns, names = hand.form == "ellipse", _names(hand)
    length = float(np.hypot(*arm) if turns else abs(arm[which]))
    ratio = min(max(length**4, THINNEST), 1 / THINNEST)  # of the other value to this one
    values = {names[which]: min(1 / ratio, 1), names[1 - which]: min(ratio, 1)}
    knobs: dict[str, Value] = {name: float(f"{value:.2g}") for name, value in values.items()}
    if turns:
        knobs["angle"] = float(round(math.degrees(math.atan2(arm[1], arm[0])) - 90 * which) % 180)
    return knobs
