"""Which terms each scheme uses: on the n x n grid of pairs, and as edges between the points."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mlviz.arrays import Floats, Ints, dense
from mlviz.constraints.sampling import COMPLETE, INCOMPLETE, SUBSAMPLE
from mlviz.figures import style
from mlviz.figures.report import SCHEME_LOOKS, Chart, Report
from mlviz.figures.style import Json
from mlviz.runs.spread import Row
from mlviz.studies.large_n import Draws
from mlviz.studies.population import training_rows
from mlviz.words import counted


def report(study: Draws, rows: Sequence[Row]) -> Report:
    dataset, train, _ = training_rows(study.data)
    n, noun = study.n_points, {2: "pair", 3: "triplet"}[study.degree]
    X, y = dense(dataset.X[train[:n]]), dataset.y[train[:n]]
    left, sizes, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    P, tuples = left[:, :2] * sizes[:2], study.tuples()
    used = {scheme: len(np.unique(chosen)) for scheme, chosen in tuples.items()}
    titles = {
        COMPLETE: f"Complete: all {counted(len(tuples[COMPLETE]), noun)}",
        SUBSAMPLE: f"Subsample: {counted(study.budget, noun)} of {used[SUBSAMPLE]} points",
        INCOMPLETE: f"Incomplete: {counted(study.budget, f'random {noun}')}",
    }
    captions = {
        COMPLETE: "Cell (i, j) is the pair of points i and j."
        if study.degree == 2
        else "A triplet marks its three pairs; full colour means three triplets or more.",
        SUBSAMPLE: "The same few rows and columns, again and again.",
        INCOMPLETE: f"Spread over the grid. Drawn with replacement, so a {noun} may repeat.",
    }
    grids = [
        Chart(titles[scheme], captions[scheme], *_grid(chosen, n, SCHEME_LOOKS[scheme].colour))
        for scheme, chosen in tuples.items()
    ]
    graphs = [
        Chart(
            f"They touch {used[scheme]} of {n} points",
            "The points on their top two principal axes, marked by class."
            if scheme == COMPLETE
            else "Faint points play no part. The most used point is in "
            f"{counted(np.bincount(chosen.ravel()).max(), noun)}.",
            *_graph(chosen, P, y, SCHEME_LOOKS[scheme].colour),
        )
        for scheme, chosen in tuples.items()
    ]
    finding = (
        f"For the same {counted(study.budget, noun)}, the subsample uses {used[SUBSAMPLE]} points "
        f"and this random draw from {used[INCOMPLETE]}. All {len(train):,} training points would "
        f"have {counted(math.comb(len(train), study.degree), noun)}."
    )
    return Report(finding, grids + graphs, height=240)


def _edges(tuples: Ints) -> Ints:
    return np.vstack([tuples[:, ends] for ends in combinations(range(tuples.shape[1]), 2)])


def _grid(tuples: Ints, n: int, colour: str) -> tuple[list[Json], Json]:
    counts = np.zeros((n, n))
    np.add.at(counts, tuple(np.sort(_edges(tuples), axis=1).T), 1)
    counts[np.tril_indices(n)] = np.nan  # (j, i) is the same pair, and (i, i) is none
    darkest = 1 if tuples.shape[1] == 2 else 3
    cells = {
        "type": "heatmap", "z": counts, "zmin": 0, "zmax": darkest,
        "colorscale": [[0, style.FAINT], [1, colour]], "showscale": False, "xgap": 1, "ygap": 1,
        "hovertemplate": "points %{y} and %{x}: used %{z} times<extra></extra>",
        "hoverongaps": False,
    }  # fmt: skip
    square: Json = {"showgrid": False, "constrain": "domain", "ticks": ""}
    x = style.axis("point j", range=[-0.5, n - 0.5], side="top", **square)
    y = style.axis("point i", range=[n - 0.5, -0.5], scaleanchor="x", side="right", **square)
    return [cells], style.layout((10, 36, 32, 2), xaxis=x, yaxis=y)


def _graph(tuples: Ints, P: Floats, y: Ints, colour: str) -> tuple[list[Json], Json]:
    edges = np.unique(np.sort(_edges(tuples), axis=1), axis=0)
    traces = [style.lines(P[edges], colour, 1.3, opacity=min(0.9, 4 / len(edges) ** 0.5))]
    if tuples.shape[1] == 3 and len(tuples) <= 60:
        fill: Json = {"fill": "toself", "fillcolor": colour, "opacity": 0.06}
        traces += [
            style.lines([P[[*corners, corners[0]]]], colour, 0, **fill) for corners in tuples
        ]
    marker = {
        "color": [style.class_colour(c) for c in y], "symbol": [style.class_symbol(c) for c in y],
        "size": 9, "opacity": np.where(np.isin(np.arange(len(y)), tuples), 1, 0.25).tolist(),
    }  # fmt: skip
    traces.append({
        "type": "scatter", "mode": "markers", "x": P[:, 0], "y": P[:, 1], "marker": marker,
        "text": [f"point {i}, class {c}" for i, c in enumerate(y)], "hoverinfo": "text",
    })  # fmt: skip
    hidden = {"visible": False}
    return traces, style.layout((4, 4, 4, 4), xaxis=hidden, yaxis=hidden | {"scaleanchor": "x"})
