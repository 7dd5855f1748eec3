"""The matrix M: a heat map with its eigenvalues, or the pattern of a large sparse one."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Rows, dense
from mlviz.figures import style
from mlviz.figures.pattern import atom_rings, heaviest, pattern, ranked_bars, sparsity
from mlviz.figures.style import Json
from mlviz.metrics import (
    NEGLIGIBLE,
    Bilinear,
    CrossDomain,
    Diagonal,
    Mahalanobis,
    Metric,
    SparseBilinear,
)
from mlviz.metrics.atoms import Atom
from mlviz.step import Step
from mlviz.words import number

MAX_CELLS = 64  # a sparse matrix with more features is drawn as a pattern
MAX_NAMES = 16
MAX_SQUARES, MAX_DIAGONAL_SQUARES = 4000, 400  # in a pattern
HEAVIEST = 4  # atoms or weights listed under a pattern
SECOND: Json = {"xaxis": "x2", "yaxis": "y2"}


class Matrix:
    def __init__(
        self, names: Sequence[str], example: Metric, indefinite: bool, *, with_spectrum: bool
    ) -> None:
        self.with_spectrum = with_spectrum
        if isinstance(example, Bilinear) and example.reduction:
            names = example.reduction.names
        self.names, self.p = names, len(names)
        self.as_pattern = isinstance(example, SparseBilinear | Diagonal) and self.p > MAX_CELLS
        self.signed = isinstance(example, Diagonal) or (
            indefinite and isinstance(example, Mahalanobis)
        )
        free = isinstance(example, Bilinear | CrossDomain)
        self.spectrum = "singular values" if free else "eigenvalues"
        self.letter = "W" if isinstance(example, CrossDomain) else "M"

    def panel(self) -> Json:
        square: Json = {"showgrid": False, "constrain": "domain", "showline": True, "mirror": True}
        ends = [-0.03 * self.p, 1.03 * self.p] if self.as_pattern else [-0.5, self.p - 0.5]
        x = style.axis(range=ends, side="top", **square)
        y = style.axis(range=ends[::-1], scaleanchor="x", domain=[0.25, 1], **square)
        fixed: Json = {"showgrid": False, "fixedrange": True}
        if self.as_pattern:
            x2 = {"range": [0, 1], "visible": False, "anchor": "y2", **fixed}
            y2 = {"range": [HEAVIEST - 0.5, -0.5], "visible": False, "domain": [0, 0.23], **fixed}
            margins = (34, 8, 16, 2)
            bases = {}
        else:
            x2 = style.axis(range=[0.4, self.p + 0.6], anchor="y2", showticklabels=False, **fixed)
            x2["title"]["text"] = f"{self.spectrum} ÷ the largest"
            y2 = style.axis(range=[-1.05 if self.signed else 0, 1.05], domain=[0, 0.2], **fixed)
            y2 |= {"tickvals": [-1, 0, 1], "zeroline": True, "zerolinecolor": style.GRID}
            shown = [style.plain(name, 17) for name in self.names]
            longest = max(map(len, shown))
            # Where not every name fits, Plotly picks some; zooming in shows the others.
            named: Json = {"labelalias": {str(a): name for a, name in enumerate(shown)}}
            named |= {"dtick": 1} if self.p <= MAX_NAMES else {"nticks": MAX_NAMES + 2}
            y |= named
            x |= named | {"showticklabels": longest * self.p <= 36}  # columns repeat the rows
            margins = (max(30, 10 + 5 * longest), 44, 16, 20)
            bases = {"cells": self._cells()}
        layout = style.layout(margins, xaxis=x, yaxis=y, xaxis2=x2, yaxis2=y2 | {"anchor": "x2"})
        if not (self.as_pattern or self.with_spectrum):
            layout = style.layout((*margins[:3], 2), xaxis=x, yaxis=y | {"domain": [0, 1]})
        return {"title": f"Matrix {self.letter}", "layout": layout, "bases": bases}

    @staticmethod
    def hide_scale(panel: Json) -> None:
        """For a matrix so small that its cells hold their numbers."""
        panel["bases"]["cells"]["showscale"] = False
        panel["layout"]["margin"]["r"] = 8

    def _cells(self) -> Json:
        names = [style.plain(name, 30) for name in self.names]
        bar = {"thickness": 8, "y": 1, "yanchor": "top", "outlinewidth": 0, "xpad": 4}
        bar |= {
            "len": 0.7 if self.with_spectrum else 1,
            "tickvals": [-1, 0, 1],
            "tickfont": {"size": 10},
        }
        return {
            "type": "heatmap", "x": np.arange(self.p), "y": np.arange(self.p),
            "zmin": -1, "zmax": 1, "colorscale": style.DIVERGING, "colorbar": bar,
            "text": [[f"{a} × {b}" for b in names] for a in names],
        }  # fmt: skip

    def frame(self, step: Step, metric: Metric) -> Json:
        assert isinstance(metric, Mahalanobis | SparseBilinear | Bilinear | Diagonal | CrossDomain)
        M: Rows = metric.M
        most = MAX_DIAGONAL_SQUARES if isinstance(metric, Diagonal) else MAX_SQUARES
        if isinstance(metric, SparseBilinear | Diagonal) and self.as_pattern:
            bars = ranked_bars(heaviest(metric, self.names, HEAVIEST), **SECOND)
            traces, caption = pattern(M, self.names, most) + bars, ""
        else:
            traces, caption = self._heat_map(dense(M), count_zeros=not sparse.issparse(M))
        if sparse.issparse(M):
            caption += f" {sparsity(M)}"
            if self.as_pattern:
                caption += f" The largest {most:,} are drawn" if M.nnz > most else " Squares are"
                caption += " enlarged: red +, blue −. Bars: the heaviest."
        if isinstance(step.focus, Atom):
            traces.append(atom_rings(step.focus, 40 if self.p <= 4 else 13))
        return {"traces": traces, "caption": caption.strip()}

    def _heat_map(self, M: Floats, *, count_zeros: bool) -> tuple[list[Json], str]:
        symmetric = self.spectrum == "eigenvalues"
        values = Mahalanobis(M).spectrum if symmetric else np.linalg.svd(M, compute_uv=False)
        values = np.where(np.abs(values) > NEGLIGIBLE * np.abs(values).max(), values, 0.0)
        largest, top = float(np.abs(M).max()), float(np.abs(values).max())
        hover = f"%{{text}}<br>%{{z:.3f}} × {largest:.4g}<extra></extra>"
        bars = {
            "type": "bar", "x": np.arange(1, self.p + 1), "y": values / (top or 1), "width": 0.8,
            "marker": {"color": np.where(values < 0, style.WARNING, style.ACCENT).tolist()},
            "hovertemplate": f"%{{y:.3g}} × {top:.4g}<extra></extra>", **SECOND,
        }  # fmt: skip
        traces: list[Json] = [{"base": "cells", "z": M / (largest or 1), "hovertemplate": hover}]
        traces += [bars] * self.with_spectrum
        if self.p <= 4:
            y, x = np.indices(M.shape).reshape(2, -1)
            colours = np.where(np.abs(M.ravel()) > 0.6 * largest, style.PAPER, style.INK).tolist()
            texts = [number(value, 3 if self.p == 2 else 2) for value in M.ravel().tolist()]
            traces.append(style.labels(x, y, texts, colours, 13 if self.p == 2 else 10))
        caption = f"Colour: each entry ÷ the largest, {number(largest, 3)}. "
        if not self.with_spectrum:
            zeros = int((M == 0).sum())
            caption += f"Zeros: {zeros:,} of {M.size:,}." * bool(zeros and count_zeros)
            return traces, f"The weight of each pair of features. {caption}"
        if not symmetric:
            skew = np.linalg.norm(M - M.T) / 2 / (np.linalg.norm(M) or 1)
            caption += f"Its asymmetric part is {skew:.0%} of its size. "
        caption += f"Rank {np.count_nonzero(values)} of {self.p}; {self.spectrum} "
        return (
            traces,
            f"{caption}{number(float(values[0]), 3)} down to {number(float(values[-1]), 3)}.",
        )
