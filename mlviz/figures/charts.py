"""Draws a method's charts. `layout` is the same for every step of a run, and `traces` is not."""

import numpy as np

from mlviz.arrays import Floats
from mlviz.figures import overlays, style
from mlviz.figures.geometry import contour
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.step.exhibits import Bars, Cells, Chart, Counts, Gaussians, Histograms, Labelling

MARGINS = (40, 8, 6, 34)
BINS = 40
MAX_NAMES = 20
SERIES = ((style.ACCENT, "solid"), ("#d55e00", "dash"))
FILLS = ("rgba(123,107,230,0.25)", "rgba(213,94,0,0.18)")


def layout(chart: Chart, spaces: Spaces) -> Json:
    match chart:
        case Bars(axis=title, values=values, names=names, low=low):
            x = style.axis(range=[-0.7, len(values) - 0.3], showgrid=False)
            y, bottom = (
                style.axis(title, range=[low, 1.05], zeroline=True, zerolinecolor=style.GRID),
                22,
            )
            if 0 < len(names) <= MAX_NAMES:
                texts, slanted = [style.plain(name, 14) for name in names], len(names) > 4
                x |= {
                    "tickvals": list(range(len(names))),
                    "ticktext": texts,
                    "tickangle": -50 * slanted,
                }
                bottom += slanted * 4 * max(map(len, texts))
            return style.layout((*MARGINS[:3], bottom), xaxis=x, yaxis=y)
        case Histograms(axis=title, ends=ends, log=log):
            x = style.axis(title, range=list(ends))
            if log:
                x |= {
                    "type": "log",
                    "range": np.log10(ends).tolist(),
                    "dtick": 1,
                    "exponentformat": "power",
                }
            y = style.axis("how common", range=[0, 1.3], showticklabels=False, showgrid=False)
            return style.layout((24, *MARGINS[1:]), xaxis=x, yaxis=y)
        case Cells(axes=titles, values=values):
            return cell_layout(titles, values.shape)
        case Counts(axis=title, x=values, maximum=most):
            ticks = [float(f"{value:.1g}") for value in np.geomspace(values[0], values[-1], 4)]
            ends = np.log10([1.1 * values[0], values[-1] / 1.1]).tolist()
            x = style.axis(
                f"{title}, falling",
                type="log",
                range=ends,
                tickvals=ticks,
                ticktext=[f"{tick:g}" for tick in ticks],
            )
            return style.layout(
                MARGINS, xaxis=x, yaxis=style.axis("count", range=[-0.04 * most, 1.25 * most])
            )
    return spaces.layout()


def cell_layout(titles: tuple[str, str], shape: tuple[int, ...]) -> Json:
    """For a table whose first row is at the top."""
    bare = {"showgrid": False, "showticklabels": False, "showline": True, "mirror": True}
    x = style.axis(titles[0], range=[-0.5, shape[1] - 0.5], **bare)
    y = style.axis(titles[1], range=[shape[0] - 0.5, -0.5], **bare)
    return style.layout((24, 8, 6, 24), xaxis=x, yaxis=y)


def traces(chart: Chart, spaces: Spaces) -> list[Json]:
    match chart:
        case Bars(values=values, names=names):
            hover = {"hovertext": [style.plain(name) for name in names]} if len(names) else {}
            bars = {"type": "bar", "x": np.arange(len(values)), "y": values, "width": 0.8}
            return [bars | hover | {"marker": {"color": style.ACCENT}}]
        case Histograms():
            return histograms(chart)
        case Cells(values=values):
            return [style.heat(np.arange(values.shape[1]), np.arange(len(values)), values)]
        case Counts():
            return _counts(chart)
        case Gaussians():
            return _gaussians(chart, spaces)
        case Labelling():
            return _labelling(chart, spaces)
    raise TypeError(f"No picture for {type(chart).__name__}.")


def _names(names: list[str], x: Floats, y: float) -> Json:
    """The legend of up to two series, along the top of the plot."""
    colours = [colour for colour, _ in SERIES[: len(names)]]
    return style.labels(x[: len(names)], np.full(len(names), y), names, colours, 13)


def histograms(chart: Histograms) -> list[Json]:
    edges = (np.geomspace if chart.log else np.linspace)(*chart.ends, BINS + 1)
    shares = [
        np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0] / max(len(values), 1)
        for values in chart.groups.values()
    ]
    top, drawn = np.max(shares) or 1, []
    for heights, (colour, dash), fill in zip(shares, SERIES, FILLS, strict=False):
        outline = np.column_stack([np.repeat(edges, 2), np.r_[0, np.repeat(heights / top, 2), 0]])
        drawn.append(style.lines([outline], colour, 1.4, dash, fill="toself", fillcolor=fill))
    marks = np.array(list(chart.marks.values()), dtype=np.float64)
    drawn.append(style.lines([np.array([[x, 0], [x, 1.05]]) for x in marks], style.INK, 1.2, "dot"))
    drawn.append(style.labels(marks, np.full(len(marks), 1.1), chart.marks))
    return [*drawn, _names(list(chart.groups), edges[[BINS // 4, 3 * BINS // 4]], 1.23)]


def _counts(chart: Counts) -> list[Json]:
    drawn = []
    for values, (colour, dash) in zip(chart.series.values(), SERIES, strict=True):
        path = np.column_stack([chart.x[: len(values)], values])
        drawn += [style.lines([path], colour, 2, dash), style.dots(path[-1:], colour, 8)]
    places = np.geomspace(chart.x[0], chart.x[-1], 5)[1::2]
    return [*drawn, _names(list(chart.series), places, 1.15 * chart.maximum)]


def _gaussians(chart: Gaussians, spaces: Spaces) -> list[Json]:
    """One and two standard deviations of each marginal in the plane, in the first one's scale."""
    blocks = [spaces.block(covariance) for covariance in chart.covariances.values()]
    zoom = (0.2 * spaces.half) ** 2 / np.linalg.eigvalsh(blocks[0])[-1]
    drawn = []
    for B, (colour, dash), fill in zip(blocks[::-1], SERIES, FILLS, strict=True):
        for deviations in (1, 2):
            paths = contour(np.linalg.pinv(B), deviations**2 * zoom, 30 * spaces.half)[1]
            wash = {"fill": "toself", "fillcolor": fill}
            drawn.append(style.lines([spaces.centre + p for p in paths], colour, 1.4, dash, **wash))
    x = spaces.centre[0] + spaces.half * np.array([-0.5, 0.5])
    names = _names(list(chart.covariances)[::-1], x, spaces.centre[1] + 0.9 * spaces.halves[1])
    return [*drawn, names]


def _labelling(chart: Labelling, spaces: Spaces) -> list[Json]:
    cloud = spaces.cloud
    shown = cloud.drawn[cloud.drawn < cloud.n_seen]
    guesses = chart.guesses[shown].tolist()
    points = style.dots(
        spaces.P[shown],
        [style.class_colour(c) for c in guesses],
        np.where(shown < cloud.n_train, cloud.marker_size + 2, 5).tolist(),
        [style.class_symbol(c) for c in guesses],
    )
    return [overlays.links(spaces.P, chart.edges), points]
