"""The player's scene on the High p page: a sparse matrix filling in, beside its guarantees."""

import math
from operator import attrgetter
from typing import Any

import numpy as np

from mlviz.figures import style
from mlviz.figures.curves import HELD_OUT, SMALLEST_GAP, TRAIN, Curves, Series, baseline_series
from mlviz.figures.matrix import MAX_SQUARES
from mlviz.figures.pattern import atom_rings, heaviest, pattern, ranked_bars, sparsity
from mlviz.figures.style import Json
from mlviz.metrics import SparseBilinear
from mlviz.metrics.atoms import Atom
from mlviz.player.base_scene import BaseScene
from mlviz.runs.view import View
from mlviz.step import Step
from mlviz.studies.growth_run import GrowthRun
from mlviz.studies.high_p import BYTES_A_NONZERO
from mlviz.words import counted, number, percent, size

LISTED = 12
GREEN = "#009e73"


def _sized(name: str, per_step: int, colour: str) -> tuple[Series, Series]:
    """A count, and the most that it can be."""
    most = f"≤ {per_step}(k + 1)" if per_step > 1 else "≤ k + 1"
    return (
        Series(name, attrgetter(name), colour, show="{:,}".format),
        Series(most, lambda s: per_step * (s.iteration + 1), colour, "dash", "{:,}".format),
    )


def _noise(n_rows: float) -> str:
    """Two standard errors of an error rate of 20%."""
    points = 200 * math.sqrt(0.2 * 0.8 / n_rows)
    return (
        f"on {n_rows:,} rows an error can be {max(round(points), 1)} points off by chance, and the "
        "star is the luckiest step"
    )


class GrowthCurves(Curves):
    run: GrowthRun

    def _series(self) -> dict[str, list[Series]]:
        counts = (("nonzeros", 4, TRAIN), ("features", 2, HELD_OUT), ("rank", 1, GREEN))
        actual, most = zip(*(_sized(*count) for count in counts), strict=True)
        return {
            "error": [
                Series("validation", lambda s: s.validation_error, HELD_OUT, show=percent),
                *baseline_series(self.run),
            ],
            "size": [*actual, *most],
            "gap": [
                Series("gap", lambda s: np.maximum(s.gap, SMALLEST_GAP), TRAIN),
                Series("bound", lambda s: s.error_bound, style.MUTED, "dash"),
                Series("loss", lambda s: max(s.objective, SMALLEST_GAP), style.INK, "dot"),
            ],
            "trade-off": [
                Series("held-out", lambda s: s.held_out_loss, HELD_OUT),
                Series("training", lambda s: s.objective, TRAIN, "dash"),
                Series("their difference", lambda s: s.held_out_loss - s.objective, GREEN, "dot"),
            ],
        }

    def titles(self) -> dict[str, str]:
        return {
            "error": f"{self.run.scorer.k}-NN error",
            "size": "Size of M, and its guarantees",
            "gap": "How far from the optimum" if self.run.certified else "Training loss",
            "trade-off": "Training and held-out loss",
        }

    def notes(self) -> dict[str, str]:
        best, n = self.run.best, len(self.run.split.validation.y)
        star = "early stopping" if self.run.stop else "best so far"
        return {
            "error": f"Star: {star}, step {best.iteration}, {percent(best.validation_error)}. Each "
            f"of the {n:,} rows counts {percent(1 / n)}.",
            "size": "Dashed: the most there can be after k steps.",
            "gap": "The loss is at most this far above its best value."
            if self.run.certified
            else "Only the exact search gives a duality gap and its bound.",
            "trade-off": "Mean loss. A growing difference means overfitting.",
        }

    def y_axis(self, name: str, values: list[np.ndarray]) -> Json:
        if name == "gap":
            decades = math.log10(np.nanmax(values) / np.nanmin(values))
            if decades < 2:
                return style.axis(rangemode="tozero", nticks=6)
            every = 1 + int(decades) // 5
            return style.axis(type="log", dtick=every, exponentformat="power", minexponent=3)
        if name == "trade-off":  # the first steps can be far worse than no similarity at all
            top = min(
                float(np.nanmax(values)), max(0.7, 1.5 * float(np.nanmax(np.array(values)[:, -1])))
            )
            return style.axis(range=[min(float(np.nanmin(values)), 0), 1.05 * top], nticks=6)
        return super().y_axis(name, values) if name == "error" else style.axis(rangemode="tozero")

    def figures(self) -> dict[str, Json]:
        figures, best = super().figures(), self.run.best
        star = {"symbol": "star", "size": 13, "color": style.INK}
        figures["error"]["traces"].append({
            "type": "scatter", "mode": "markers", "x": [best.iteration], "marker": star,
            "y": [best.validation_error], "hoverinfo": "skip", "cliponaxis": False,
        })  # fmt: skip
        figures["error"]["jump"] = {"label": "Go to the star", "step": best.iteration}
        return figures


class GrowthScene(BaseScene):
    run: GrowthRun

    def __init__(self, run: GrowthRun, view: View) -> None:
        super().__init__(run, view, GrowthCurves(run))
        self.names = run.split.feature_names

    def stage(self) -> Json:
        p = len(self.names)
        ends = [-0.03 * p, 1.03 * p]
        square: Json = {"showgrid": False, "constrain": "domain", "showline": True, "mirror": True}
        fixed = {"visible": False, "fixedrange": True}
        panels: dict[str, Any] = {
            "pattern": {
                "title": "Nonzeros of M",
                "layout": style.layout(
                    (34, 8, 16, 2),
                    xaxis=style.axis(range=ends, side="top", **square),
                    yaxis=style.axis(range=ends[::-1], scaleanchor="x", **square),
                ),
            },
            "pairs": {
                "title": "The heaviest pairs of features",
                "layout": style.layout(
                    (2, 2, 2, 2),
                    xaxis=fixed | {"range": [0, 1]},
                    yaxis=fixed | {"range": [LISTED - 0.5, -0.5]},
                ),
            },
        }
        for name, title in self.curves.titles().items():
            panels[name] = {"title": title, "curve": True, "top": name == "error"}
        return {"panels": panels, "controls": self._reveal_control(), "dark": style.DARK}

    def frame(self, step: Step, previous: Step | None) -> Json:
        metric, atom, p = step.metric, step.focus, len(self.names)
        assert isinstance(metric, SparseBilinear) and isinstance(atom, Atom)
        M = metric.M
        squares = f"The largest {MAX_SQUARES:,} are" if M.nnz > MAX_SQUARES else "Squares are"
        pairs = (
            f"The largest of M's {counted(step.facts['atoms'], 'atom')}. With +, two features "
            "count "
        )
        pairs += "as alike; with −, as opposites."
        if self.names[0][-1].isdigit() and self.names[-1].endswith(str(p)):
            pairs += " Choose Topics to see real words."
        panels = {
            "pattern": {
                "traces": [*pattern(M, self.names, MAX_SQUARES), atom_rings(atom, 13)],
                "caption": f"{sparsity(M)} {squares} enlarged: red +, blue −. Rings: this step.",
            },
            "pairs": {
                "traces": ranked_bars(heaviest(metric, self.names, LISTED)),
                "caption": pairs,
            },
            **self.curves.legends(self.run.score(step)),
        }
        experiment, split = self.run.experiment, self.run.split
        facts = {
            "Memory of M": f"{size(BYTES_A_NONZERO * M.nnz)}; dense, it would be {size(8 * p * p)}",
            "Training rows": f"{len(split.train.y):,}",
            "Search": experiment["search"],
            "λ": number(experiment["scale"], 6),
            "Noise": _noise(min(len(split.validation.y), len(split.test.y) or math.inf)),
        }
        return {
            "step": step.iteration,
            "sentence": self.run.learner.explain(step, previous, self.names),
            "phases": [],
            "panels": panels,
            "inspector": [{"label": k, "items": [], "remark": text} for k, text in facts.items()],
        }
