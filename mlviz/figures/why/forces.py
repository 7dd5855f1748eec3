"""Pull and push: lines between the pairs, arrows on the points, and the next ellipse."""

from collections.abc import Sequence

import numpy as np

from mlviz.arrays import Floats
from mlviz.figures import style
from mlviz.figures.geometry import arrow_paths, contour
from mlviz.figures.overlays import Key
from mlviz.figures.style import Json
from mlviz.why.base import Weights
from mlviz.why.cause import forces

PULL, PUSH = style.ACCENT, style.WARNING
MAX_LINES = 120  # of each group
WIDTHS = ((0.0, 0.25, 0.7), (0.25, 0.6, 1.3), (0.6, np.inf, 2.2))  # shares of the largest weight
ARROW = 0.22  # the length of a long one, where the picture's half-width is 1
MAX_ARROWS = 200


def pair_lines(P: Floats, weights: Weights, row: int | None) -> tuple[list[Json], list[Key]]:
    """Those of `row` alone, if it is given. A line's `groups` tie it to the formula."""
    tables = {}
    for name, W in weights.items():
        tables[name] = np.triu(W + W.T, 1)
        if row is not None:
            tables[name] = tables[name] * (np.arange(len(W)) == row)[:, None]
            tables[name][:row, row] = (W + W.T)[:row, row]
    largest = max(float(np.abs(W).max()) for W in tables.values()) or 1
    traces, cut = [], set[int]()
    for name, W in tables.items():
        pairs = np.argwhere(np.abs(W) > 1e-3 * largest)
        shares = W[tuple(pairs.T)] / largest
        order = np.argsort(
            -np.abs(shares), kind="stable"
        )  # the rows are shuffled, so ties are fair
        cut |= set(np.sign(shares[order[MAX_LINES:]]).tolist())
        pairs, shares = pairs[order[:MAX_LINES]], shares[order[:MAX_LINES]]
        for sign, colour in ((1, PULL), (-1, PUSH)):
            for low, high, width in WIDTHS:
                if (band := (low < sign * shares) & (sign * shares <= high)).any():
                    trace = style.segments(P[pairs[band]], colour, width)
                    trace["line"]["dash"] = "solid" if sign > 0 else "dot"
                    traces.append(trace | {"opacity": 0.6, "meta": {"groups": [name]}})
    pull, push = (name + " (some)" * (sign in cut) for name, sign in (("pull", 1), ("push", -1)))
    return traces, [Key(pull, PULL, "solid"), Key(push, PUSH, "dot")]


def point_arrows(P: Floats, weights: Weights) -> list[Json]:
    """On each training point, the sum of its pulls and the sum of its pushes."""
    W = np.sum([*weights.values()], axis=0)
    Z = P[: len(W)]
    shown = np.flatnonzero(np.isfinite(Z[:, 0]))[:MAX_ARROWS]
    sums = [forces(np.nan_to_num(Z), part)[shown] for part in (np.maximum(W, 0), np.minimum(W, 0))]
    scale = ARROW / (max(np.quantile(np.hypot(*each.T), 0.95) for each in sums) or 1)
    traces = []
    for sign, colour, each in zip((1, -1), (PULL, PUSH), sums, strict=True):
        groups = [name for name, part in weights.items() if (sign * part > 0).any()]
        seen = scale * np.hypot(*each.T) > ARROW / 20
        starts = Z[shown[seen]]
        path = arrow_paths(starts, starts + scale * each[seen], ARROW / 5)
        traces.append(style.lines([path], colour, 1.5, meta={"groups": groups}))
    return traces


def ellipses(centre: Floats, blocks: Sequence[Floats], level: float, reach: float) -> list[Json]:
    """One d² under this step's matrix, and dashed under the next one's, if there is one."""
    return [
        style.lines([centre + path for path in contour(B, level, reach)[1]], colour, width, dash)
        for B, (colour, width, dash) in zip(
            blocks, ((style.INK, 1.6, "solid"), (style.INK, 1.3, "dash")), strict=False
        )
    ]


def lettered(P: Floats, letters: Sequence[str], size: float, offset: float) -> list[Json]:
    """An example's points, joined to its first and named by their letters."""
    away = P - P.mean(axis=0) + [0, 1e-9]
    x, y = (P + offset * away / np.hypot(*away.T)[:, None]).T
    spokes = [np.array([P[0], end]) for end in P[1:]]
    return [
        style.lines(spokes, style.INK, 1.2),
        style.rings(P, style.INK, size + 7, 2),
        style.labels(x, y, letters, style.INK, 17),
    ]
