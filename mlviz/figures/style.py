"""Colours, markers and the small builders that all figures share."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from mlviz.arrays import Floats

Json: TypeAlias = dict[str, Any]

INK, MUTED, FAINT, PAPER = "#1f2633", "#667085", "#e3e7ee", "#ffffff"
GRID, ACCENT, WARNING, WASH = "#c5ccd8", "#5b4bd6", "#c8321e", "rgba(91,75,214,0.09)"
# Six of Okabe and Ito's colours, and four more for the ten digits.
CLASS_COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#7d7000", "#8e1fa8", "#5a3214", "#f0148c",
)  # fmt: skip
UNKNOWN = "#8a93a6"  # a row without a label
SYMBOLS = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
NEGATIVE, ZERO, POSITIVE = "#2166ac", "#f6f7f9", "#b2182b"
DIVERGING = [[0, NEGATIVE], [0.5, ZERO], [1, POSITIVE]]
DEEPENING = [[0, PAPER], [1, ACCENT]]
PAIR_LINES = {-1: (WARNING, "dot"), 1: (ACCENT, "solid")}  # dissimilar pairs push, similar pull

# Figures are built for a light page. A dark one swaps these colours.
DARK = {
    INK: "#e8ebf2", MUTED: "#9aa4b8", FAINT: "#272e3d", PAPER: "#161b26", GRID: "#3d475c",
    ACCENT: "#a99cff", WARNING: "#ff7a66", WASH: "rgba(169,156,255,0.12)",
    "#0072b2": "#3d9be0", NEGATIVE: "#5aa9f0", ZERO: "#1d2331", POSITIVE: "#f4756b",
    "#7d7000": "#b5e61d", "#8e1fa8": "#b14df0", "#5a3214": "#f5dcc0",
}  # fmt: skip


def class_colour(label: int) -> str:
    return CLASS_COLOURS[label % len(CLASS_COLOURS)] if label >= 0 else UNKNOWN


def class_symbol(label: int) -> str:
    """Shapes shift by one where they would repeat with the colours, so 60 classes all differ."""
    label, period = max(label, 0), math.lcm(len(CLASS_COLOURS), len(SYMBOLS))
    return SYMBOLS[(label + label // period) % len(SYMBOLS)]


def plain(text: str, longest: int = 60) -> str:
    """Shorten a name, and keep Plotly from reading it as markup."""
    short = text if len(text) <= longest else text[: longest - 1] + "…"
    return html.escape(short, quote=False)


def lines(
    paths: Iterable[Floats], colour: str, width: float = 1.5, dash: str = "solid", **more: Any
) -> Json:
    """One trace for several paths, each a table of (x, y)."""
    gap = np.full((1, 2), np.nan)
    xy = np.vstack([part for path in paths for part in (path, gap)] or [gap])
    return {
        "type": "scatter", "mode": "lines", "x": xy[:, 0], "y": xy[:, 1], "hoverinfo": "skip",
        "line": {"color": colour, "width": width, "dash": dash, "simplify": False}, **more,
    }  # fmt: skip


def segments(ends: Floats, colour: str, width: float = 1.5) -> Json:
    """As `lines`, and quicker for many: `ends` has the shape (count, 2, 2)."""
    gaps = np.full((len(ends), 1, 2), np.nan)
    return lines([np.concatenate([ends, gaps], axis=1).reshape(-1, 2)], colour, width)


def dots(points: Floats, colour: Any, size: Any, symbol: Any = "circle") -> Json:
    marker = {"symbol": symbol, "size": size, "color": colour, "line": {"width": 0}, "opacity": 1}
    return {
        "type": "scatter", "mode": "markers", "x": points[:, 0], "y": points[:, 1],
        "marker": marker, "hoverinfo": "skip",
    }  # fmt: skip


def heat(
    x: Any, y: Any, z: Any, colours: Any = None, ends: tuple[float, float] = (-1, 1), **more: Any
) -> Json:
    """A table of values as colours, by default from blue to red."""
    return {
        "type": "heatmap", "x": x, "y": y, "z": z, "zmin": ends[0], "zmax": ends[1],
        "colorscale": colours or DIVERGING, "showscale": False, "hoverinfo": "skip", **more,
    }  # fmt: skip


def rings(points: Floats, colour: str, size: float, width: float = 1.5) -> Json:
    """Open circles that draw the eye to some points."""
    trace = dots(points, colour, size, "circle-open")
    return trace | {"marker": trace["marker"] | {"line": {"width": width}}}


def labels(
    x: Any, y: Any, texts: Iterable[str], colour: Any = INK, size: int = 12, **more: Any
) -> Json:
    shown = [plain(text) or " " for text in texts]  # Plotly never fills a label that was empty
    return {
        "type": "scatter", "mode": "text", "x": x, "y": y, "text": shown,
        "textfont": {"color": colour, "size": size}, "hoverinfo": "skip", **more,
    }  # fmt: skip


def axis(title: str = "", **more: Any) -> Json:
    return {
        "title": {"text": plain(title), "standoff": 3, "font": {"size": 11}},
        "gridcolor": FAINT, "linecolor": GRID, "zeroline": False, "tickfont": {"size": 10},
        "automargin": False, "ticks": "", **more,
    }  # fmt: skip


def layout(margins: tuple[int, int, int, int], **axes: Json) -> Json:
    """`margins` are left, right, top and bottom, in pixels."""
    return {
        "margin": dict(zip("lrtb", margins, strict=True)),
        "paper_bgcolor": PAPER, "plot_bgcolor": PAPER, "showlegend": False, "hovermode": "closest",
        "font": {"color": MUTED, "family": '"Source Sans", sans-serif', "size": 12},
        "modebar": {"bgcolor": PAPER, "color": MUTED, "activecolor": ACCENT}, **axes,
    }  # fmt: skip


def plane_layout(titles: Sequence[str], ranges: Sequence[Sequence[float]], *, fill: bool) -> Json:
    """Two axes with equal units. To `fill` its panel, a plot shows more than one of the ranges."""
    more = {} if fill else {"constrain": "domain", "showline": True, "mirror": True}
    x, y = (
        axis(title, range=list(ends), **more) for title, ends in zip(titles, ranges, strict=True)
    )
    return layout((40, 6, 4, 32), xaxis=x, yaxis=y | {"scaleanchor": "x"})


def key(label: str, colour: str, dash: str = "solid", value: str = "") -> Json:
    """One entry of a panel's legend."""
    return {"label": label, "colour": colour, "dash": dash, "value": value}
