"""An exercise's picture: its question, then the student's mistake, and at last the truth."""

from collections.abc import Sequence
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.classroom.exercises.base import Answer, Exercise, squared
from mlviz.classroom.exercises.budget import REPEATS, Budget
from mlviz.classroom.exercises.choices import MAX_NONZEROS, Penalty, Ship, Stopping
from mlviz.classroom.exercises.distances import Matrices, Nearest
from mlviz.classroom.exercises.lines import Projection, SquaredDistance
from mlviz.classroom.exercises.metrics import Ellipse, Pairs
from mlviz.classroom.exercises.steps import BregmanStep, Impostors
from mlviz.classroom.expression import evaluate
from mlviz.figures import style
from mlviz.figures.geometry import contour
from mlviz.figures.report import (
    GREEN,
    ORANGE,
    Chart,
    Look,
    Report,
    axes,
    class_dots,
    curve,
    level,
)
from mlviz.figures.style import Json
from mlviz.words import counted, percent

ORIGIN, EYE = np.zeros((1, 2)), np.eye(2)


class State(NamedTuple):
    answer: Answer  # the latest one; for tuning, the controls as they are now
    mistake: str
    revealed: bool


def draw(exercise: Exercise, state: State) -> Report:
    charts = _charts(exercise, state)
    across = 2 if len(charts) > 2 else 1
    return Report("", charts, columns=across, height=400 if len(charts) == 1 else 200)


@singledispatch
def _charts(exercise: Exercise, state: State) -> list[Chart]:
    raise NotImplementedError


def _plane(title: str, caption: str, traces: list[Json], reach: float, rise: float = 0) -> Chart:
    ranges = [(-reach, reach), (-(rise or reach), rise or reach)]
    layout = style.plane_layout(("x₁", "x₂"), ranges, fill=True)
    return Chart(title, caption, traces, layout, legend=False)


def _ring(M: Floats, value: float, colour: str = style.ACCENT, dash: str = "solid") -> Json:
    return style.lines(contour(M, value, 100)[1], colour, 2, dash)


def _named(points: Floats, names: Sequence[str]) -> Json:
    spaced = [f" {name}" for name in names]
    return style.labels(points[:, 0], points[:, 1], spaced, size=15, textposition="top right")


def _bars(names: Sequence[str], values: Sequence[float], look: Look) -> Json:
    marker = {"color": look.colour, "pattern": {"shape": "/" * (look.dash != "solid")}}
    return {"type": "bar", "x": list(names), "y": list(values), "name": look.name, "marker": marker}


@_charts.register
def _(exercise: Nearest, state: State) -> list[Chart]:
    points, caption = exercise.points, "The star is the query."
    traces = [style.dots(ORIGIN, style.INK, 14, "star"), style.dots(points, style.MUTED, 10)]
    if (rival := exercise.rivals.get(state.mistake)) is not None:
        traces.append(_ring(rival, squared(points, rival).min(), style.WARNING, "dash"))
        caption += " Dashed: the metric that your answer fits."
    if state.revealed:
        traces.append(_ring(exercise.M, squared(points, exercise.M).min()))
        caption += " Solid: all places as far as the nearest point, under M."
    return [_plane("The points", caption, [*traces, _named(points, exercise.names)], 5)]


@_charts.register
def _(exercise: Matrices, state: State) -> list[Chart]:
    meanings = {
        "ellipse": "An ellipse: a metric.",
        "band": "A band: d = 0 along its middle.",
        "hyperbola": "A hyperbola: d² < 0 where it opens.",
    }
    return [
        _plane(f"{name}: where d² = 1", meanings[contour(M, 1, 100)[0]], [_ring(M, 1)], 2)
        for name, M in exercise.matrices.items()
        if state.revealed
    ]


@_charts.register
def _(exercise: SquaredDistance, state: State) -> list[Chart]:
    """On square maps, where a transposed L has a value too."""
    if not state.mistake:
        return []
    cases, names = exercise.lenient, [f"case {i + 1}" for i in range(len(exercise.lenient))]
    theirs = [evaluate(state.answer["line"], case).item() for case in cases]
    truth = [exercise.truth(case).item() for case in cases]
    traces = [
        _bars(names, truth, Look("d²", style.ACCENT)),
        _bars(names, theirs, Look("your line", ORANGE, dash="dash")),
    ]
    caption = "L is square in these, so that even a transposed one gives a number."
    return [Chart("Your line on random cases", caption, traces, axes(style.axis(), style.axis()))]


@_charts.register
def _(exercise: Projection, state: State) -> list[Chart]:
    case, names = exercise.example, ["smallest", "middle", "largest"]
    shown = [(case["M"], Look("M", style.MUTED))]
    if state.mistake:
        theirs = evaluate(state.answer["line"], case).squeeze()
        shown.append((theirs, Look("your line", ORANGE, dash="dash")))
    if state.revealed:
        shown.append((exercise.truth(case), Look("the projection", style.ACCENT)))
    traces = [_bars(names, np.linalg.eigvalsh(A).tolist(), look) for A, look in shown]
    caption = " ".join(
        f"{look.name.capitalize()} is {np.linalg.norm(A - case['M']):.2f} away from M."
        for A, look in shown[1:]
    )
    layout = axes(style.axis(), style.axis("eigenvalue", zeroline=True))
    return [Chart("The example's eigenvalues", caption, traces, layout)]


@_charts.register
def _(exercise: Ellipse, state: State) -> list[Chart]:
    angle, stretch = state.answer["angle"], state.answer["stretch"]
    train = exercise.prepared.split.train
    rings = contour(exercise.matrix(angle, stretch), 4 / stretch, 100)[1]
    centre = train.X.mean(axis=0)
    traces = [class_dots(train.X - centre, train.y, size=6), style.lines(rings, style.ACCENT, 2)]
    title = f"Validation error: {percent(exercise.error(angle, stretch))}"
    caption = (
        "The training rows. Everything on the ellipse is equally far from its centre. The circle, "
        f"which is the Euclidean distance, errs {percent(exercise.error(0, 1))}. Drag to zoom."
    )
    return [_plane(title, caption, traces, *(np.abs(train.X - centre).max(axis=0) + 1))]


@_charts.register
def _(exercise: Pairs, state: State) -> list[Chart]:
    X, pairs = exercise.X, exercise.read(state.answer)
    found, ari = exercise.learn(*pairs)
    lettered = X[rows := list(exercise.rows.values())]
    outward = lettered - [X[exercise.blob == blob].mean(axis=0) for blob in exercise.blob[rows]]
    beside = lettered + 0.45 * outward / np.linalg.norm(outward, axis=1, keepdims=True)
    traces = [
        *(style.lines(X[ends], style.PAIR_LINES[s][0], 2, style.PAIR_LINES[s][1])
          for ends, s in zip(pairs, (1, -1), strict=True)),
        class_dots(X, exercise.y, found, 8), style.rings(lettered, style.INK, 12),
        style.labels(beside[:, 0], beside[:, 1], exercise.names, size=15),
    ]  # fmt: skip
    metric = "MMC's metric" if all(map(len, pairs)) else "the Euclidean distance, for now"
    caption = (
        f"Shapes are the split that you want. Colours are what k-means finds under {metric}. "
        "Solid lines are similar pairs, and dotted ones dissimilar."
    )
    reach = np.abs(X).max(axis=0) + 0.8
    return [_plane(f"Adjusted Rand index: {round(ari, 2) + 0:.2f}", caption, traces, *reach)]


@_charts.register
def _(exercise: Impostors, state: State) -> list[Chart]:
    points, caption = exercise.points, "The star is the point. ● are its classmates."
    traces = [style.dots(ORIGIN, style.class_colour(0), 15, "star")]
    traces += [class_dots(points, 1 - exercise.same, size=11), _named(points, exercise.names)]
    if state.mistake in exercise.limits:
        traces.append(_ring(EYE, exercise.limits[state.mistake], style.WARNING, "dash"))
        caption += " Dashed: the edge that your answer fits."
    if state.revealed:
        links = np.stack([0 * points[exercise.targets], points[exercise.targets]], axis=1)
        traces += [_ring(EYE, exercise.radius + 1), style.segments(links, style.ACCENT)]
        caption += " Solid: the links to its targets, and the margin's edge."
    return [_plane("The neighbourhood", caption, traces, 2.8)]


@_charts.register
def _(exercise: BregmanStep, state: State) -> list[Chart]:
    charts = []
    for c, name in enumerate(exercise.names * state.revealed):
        v, bound = exercise.V[c : c + 1], exercise.bounds[c]
        traces = [
            _ring(exercise.M, bound, style.MUTED, "dash"), _ring(exercise.projected(c), bound),
            style.lines([np.vstack([ORIGIN, v])], style.INK, 2), style.dots(v, style.INK, 9),
        ]  # fmt: skip
        side = "inside" if exercise.signs[c] > 0 else "outside"
        caption = f"v has to end {side} the curve d² = {bound:g}. Dashed: before. Solid: after."
        reach = max(4, float(np.sqrt(bound * np.linalg.inv(exercise.M).diagonal().max())))
        charts.append(_plane(f"Pair {name}", caption, traces, 1.1 * reach))
    return charts


@_charts.register
def _(exercise: Penalty, state: State) -> list[Chart]:
    M, kept, error = exercise.fit(state.answer["penalty"], state.answer["strength"])
    names, largest = list(exercise.feature_names), np.abs(M).max() or 1
    heat = style.heat(names, names, np.sign(M) * np.sqrt(np.abs(M) / largest), xgap=1, ygap=1)
    y = style.axis(autorange="reversed", scaleanchor="x", showgrid=False)
    layout = style.layout((54, 6, 4, 54), xaxis=style.axis(constrain="domain"), yaxis=y)
    title = f"M uses {counted(len(kept), 'feature')}. Validation error: {percent(error)}"
    caption = "Red is positive, blue negative; shaded by square root, so that small entries show. "
    caption += f"In use: {', '.join(names[a] for a in kept) or 'none'}."
    return [Chart(title, caption, [heat], layout, legend=False)]


@_charts.register
def _(exercise: Ship, state: State) -> list[Chart]:
    looks = [Look("training", style.MUTED, dash="dash"), Look("validation", style.ACCENT)]
    looks += [Look("test", GREEN)] * state.revealed
    errors = np.transpose(list(exercise.errors.values())).tolist()
    traces = [_bars(exercise.names, e, look) for e, look in zip(errors, looks, strict=False)]
    layout = axes(style.axis(), style.axis("3-NN error", tickformat=".0%"))
    return [Chart("The four runs", "", traces, layout)]


@_charts.register
def _(exercise: Budget, state: State) -> list[Chart]:
    if not state.revealed:
        return []
    edges = np.histogram_bin_edges(np.concatenate(list(exercise.estimates.values())), 50)
    styles = (ORANGE, "square", "dash"), (style.ACCENT, "circle", "solid")
    traces = [
        curve((edges[1:] + edges[:-1]) / 2, np.histogram(values, edges)[0], Look(name, *look))
        for (name, values), look in zip(exercise.estimates.items(), styles, strict=True)
    ]
    layout = axes(style.axis("estimate of the risk"), style.axis("repeats"))
    caption = "The hinge loss of the Euclidean distance on two blobs. Narrower is better."
    return [Chart(f"{REPEATS:,} estimates of each kind", caption, traces, layout)]


@_charts.register
def _(exercise: Stopping, state: State) -> list[Chart]:
    """Only as far as the chosen step, as if it had been stopped there."""
    step, ends = state.answer["step"], (0, len(exercise.errors) - 1)

    def chart(title: str, values: Floats, most: float, y: Json) -> Chart:
        seen = curve(
            range(step + 1), values[: step + 1], Look("this run", style.ACCENT), "lines+markers"
        )
        y = y | {"range": [0, 1.08 * values.max()]}
        return Chart(title, "", [seen, level(ends, most, "the limit")], axes(style.axis("step"), y))

    error = f"Validation error: {percent(exercise.errors[step])} "
    error += f"(the dot product: {percent(exercise.baseline)})"
    return [
        chart(
            f"Nonzeros: {exercise.nonzeros[step]}", exercise.nonzeros, MAX_NONZEROS, style.axis()
        ),
        chart(error, exercise.errors, exercise.target, style.axis(tickformat=".0%")),
    ]
