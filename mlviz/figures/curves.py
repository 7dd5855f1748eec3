"""Risk, objective and kNN error against iterations. They are drawn once; a cursor moves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from mlviz.datasets.roles import has_queries
from mlviz.figures import style
from mlviz.figures.style import Json
from mlviz.runs.lmnn_baseline import ALONE, GLOBAL
from mlviz.runs.recording import Recording
from mlviz.runs.run import Score
from mlviz.runs.scores import MAJORITY
from mlviz.words import number, percent

TRAIN, HELD_OUT = style.ACCENT, "#d55e00"
TERM_COLOURS = ("#009e73", "#cc79a7", "#56b4e9")
SMALLEST_GAP = 1e-12


class Series(NamedTuple):
    label: str
    read: Callable[[Any], float]  # from a score
    colour: str
    dash: str = "solid"
    show: Callable[[float], str] = number
    axis: str = "y"
    stretches_axis: bool = True  # if not, it may lie off the chart, with its value in the legend


def _relative_gap(score: Score) -> float:
    if score.gap is None:
        return math.nan
    return score.gap / abs(score.objective) if score.gap and score.objective else 0.0


class Curves(ABC):
    """Some panels of series against the iterations of a run."""

    def __init__(self, run: Recording[Any]) -> None:
        self.run = run
        self.series = self._series()

    @abstractmethod
    def _series(self) -> dict[str, list[Series]]: ...

    @abstractmethod
    def titles(self) -> dict[str, str]: ...

    @abstractmethod
    def notes(self) -> dict[str, str]:
        """The fixed words under each panel."""

    def y_axis(self, name: str, values: list[np.ndarray]) -> Json:
        if name == "risk" and values:  # always linear, so that two runs' curves read alike
            return _linear_axis()
        return _error_axis(values) if name == "error" else _value_axis(values)

    def figures(self) -> dict[str, Json]:
        notes = self.notes()
        return {name: self._figure(name) | {"note": notes[name]} for name in self.series}

    def _figure(self, name: str) -> Json:
        curve, stride = self.run.curve, self.run.stride
        x = np.array([score.iteration for score in curve])
        traces, left = [], []
        for series in reversed(self.series[name]):  # the first is drawn on top
            y = np.array([series.read(score) for score in curve])
            if np.isnan(y).all():
                continue
            if series.axis == "y":
                left += [y] * series.stretches_axis
            else:
                y = np.maximum(y, SMALLEST_GAP)
            width = 2 if series.dash == "solid" else 1.3
            trace = style.lines([np.column_stack([x, y])], series.colour, width, series.dash)
            traces.append(trace | {"name": series.label, "yaxis": series.axis, "hoverinfo": "all"})

        title = "iteration" if stride == 1 else f"iteration (scored every {stride})"
        axes = {
            "xaxis": style.axis(
                title, range=[0, max(int(x[-1]), 1 if self.run.stop else 5) * 1.01], showline=True
            )
            | ({"dtick": 1} if x[-1] < 5 else {}),
            "yaxis": self.y_axis(name, left),
        }
        if has_gap := any(trace["yaxis"] == "y2" for trace in traces):
            gaps = np.array([_relative_gap(score) for score in curve])
            decades = np.log10(np.maximum(gaps[np.isfinite(gaps)], SMALLEST_GAP))
            low, high = math.floor(decades.min()), max(math.ceil(decades.max()), 0)
            axes["yaxis2"] = style.axis(
                "gap", type="log", overlaying="y", side="right", showgrid=False, tickmode="linear",
                range=[low - 0.1, high + 0.1], tick0=0, dtick=1 + (high - low) // 5,
                exponentformat="power",
            )  # fmt: skip
        layout = style.layout((42, 46 if has_gap else 10, 4, 30), **axes)
        return {"traces": traces, "layout": layout | {"hovermode": "x unified"}}

    def legends(self, score: Any) -> dict[str, Json]:
        """Each curve's name with its value at one step."""
        return {
            name: {
                "legend": [
                    style.key(series.label, series.colour, series.dash, series.show(value))
                    for series in all_series
                    if not math.isnan(value := series.read(score))
                ]
            }
            for name, all_series in self.series.items()
        }


class PlaygroundCurves(Curves):
    def _series(self) -> dict[str, list[Series]]:
        terms = list(self.run.curve[0].terms)
        return {
            "risk": [
                Series("training", lambda s: s.train_risk, TRAIN),
                Series("validation", lambda s: s.held_out_risk, HELD_OUT),
            ],
            "objective": [
                Series("total" if len(terms) > 1 else terms[0], lambda s: s.objective, style.INK),
                *(_term(name, place) for place, name in enumerate(terms) if len(terms) > 1),
                Series("gap", _relative_gap, style.MUTED, "dot", lambda v: number(v, 2), "y2"),
            ],
            "error": [
                Series("training", lambda s: s.train_error, TRAIN, show=percent),
                Series("validation", lambda s: s.validation_error, HELD_OUT, show=percent),
                Series(
                    "its classifier", lambda s: s.classifier_error, TERM_COLOURS[1], show=percent
                ),
                *baseline_series(self.run),
            ],
        }

    def titles(self) -> dict[str, str]:
        run = self.run
        goal = "maximised" if run.latest.problem.maximise else "minimised"
        goal = goal if run.latest.problem.optimised else "not optimised"
        return {
            "risk": "Risk (mean loss)",
            "objective": f"Objective ({goal})",
            "error": run.scorer.name[0].upper() + run.scorer.name[1:],
        }

    def notes(self) -> dict[str, str]:
        run = self.run
        risk, why = f"{run.learner.about.risk}.", run.scorer.no_held_out_risk
        risk = f"No held-out risk: {why}." if why else risk
        return {
            "risk": risk,
            "objective": "Duality gap: the best value is at most this share away."
            if any(score.gap is not None for score in run.curve)
            else "This solver cannot tell how far the best value is."
            if run.latest.problem.optimised
            else "Nothing is optimised.",
            "error": self._error_note(),
        }

    def _error_note(self) -> str:
        scorer = self.run.scorer
        n, unit = scorer.count(self.run.split.validation), scorer.unit
        if not scorer.count(scorer.scored_part):
            return "An error needs classes, triplets, or pairs of both kinds."
        if not n:
            return "No row is held out, and training errors are usually too low."
        if not next(iter(scorer.validation_baselines.values())):
            return f"These {n:,} validation {unit}s are too easy to show any gain."
        if has_queries(self.run.split.dataset):
            return f"How far down their own documents rank, for {n:,} validation queries."
        if self.run.split.dataset.scored_by_marks:
            return f"How often the far pair is the nearer one, among {n:,} validation marks."
        return f"Grey: without learning. One of {n:,} validation rows is {percent(1 / n)}."


def _term(name: str, place: int) -> Series:
    return Series(name, lambda score: score.terms[name], TERM_COLOURS[place % 3], "dash")


def baseline_series(run: Recording[Any]) -> list[Series]:
    def flat(name: str, error: float, dash: str) -> Series:
        if name == MAJORITY:  # two equal baselines, dashed and dotted, would pass for a dash-dot
            dash = "solid"
        look = (TERM_COLOURS[0], "dash") if name in (GLOBAL, ALONE) else (style.MUTED, dash)
        return Series(name, lambda _: error, *look, percent, stretches_axis=name != MAJORITY)

    errors = run.baselines(run.scorer.scored_part)
    return list(map(flat, errors, errors.values(), cycle(("dash", "dot", "dashdot"))))


def _error_axis(values: list[np.ndarray]) -> Json:
    top = 1.08 * float(np.max(values, initial=0.05))
    return style.axis(range=[-0.04 * top, top], tickformat=".3~%", nticks=6)


def _value_axis(values: list[np.ndarray]) -> Json:
    """Logarithmic where the leading curve, which comes last, spans too much for a linear axis."""
    if not values:
        return style.axis(visible=False)
    low, high = np.min(values[-1]), float(np.nanmax(values))
    if np.nanmin(values) >= 0 and low > 1e-9 * high and np.max(values[-1]) > 30 * low:
        ends = [math.log10(low / 5), math.log10(1.5 * high)]
        return style.axis(type="log", range=ends, dtick=1, exponentformat="power", minexponent=4)
    return _linear_axis()


def _linear_axis() -> Json:
    return style.axis(rangemode="tozero", nticks=6, exponentformat="e", minexponent=5)
