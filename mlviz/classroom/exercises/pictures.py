"""Pieces that the exercises' pictures share."""

from collections.abc import Sequence

import numpy as np

from mlviz.arrays import Floats
from mlviz.figures import style
from mlviz.figures.geometry import contour
from mlviz.figures.report import Chart, Look
from mlviz.figures.style import Json

ORIGIN, EYE = np.zeros((1, 2)), np.eye(2)


def plane_chart(
    title: str, caption: str, traces: list[Json], reach: float, rise: float = 0
) -> Chart:
    ranges = [(-reach, reach), (-(rise or reach), rise or reach)]
    layout = style.plane_layout(("x₁", "x₂"), ranges, fill=True)
    return Chart(title, caption, traces, layout, legend=False)


def ring(M: Floats, value: float, colour: str = style.ACCENT, dash: str = "solid") -> Json:
    return style.lines(contour(M, value, 100)[1], colour, 2, dash)


def point_names(points: Floats, names: Sequence[str]) -> Json:
    spaced = [f" {name}" for name in names]
    return style.labels(points[:, 0], points[:, 1], spaced, size=15, textposition="top right")


def bars(names: Sequence[str], values: Sequence[float], look: Look) -> Json:
    marker = {"color": look.colour, "pattern": {"shape": "/" * (look.dash != "solid")}}
    return {"type": "bar", "x": list(names), "y": list(values), "name": look.name, "marker": marker}
