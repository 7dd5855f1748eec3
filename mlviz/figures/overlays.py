"""What a method adds to the pictures of the points, and the legend's words for it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.figures import style
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.metrics import Metric, Separating, Warped, classify, unwarp
from mlviz.step.exhibits import Directions, Exhibit, Links, Marked, Partition, Places

MAX_LINKS = 1200
STRENGTH_BANDS = ((0.0, 0.25, 0.6), (0.25, 0.6, 1.2), (0.6, 1.01, 2.2))  # from, to, line width


class Key(NamedTuple):
    """One entry of the legend: a line, or else a marker."""

    label: str
    colour: str
    dash: str = ""
    symbol: str = ""


def links(P: Floats, pairs: Ints, colour: str = style.GRID, width: float = 0.8) -> Json:
    return style.segments(P[pairs[:MAX_LINKS]], colour, width)


def on_rows(exhibits: Sequence[Exhibit], P: Floats, size: float) -> tuple[list[Json], list[Key]]:
    """The overlays that follow the rows into either space."""
    traces, keys = [], []
    for shown in exhibits:
        if isinstance(shown, Links) and shown.strengths is not None:
            for low, high, width in STRENGTH_BANDS:
                band = shown.pairs[(low <= shown.strengths) & (shown.strengths < high)]
                traces.append(links(P, band, style.INK, width) | {"opacity": 0.2 + 0.3 * width})
            keys.append(Key(shown.label, style.INK, "solid"))
        elif isinstance(shown, Links):
            cut = f" ({MAX_LINKS:,} of {len(shown.pairs):,} edges)" * (len(shown.pairs) > MAX_LINKS)
            traces.append(links(P, shown.pairs))
            keys.append(Key(shown.label + cut, style.GRID, "solid"))
        elif isinstance(shown, Marked):
            traces.append(style.rings(P[shown.rows], style.WARNING, size + 9, 2.5))
            keys.append(Key(shown.label, style.WARNING, symbol="circle-open"))
    return traces, keys


def in_plane(
    exhibits: Sequence[Exhibit], spaces: Spaces, metric: Metric
) -> tuple[list[Json], list[Key]]:
    """Those that lie in the original space."""
    traces, keys = _separator(spaces, metric)
    for shown in exhibits:
        if isinstance(shown, Places):
            traces.append(style.dots(spaces.plane.place(shown.points), style.INK, 9, "cross"))
            keys.append(Key(shown.label, style.INK, symbol="cross"))
        elif isinstance(shown, Directions):
            arms = 0.7 * spaces.half * shown.vectors @ spaces.plane.basis.T
            traces.append(
                style.segments(spaces.centre + np.stack([-arms, arms], 1), style.WARNING, 1.6)
            )
            keys.append(Key(shown.label, style.WARNING, "solid"))
        elif isinstance(shown, Partition):
            traces.append(_borders(spaces, shown.cell_of))
            keys.append(Key(shown.label, style.INK, "solid"))
    return traces, keys


def _separator(spaces: Spaces, metric: Metric) -> tuple[list[Json], list[Key]]:
    if (separator := unwarp(metric).separator) is None:
        return [], []
    keys = [Key("separator", style.INK, "solid")]
    if isinstance(metric, Warped) or len(separator.W) > 3:
        return [_borders(spaces, lambda X: classify(metric, X))], keys
    slopes, heights = (
        separator.W @ spaces.plane.basis.T,
        separator.scores(spaces.lifted(spaces.centre[None]))[0],
    )

    def planes(*scores: float) -> list[Floats]:
        """Where the score has these values."""
        return [
            spaces.centre
            + (score - height) * w / (w @ w)
            + np.outer([-30, 30], [-w[1], w[0]]) * spaces.half / np.hypot(*w)
            for w, height in zip(slopes, heights, strict=True)
            for score in scores
            if w @ w > (1e-4 / spaces.half) ** 2
        ]

    traces = [style.lines(planes(0), style.INK, 2)]
    if isinstance(metric, Separating):
        traces.append(style.lines(planes(-1, 1), style.INK, 1.2, "dash"))
        keys.append(Key("margin planes", style.INK, "dash"))
    return traces, keys


def _borders(spaces: Spaces, cell_of: Callable[[Floats], Ints]) -> Json:
    """A short line wherever two neighbouring places of a fine grid are in different cells."""
    x, y, points = spaces.cells(spaces.affordable(160))
    cells, half = cell_of(spaces.lifted(points)).reshape(len(y), len(x)), (x[1] - x[0]) / 2
    ends = []
    for axis, (across, along) in enumerate(half * np.array([[[0, 1], [1, 0]], [[1, 0], [0, 1]]])):
        rows, columns = np.nonzero(np.diff(cells, axis=axis))
        middles = np.column_stack([x[columns], y[rows]]) + across
        ends.append(np.stack([middles - along, middles + along], axis=1))
    return style.segments(np.vstack(ends)[: 3 * MAX_LINKS], style.INK, 1.2)
