"""A Report is a finding in words, with its charts and tables. These are the pieces of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.figures import style
from mlviz.figures.style import Json
from mlviz.runs.spread import Spread

GLYPHS = {"circle": "●", "square": "■", "diamond": "◆", "star": "★"}
FULL_LABELS: Json = {"tickformat": ",~g", "minorloglabels": "complete"}  # on a logarithmic axis


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    traces: list[Json]
    layout: Json
    legend: bool = True

    def or_waiting(self) -> "Chart":
        """Without results, axes would show numbers that mean nothing."""
        if any(len(trace.get("z" if "z" in trace else "x", ())) for trace in self.traces):
            return self
        hidden, words = {"visible": False}, {"text": "No results yet", "showarrow": False}
        layout = self.layout | {"xaxis": hidden, "yaxis": hidden, "annotations": [words]}
        return replace(self, traces=[], layout=layout)

    def with_ticks(self) -> "Chart":
        """A logarithmic axis gets finer ticks where its values span too little for two."""
        layout = dict(self.layout)
        for name in "xy":
            axis = layout.get(f"{name}axis", {})
            if axis.get("type") != "log" or "range" in axis or "dtick" not in axis:
                continue
            values = [v for trace in self.traces for v in trace.get(name, ()) if v > 0]
            if values and (ratio := max(values) / min(values)) < 100:
                # Within a decade, Plotly's own ticks are evenly spaced numbers.
                finer = {"dtick": "D2"} if ratio >= 5 else {"nticks": 6}
                rest = {key: value for key, value in axis.items() if key != "dtick"}
                layout[f"{name}axis"] = rest | FULL_LABELS | finer
        return replace(self, layout=layout)

    @property
    def keys(self) -> list[Json]:
        """The legend. Plotly's own would squeeze a small plot, so the page draws it."""
        named = (t for t in self.traces if self.legend and t.get("showlegend", "name" in t))
        return [
            {
                "label": trace["name"],
                "colour": trace["marker"]["color"],
                "dash": trace["line"]["dash"] if "lines" in trace.get("mode", "") else "",
                "glyph": GLYPHS[trace["marker"].get("symbol", "square")]
                * (trace.get("mode") != "lines"),
            }
            for trace in named
        ]


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Each row's buttons, as a label and what a click sends. A trace sends its `customdata`.
    actions: Sequence[Sequence[tuple[str, str]]] = ()


@dataclass(frozen=True)
class Report:
    finding: str
    charts: Sequence[Chart]
    tables: Sequence[Table] = ()
    columns: int = 3
    height: int = 330  # of each plot, in pixels
    tables_first: bool = False


@dataclass(frozen=True)
class Look:
    """How one series is drawn. Colour is never the only difference."""

    name: str
    colour: str
    symbol: str = "circle"
    dash: str = "solid"


ORANGE, GREEN = "#d55e00", "#009e73"
SCHEME_LOOKS = {
    "incomplete": Look("random terms (incomplete)", style.ACCENT),
    "subsample": Look("all terms of a subsample", ORANGE, "square", "dash"),
    "complete": Look("all terms (complete)", GREEN, "diamond", "dot"),
}


def log_axis(title: str, dtick: int = 1, **more: Any) -> Json:
    return style.axis(title, type="log", exponentformat="power", minexponent=4, dtick=dtick, **more)


def fine_log_axis(title: str, **more: Any) -> Json:
    """For a range of few decades: ticks at 1, 2 and 5."""
    return style.axis(title, type="log", dtick="D2", **FULL_LABELS, **more)


def axes(x: Json, y: Json) -> Json:
    return style.layout((54, 14, 6, 36), xaxis=x | {"showline": True}, yaxis=y)


def curve(x: Any, y: Any, look: Look, mode: str = "lines", **more: Any) -> Json:
    return {
        "type": "scatter", "mode": mode, "x": np.ravel(x).tolist(), "y": np.ravel(y).tolist(),
        "name": look.name, "line": {"color": look.colour, "width": 2, "dash": look.dash},
        "marker": {"color": look.colour, "symbol": look.symbol, "size": 8},
        "hovertemplate": "%{x:,.4~r}: %{y:.4~g}<extra>%{fullData.name}</extra>", **more,
    }  # fmt: skip


def level(ends: Sequence[float], value: float, name: str, dash: str = "dot") -> Json:
    """A baseline."""
    trace = curve(ends, [value, value], Look(name, style.MUTED, dash=dash))
    return trace | {"line": trace["line"] | {"width": 1.4}}


def band(spreads: Mapping[Any, Spread], look: Look, mode: str = "lines") -> list[Json]:
    """The means, with a band of one standard deviation to each side."""
    x = list(spreads)
    means, deviations = (np.array([spread[at] for spread in spreads.values()]) for at in (0, 1))
    low = np.maximum(means - deviations, means / 20)  # a logarithmic axis has no room for 0
    outline = {
        "type": "scatter", "mode": "lines", "x": x + x[::-1], "line": {"width": 0},
        "y": np.r_[means + deviations, low[::-1]].tolist(), "fill": "toself", "opacity": 0.2,
        "fillcolor": look.colour, "hoverinfo": "skip", "showlegend": False,
    }  # fmt: skip
    return [outline, curve(x, means, look, mode)] if x else []


def plus_minus(spread: Spread, digits: int = 3) -> str:
    """A mean with its standard error."""
    error = f" ± {spread.error:.{digits}f}" if spread.size > 1 else ""
    return f"{spread.mean:.{digits}f}{error}"


def class_dots(X: Floats, shapes: Ints, colours: Ints | None = None, size: int = 9) -> Json:
    colours = shapes if colours is None else colours
    return style.dots(
        X, [*map(style.class_colour, colours)], size, [*map(style.class_symbol, shapes)]
    )
