"""Pictures of a large sparse matrix: where its nonzeros are, and what its heaviest parts mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.figures import style
from mlviz.figures.style import Json
from mlviz.metrics import Diagonal, SparseBilinear
from mlviz.metrics.atoms import Atom
from mlviz.words import counted, number


def sparsity(M: sparse.csr_array) -> str:
    p, used = M.shape[0], len(np.unique(M.indices))
    return (
        f"{counted(M.nnz, 'nonzero')} among {p:,} × {p:,} entries, using "
        f"{counted(used, 'feature')}."
    )


def pattern(M: sparse.csr_array, names: Sequence[str], most: int) -> list[Json]:
    """A square for each of the `most` largest entries."""
    entries, traces = M.tocoo(), []
    largest = np.sort(np.argsort(-np.abs(entries.data), kind="stable")[:most])
    for colour, sign in ((style.POSITIVE, 1), (style.NEGATIVE, -1)):
        chosen = largest[sign * entries.data[largest] > 0]
        rows, columns = entries.row[chosen], entries.col[chosen]
        cells = zip(rows.tolist(), columns.tolist(), entries.data[chosen].tolist(), strict=True)
        texts = [f"{names[a]} × {names[b]}: {value:.3g}" for a, b, value in cells]
        traces.append({
            "type": "scatter", "mode": "markers", "x": columns, "y": rows, "hoverinfo": "text",
            "marker": {"symbol": "square", "size": 4, "color": colour},
            "text": [style.plain(text, 80) for text in texts],
        })  # fmt: skip
    return traces


def atom_rings(atom: Atom, size: float) -> Json:
    a, b, _ = atom
    return style.rings(
        np.array([[a, a], [a, b], [b, a], [b, b]], dtype=float), style.INK, size, 1.8
    )


def heaviest(
    metric: SparseBilinear | Diagonal, names: Sequence[str], count: int
) -> list[tuple[str, float]]:
    """The words and sizes of the largest atoms or weights."""
    if isinstance(metric, Diagonal):
        top = np.argsort(-np.abs(metric.weights), kind="stable")[:count]
        parts = zip(metric.features[top].tolist(), metric.weights[top].tolist(), strict=True)
        return [(f"{number(w, 2)}  {names[a]}", abs(w)) for a, w in parts]
    ranked = sorted(metric.weights().items(), key=lambda item: -item[1])[:count]
    return [
        (f"{w:.{0 if w >= 0.095 else 1}%}  {names[a]} {'+' if sign > 0 else '−'} {names[b]}", w)
        for (a, b, sign), w in ranked
    ]


def ranked_bars(ranked: Sequence[tuple[str, float]], **axes: Any) -> list[Json]:
    """Labelled bars, one a row, for an x axis from 0 to 1."""
    places, texts = np.arange(len(ranked)), [text for text, _ in ranked]
    ends = [
        np.array([[0.3 * (1 - size / ranked[0][1]), place], [0.3, place]])
        for place, (_, size) in enumerate(ranked)
    ]
    return [
        style.lines(ends, style.ACCENT, 7, **axes),
        style.labels(0.31 + 0 * places, places, texts, textposition="middle right", **axes),
    ]
