"""What a metric looks like in the original space. Each kind gets the picture that is true of it."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, dense
from mlviz.figures import style
from mlviz.figures.cloud import Neighbourhood
from mlviz.figures.geometry import CIRCLE, contour, short_ellipse
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.metrics import (
    Bilinear,
    Local,
    LocalMatrices,
    Mahalanobis,
    Metric,
    MultiTask,
    Similarity,
    Warped,
)
from mlviz.metrics.reduction import unit_rows
from mlviz.words import number

RADIUS = 0.13  # of the Euclidean circles, as a share of the picture's half-width
MAX_NUMBERED = 20  # matrices, at the middle of the points that use them
MAX_ELLIPSES = 45  # in a field

Drawing = tuple[list[Json], str]  # traces, and the words for them


class Level(NamedTuple):
    """A curve of equal squared distance around one of the cloud's points."""

    point: int
    squared: float
    colour: str
    dash: str = "solid"
    filled: bool = True

    def curve(self, paths: list[Floats], fill: bool = True) -> Json:
        wash = {"fill": "toself", "fillcolor": style.WASH} if fill and self.filled else {}
        return style.lines(paths, self.colour, 1.6, self.dash, **wash)


def _size(B: Floats) -> float:
    """Keeps an ellipse's area, until the ellipse is so thin that it keeps its width."""
    low, high = np.sort(np.abs(np.linalg.eigvalsh(B)))
    return float(max(np.sqrt(low * high), high / 25))


def level_for(B: Floats, radius: float) -> float:
    """The d² whose curve is about as large as a circle of that radius."""
    return _size(B) * radius**2


def levels(spaces: Spaces, metric: Mahalanobis, near: Neighbourhood | None) -> list[Level]:
    cloud, chosen = spaces.cloud, spaces.cloud.chosen
    if near is None or chosen is None:
        # Scaling M changes no neighbour, so the level follows M to keep the curves in view.
        squared = level_for(spaces.block(metric.M), RADIUS * spaces.half)
        sites = spaces.sites[: 1 if metric.spectrum[-1] < 0 else None]  # hyperbolas would cross
        return [Level(site, squared, style.ACCENT) for site in sites]
    if near.margin is not None:
        radius = near.margin.squared_radius
        outer = Level(chosen, radius + 1, style.WARNING, "dash", filled=False)
        return [Level(chosen, radius, style.ACCENT), outer]
    farthest = dense(cloud.X[near.now[-1:]] - cloud.X[[chosen]])
    return [Level(chosen, float(metric.squared_lengths(farthest)[0]), style.ACCENT)]


def draw(spaces: Spaces, metric: Metric, near: Neighbourhood | None) -> Drawing:
    if isinstance(metric, MultiTask) and near is None:
        return _per_task(spaces, metric)
    metric = metric.within(spaces.group)
    if isinstance(metric, Mahalanobis):
        return _ellipses(spaces, metric, near)
    if isinstance(metric, Local):
        traces, caption = _field(spaces, metric)
    elif isinstance(metric, Warped) or (isinstance(metric, Bilinear) and metric.reduction):
        traces, caption = _shading(spaces, metric)
    else:
        assert isinstance(metric, Similarity)
        traces, caption = _straight_contours(spaces, metric)
    return [*traces, spaces.cloud.ring(spaces.P, spaces.query)], caption + spaces.slice_words()


def _ellipses(spaces: Spaces, metric: Mahalanobis, near: Neighbourhood | None) -> Drawing:
    B, drawn, traces = spaces.block(metric.M), levels(spaces, metric, near), []
    if near is None:
        circles = [spaces.P[site] + RADIUS * spaces.half * CIRCLE for site, *_ in drawn]
        traces.append(style.lines(circles, style.MUTED, 1, "dot"))
    kind, squares = "none", {level.squared for level in drawn}
    shapes = {s: contour(B, s, 30 * spaces.half) for s in squares}
    for level in drawn:
        kind, paths = shapes[level.squared]
        traces.append(level.curve([spaces.P[level.point] + p for p in paths], kind != "hyperbola"))

    if kind == "none":
        caption = "No curve to draw: here the metric measures no positive distance."
    elif near is None:
        squared = number(drawn[0].squared, 2)
        caption = f"Each {kind} marks one distance from its centre (d² = {squared})."
        caption += {
            "ellipse": " Its short axis is the direction that counts most." * (spaces.p == 2),
            "band": " Moving along it costs no distance.",
            "hyperbola": " M has a negative eigenvalue, so d² can be below 0.",
        }[kind]
        caption += " Dotted: the ordinary, Euclidean circle." * (spaces.p == 2)
    elif near.margin is not None:
        caption = (
            f"The solid {kind} holds the point's targets, its nearest classmates at the start. "
            "Another class inside the dashed margin (d² + 1) is an impostor."
        )
    else:
        holds = "holds" if spaces.p == 2 else "reaches as far as"
        caption = f"The {kind} at the ringed point {holds} its nearest neighbours, which vote."
    if spaces.p > 2:
        share = np.trace(B) / (np.abs(np.diag(metric.M)).sum() or 1)
        weight = f" and {share:.0%} of M's weight" * (
            not np.array_equal(metric.M, np.eye(spaces.p))
        )
        caption += (
            f" This is a slice of {spaces.p} dimensions, with {spaces.plane.kept:.0%} of the "
            f"variance{weight}: points that look near may not be."
        )
    return traces, caption


def _short_ellipses(
    centres: Floats, blocks: list[Floats], squared: float, reach: float
) -> list[Json]:
    """Their insides, and their edges, which stay open where they are cut off."""
    shapes = [(c, *short_ellipse(B, squared, reach)) for c, B in zip(centres, blocks, strict=True)]
    insides = [centre + region for centre, region, _ in shapes]
    edges = [centre + side for centre, _, sides in shapes for side in sides]
    wash = style.lines(insides, style.WASH, 0.1, fill="toself", fillcolor=style.WASH)
    return [wash, style.lines(edges, style.ACCENT, 1.5)]


def _per_task(spaces: Spaces, metric: MultiTask) -> Drawing:
    groups, shared = spaces.cloud.groups[spaces.sites].tolist(), spaces.block(metric.M)
    blocks = [spaces.block(metric.within(group).M) for group in groups]
    squared, reach = (
        np.mean([_size(B) for B in blocks]) * (RADIUS * spaces.half) ** 2,
        spaces.half / 2,
    )
    centres = spaces.P[spaces.sites]
    outer = _short_ellipses(centres, [shared] * len(blocks), squared, reach)[1]
    outer["line"] |= {"color": style.INK, "dash": "dash", "width": 1.2}
    traces = [outer, *_short_ellipses(centres, blocks, squared, reach)]
    caption = (
        f"d² = {number(squared, 2)} under the shared matrix (dashed), and under each task's own "
        "metric inside it. Long ellipses are cut off."
    )
    return traces, caption + spaces.slice_words()


def _field(spaces: Spaces, metric: Local) -> Drawing:
    """An ellipse around many training points, each under the matrix that the point owns."""
    P, sites = spaces.P[: min(len(metric.sites), 1000)], [0]
    gaps = np.hypot(*(P - P[0]).T)
    while len(sites) < MAX_ELLIPSES and gaps.max() > 0.2 * spaces.half:
        sites.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.hypot(*(P - P[sites[-1]]).T))
    shares = metric.shares_at(metric.sites)[sites]
    blocks = [spaces.block(metric.mixed(own)) for own in shares]
    radius = 0.08 * spaces.half
    squared = float(np.median([_size(B) for B in blocks])) * radius**2
    traces = _short_ellipses(P[sites], blocks, squared, 2.5 * radius)
    if isinstance(metric, LocalMatrices) and 1 < len(metric.M) <= MAX_NUMBERED:
        weights = metric.shares[: len(P)].T
        middles = weights @ P / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        x, y = (middles + 0.11 * spaces.half * unit_rows(spaces.centre + 1e-9 - middles)).T
        traces.append(style.labels(x, y, map(str, range(1, len(x) + 1)), size=14))
    whose = "the query's" if metric.by_query else "the training point's"
    caption = (
        f"Each point has its own ellipse (d² = {number(squared, 2)}); long ones are cut off. A "
        f"distance uses {whose} matrix."
    )
    return traces, caption


def _shading(spaces: Spaces, metric: Warped | Bilinear) -> Drawing:
    """A warp, or scaling reduced rows to length 1, bends the contours: so shade the plane."""
    query = spaces.cloud.X[[spaces.query]]
    if isinstance(metric, Warped):
        x, y, cells = spaces.cells(spaces.affordable(60))
        values = -metric.table(query, spaces.lifted(cells, spaces.query))[0]
    else:
        assert metric.reduction is not None
        x, y, cells = spaces.cells()
        origin, *ends = metric.reduction.project(spaces.lifted(np.eye(3, 2, -1)))
        values = unit_rows(origin + cells @ (np.array(ends) - origin)) @ metric.embed(query)[0]
    values = values.reshape(len(y), len(x))
    if isinstance(metric, Warped) and not isinstance(metric.inner, Similarity):
        typical = np.median(metric.table(query, spaces.cloud.X[spaces.cloud.drawn[:200]]))
        nearness = np.exp(np.minimum(3 * values / (abs(typical) or 1), 0))
        caption = "This metric has no ellipse. Shading: the deeper, the nearer to the ringed point."
        return [style.heat(x, y, nearness, style.DEEPENING, (0, 1), opacity=0.5)], caption
    largest = float(np.abs(values).max())
    caption = (
        "A similarity has no ellipse. Shading: similarity to the ringed point, from blue "
        f"(−{number(largest, 2)}) to red (+{number(largest, 2)})."
    )
    return [style.heat(x, y, values / (largest or 1), opacity=0.45)], caption


def _straight_contours(spaces: Spaces, metric: Similarity) -> Drawing:
    query = dense(spaces.cloud.X[[spaces.query]])
    origin, *ends = -metric.table(query, np.vstack([0 * query, spaces.plane.basis]))[0]
    if not (slope := np.array(ends) - origin).any():
        return [], "The ringed point is equally similar to this whole plane."
    up = spaces.half * slope / np.hypot(*slope)
    side, start = np.array([-up[1], up[0]]), spaces.P[spaces.query]
    paths = [start + t * up + np.outer([-30, 30], side) for t in np.arange(-8, 9) / 3]
    tip = start + up / 3
    head = np.array([tip - 0.07 * up + 0.04 * side, tip, tip - 0.07 * up - 0.04 * side])
    traces = [
        style.lines(paths, style.ACCENT, 0.8, opacity=0.6),
        style.lines([np.array([start, tip]), head], style.ACCENT, 2.5),
    ]
    return traces, (
        "A similarity has no ellipse: each line is equally similar to the ringed point, more so "
        "along the arrow."
    )


def regions(spaces: Spaces, metric: Metric) -> Json:
    """The class that kNN predicts at each place of a plane that is the whole space."""
    (x, y, cells), run = spaces.cells(), spaces.cloud.run
    votes = run.scorer.predict(metric, cells, spaces.group).reshape(len(y), len(x))
    last = max(len(run.split.dataset.class_names) - 1, 1)
    colours = [[c / last, style.class_colour(c)] for c in range(last + 1)]
    return style.heat(x, y, votes.astype(np.uint8), colours, (0, last), opacity=0.2)
