"""The learned space: where the points go, and what becomes of a grid."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.figures import style
from mlviz.figures.cloud import Neighbourhood
from mlviz.figures.contours import levels
from mlviz.figures.geometry import CIRCLE, square_grid
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.metrics import (
    Bilinear,
    CrossDomain,
    Diagonal,
    Local,
    Mahalanobis,
    Metric,
    Similarity,
    Warped,
    sphere_map_of,
    unwarp,
)
from mlviz.runs.flatten import ORIENTING_ROWS, Flat, flatten

EDGE = 1.1  # of the picture, where the training rows reach to 1
BEND_POINTS = 61  # along each line of a grid that bends


class Learned(NamedTuple):
    P: Floats  # every point's place
    under: list[Json]
    caption: str
    warning: str = ""  # the part of it that no other caption of this picture may leave out


def learned(
    spaces: Spaces, metric: Metric, orientation: Floats, near: Neighbourhood | None
) -> Learned:
    """`orientation` is the picture that this one is turned to match."""
    cloud, whole = spaces.cloud, metric
    metric = metric.within(spaces.group)
    if isinstance(metric, Local):
        metric = metric.at(cloud.X[[spaces.query]])
    inner = unwarp(metric)
    if isinstance(inner, CrossDomain) and not cloud.choosable.all():
        return _two_domains(spaces, metric)

    on_sphere = (L := sphere_map_of(metric)) is not None
    if L is not None and isinstance(metric, Warped) and len(L) == 2:
        caption = "Each point x is at Lx ÷ its length, on the unit circle. Only its angle counts."
        return Learned(metric.embed(cloud.X), [style.lines([CIRCLE], style.GRID, 1.2)], caption)

    if spaces.in_view.all():
        flat = flatten(metric, cloud.X[: cloud.n_seen], orientation)
    else:
        rows = np.flatnonzero(spaces.in_view[: cloud.n_seen])
        flat = flatten(
            metric, cloud.X[rows], spaces.P[rows[:ORIENTING_ROWS]] - spaces.P[rows].mean(axis=0)
        )
    P = flat.place(metric.embed(cloud.X))
    P[~spaces.in_view] = np.nan
    # An overfitted metric throws held-out points far out, and that is what there is to see.
    if (reach := np.quantile(np.hypot(*P[spaces.in_view].T), 0.98) / EDGE) > 1:
        P, flat = P / reach, flat._replace(zoom=flat.zoom / reach)
    traces = [] if on_sphere else _grid(spaces, metric, flat)
    warning, spread = "", np.linalg.eigvalsh(np.cov(P[spaces.in_view].T))
    if not spread.any():
        return Learned(P, [], "All points coincide.", "All points coincide.")
    if on_sphere:
        caption = "The mapped points lie on a sphere. This is its shadow on a plane."
    elif isinstance(inner, Bilinear | Diagonal | CrossDomain):
        warning = "Each point x is drawn at Mᵀx."
        caption = (
            "Each point x is drawn at Mᵀx: the direction in which it looks for similar points. "
            "Points drawn together choose the same neighbours."
        )
    elif isinstance(inner, Similarity):
        caption = "Here similarity is the dot product, so near need not mean similar."
    elif isinstance(inner, Mahalanobis) and (inner.spectrum < 0).any():
        caption = warning = "No stretch gives a negative d²: this shows M's positive part only."
    elif isinstance(whole, Local):
        caption = "No one map shows a local metric. This is space under the ringed point's matrix."
        warning = "No one map shows a local metric: this is one point's view."
        traces.append(cloud.ring(P, spaces.query))
    elif not isinstance(metric, Mahalanobis):
        caption = "The same points and a grid, where the method has moved them. The grid bends"
        folded = spread[0] < 0.01 * spread[1]
        caption += ", here almost onto one line: play from the start." if folded else "."
    else:
        caption = "The same points and a grid, stretched until the ellipses are circles."
        if spaces.p == 2:
            caption += " Ordinary kNN in this picture is kNN with the learned distance."
        elif near is not None:
            caption += " A point inside a circle may be far off in the hidden dimensions."
        if near is not None or spaces.p == 2:
            for level in levels(spaces, metric, near):
                radius = flat.zoom * np.sqrt(max(level.squared, 0))
                traces.append(level.curve([P[level.point] + radius * CIRCLE]))
    if (groups := cloud.run.split.dataset.groups) and not spaces.in_view.all():
        others = "; click another to see it" * (groups.target is None)
        only = f"Drawn: {groups.names[spaces.group]} only{others}."
        caption, warning = f"{only} {caption}", f"{only} {warning}".strip()
    if spaces.p > 2 or flat.kept < 0.995:
        caption += f" The two axes drawn hold {flat.kept:.0%} of the variance."
    return Learned(P, traces, caption, warning)


def _grid(spaces: Spaces, metric: Metric, flat: Flat) -> list[Json]:
    if isinstance(metric, Bilinear) and metric.reduction:
        return []  # a straight grid would not stay straight
    ends = square_grid(spaces.centre, spaces.half)
    if isinstance(metric, Warped):
        shares = np.linspace(0, 1, spaces.affordable(BEND_POINTS))[:, None]
        points = ends[:, :1] + shares * (ends[:, 1:] - ends[:, :1])
        images = metric.embed(spaces.lifted(points.reshape(-1, 2)))
        grid = flat.place(images).reshape(points.shape)
    else:
        corners = flat.place(metric.embed(spaces.lifted(np.eye(3, 2, -1))))
        grid = corners[0] + ends @ (corners[1:] - corners[0])
    return [style.lines(grid, style.GRID, 0.8)]


def _two_domains(spaces: Spaces, metric: Metric) -> Learned:
    """The source stays where it is, so it fixes the picture, and the target is carried into it."""
    cloud, target = spaces.cloud, spaces.cloud.choosable
    source, carried = metric.embed_references(cloud.X[~target]), metric.embed(cloud.X[target])
    axes = spaces.plane.basis.T
    if isinstance(metric, Warped):
        axes = np.eye(source.shape[1], 2)
    P = np.empty((len(target), 2))
    for rows, Z in ((~target, source @ axes), (target, carried @ axes)):
        P[rows] = Z / (np.quantile(np.hypot(*Z.T), 0.99) or 1)
    caption = (
        "Faint: the source. Strong: each target point z at Wz, scaled alike. It is most similar to "
        "the source points that lie farthest out in its direction."
    )
    return Learned(
        P,
        [style.lines(1.1 * np.array([[[-1, 0], [1, 0]], [[0, -1], [0, 1]]]), style.GRID, 0.8)],
        caption,
    )
