"""The pictures of an exercise that is written in TOML."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mlviz.arrays import Floats, dense, evenly
from mlviz.classroom.bars import bar_chart
from mlviz.classroom.exercises.from_toml.definition import Setting
from mlviz.classroom.exercises.from_toml.numbers import Numbers
from mlviz.classroom.exercises.from_toml.schema import ChartSpec, TuneFile
from mlviz.classroom.exercises.from_toml.values import STEP
from mlviz.classroom.measuring import metric_of
from mlviz.datasets.split import Split
from mlviz.errors import InputError
from mlviz.figures import style
from mlviz.figures.geometry import Plane
from mlviz.figures.report import Chart, Look, axes, class_dots, curve, level
from mlviz.figures.style import Json
from mlviz.metrics import Mahalanobis, Metric, Warped
from mlviz.runs.flatten import flatten
from mlviz.runs.link import Link
from mlviz.words import shortened

MAX_DOTS, MAX_FEATURES, MAX_KEYS = 600, 40, 12
GLYPHS = dict(zip(style.SYMBOLS, "●■▲◆✚▼", strict=True))


@dataclass(frozen=True)
class ClassChart(Chart):
    """Its one trace holds every class, so that none is drawn over the others."""

    classes: tuple[tuple[int, str], ...] = ()

    @property
    def keys(self) -> list[Json]:
        return [
            {
                "label": name,
                "colour": style.class_colour(label),
                "dash": "",
                "glyph": GLYPHS[style.class_symbol(label)],
            }
            for label, name in self.classes
        ]


def charts(numbers: Numbers, setting: Setting, revealed: bool) -> list[Chart]:
    spec = numbers.file.spec
    wanted = spec.charts
    if wanted is None:  # what was learned could give the answer away, unless it is being tuned
        learned = ChartSpec("learned", after=not isinstance(spec, TuneFile))
        wanted = (ChartSpec("data"), learned) * bool(spec.runs)
    found = (
        _chart(numbers, f"charts no. {place}", chart, setting, revealed)
        for place, chart in enumerate(wanted, 1)
        if revealed or not chart.after
    )
    drawn = list(found)
    if spec.charts is not None and None in drawn:
        raise InputError("The run has no such picture: its method learns no one matrix or map.")
    return [chart for chart in drawn if chart]


def _chart(
    numbers: Numbers, field: str, spec: ChartSpec, setting: Setting, revealed: bool
) -> Chart | None:
    title = numbers.filled(f"{field}.title", spec.title, setting)
    if spec.shows == "bars":
        value_of = partial(numbers.value, f"{field}.bars", setting=setting)
        return bar_chart(title, spec.bars, value_of, in_percent=spec.percent)
    if spec.shows == "curve":
        return _curve(numbers, field, spec, title, setting, revealed)
    link = numbers.link(run := spec.run or numbers.first, setting)
    split = link.experiment.split()
    if spec.shows == "data":
        return _data(title or "The data", link, split)
    metric = metric_of(link, numbers.stops(run))
    if spec.shows == "matrix":
        return _matrix(title or "The matrix M", metric, split)
    return _learned(title or "The learned space", metric, split)


def _curve(
    numbers: Numbers, field: str, spec: ChartSpec, title: str, setting: Setting, revealed: bool
) -> Chart:
    """Against the first knob. Other settings show only with the solution, or as earlier steps."""
    name, knob = next(iter(numbers.file.knobs.items()))
    keys, at = list(knob.values), list(knob.values).index(setting[0])
    x: list[float] = list(range(len(keys))) if knob.control.choices else list(map(float, keys))
    seen = range(at + 1) if name == STEP else range(len(keys)) if revealed else [at]
    y = [numbers.value(f"{field}.value", spec.value, (keys[i], *setting[1:])) for i in seen]
    traces = [curve([x[i] for i in seen], y, Look("this run", style.ACCENT), "lines+markers")]
    if spec.limit != "":
        limit = numbers.value(f"{field}.limit", spec.limit, setting)
        traces.append(level((x[0], x[-1]), limit, "the limit"))
    margin = 0.04 * (x[-1] - x[0])
    across = style.axis(knob.control.label, range=[x[0] - margin, x[-1] + margin])
    if knob.control.choices:
        across |= {"tickvals": x, "ticktext": [style.plain(knob.words(key)) for key in keys]}
        traces[0] |= {"hovertemplate": "%{y:.4~g}<extra></extra>"}
    up = style.axis(rangemode="tozero", **({"tickformat": ".1~%"} if spec.percent else {}))
    return Chart(title or spec.value, "", traces, axes(across, up))


def _data(title: str, link: Link, split: Split) -> Chart:
    X, names, view = split.train.X, split.feature_names, link.view
    if len(names) < 2:
        raise InputError("A picture of the data needs two features.")
    features = link.experiment.source().plane if None in (view.x, view.y) else (view.x, view.y)
    chosen = [a for a in features or () if a is not None and a < len(names)]
    if len(chosen) == 2 or len(names) == 2:
        chosen = chosen if len(chosen) == 2 else [0, 1]
        return _dots(title, dense(X[:, chosen]), split, [names[a] for a in chosen])
    points = Plane.of_principal_axes(X).place(X)
    return _dots(title, points, split, ["principal axis 1", "principal axis 2"])


def _learned(title: str, metric: Metric, split: Split) -> Chart | None:
    if not isinstance(metric, Mahalanobis | Warped):
        return None
    X = split.train.X
    points = flatten(metric, X, None).place(metric.embed(X))
    return _dots(title, points, split, ["learned axis 1", "learned axis 2"])


def _dots(title: str, points: Floats, split: Split, names: list[str]) -> Chart:
    y, classes = split.train.y, split.dataset.class_names
    some, low, high = evenly(len(y), MAX_DOTS), points.min(axis=0), points.max(axis=0)
    margin = 0.05 * ((high - low).max() or 1)
    layout = style.plane_layout(names, np.c_[low - margin, high + margin].tolist(), fill=True)
    dots = class_dots(points[some], y[some], size=7 if len(y) < 300 else 5)
    called = {a: classes[a] if a >= 0 else "no label" for a in np.unique(y[some]).tolist()}
    dots |= {"text": [style.plain(called[label]) for label in y[some]], "hoverinfo": "text"}
    keys = tuple((a, shortened(name, 30)) for a, name in called.items() if len(called) <= MAX_KEYS)
    caption = "The training rows, coloured by class." + " Point at one for its class." * (not keys)
    return ClassChart(title, caption, [dots], layout, classes=keys)


def _matrix(title: str, metric: Metric, split: Split) -> Chart | None:
    names = split.feature_names
    if (M := getattr(metric, "M", None)) is None or M.shape != (len(names),) * 2:
        return None
    sizes = np.asarray(abs(M).sum(axis=0)).ravel()
    kept = np.sort(np.argsort(-sizes, kind="stable")[:MAX_FEATURES])
    entries, places = dense(M[kept][:, kept]), list(range(len(kept)))
    shades = np.sign(entries) * np.sqrt(np.abs(entries) / (np.abs(entries).max() or 1))
    ticks = {"tickvals": places, "ticktext": [style.plain(names[a], 20) for a in kept.tolist()]}
    axis = style.axis(showgrid=False, constrain="domain", automargin=True) | ticks
    down = axis | {"autorange": "reversed", "scaleanchor": "x"}
    caption = "Red is positive, blue negative; shaded by square root, so that small entries show."
    caption += f" The {len(kept)} features with the largest entries." * (len(kept) < len(names))
    heat = style.heat(places, places, shades, xgap=1, ygap=1)
    return Chart(title, caption, [heat], style.layout((6, 6, 4, 6), xaxis=axis, yaxis=down), False)
