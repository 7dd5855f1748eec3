"""A sweep as a report: a curve for one knob, and a heat map for two."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from mlviz.compare.figures.leaderboard import SIGNS, clickable, error_axis, extreme, table
from mlviz.compare.standings import Standing, Standings, lowest
from mlviz.compare.sweep import Axis, Sweep
from mlviz.figures import style
from mlviz.figures.report import GREEN, ORANGE, Chart, Look, Report, axes, band, curve
from mlviz.figures.style import Json
from mlviz.knobs import spell
from mlviz.runs.goals import Goal
from mlviz.runs.spread import Row
from mlviz.words import percent

BASELINE_LINES = (
    (style.MUTED, "dot"), (ORANGE, "dash"), (GREEN, "dashdot"), (style.INK, "dash"),
    (ORANGE, "dashdot"), (GREEN, "dot"), (style.INK, "dashdot"), (style.MUTED, "dash"),
)  # fmt: skip
SYMBOLS = {"lowest": "star", "within noise": "circle"}
FAINTEST_SCALE = 0.05  # so that a gap of a row or two stays pale
CLICK = "to open its first split in the Playground."


def draw(sweep: Sweep, rows: Sequence[Row], reveal: bool = False) -> Report:
    standings = Standings(sweep, rows)
    marks, finding = standings.marks(standings.learned), standings.verdict().words
    if (others := len(marks) - 1) > 0:
        close = sum(mark != "worse" for mark in marks.values()) - 1
        finding += f" Other settings within noise of it: {close} of {others}."
    if {axis.name for axis in sweep.axes} & {*sweep.experiment.data_knobs}:
        finding += " The data change from cell to cell: a good score may just mean easy data."
    chart = {1: _curve, 2: _heat_map}.get(len(sweep.axes))
    charts = [chart(sweep, standings, marks)] if chart else []
    listing = table(
        standings, list(standings.all.values()), marks | standings.baseline_marks(), reveal
    )
    return Report(finding, charts, [listing], columns=1, height=360)


def _knob_axis(sweep: Sweep, axis: Axis, places: Sequence[float], **more: Any) -> Json:
    knob = sweep.experiment.knobs[axis.name]
    names = [dict(knob.choices).get(spell(value), spell(value)) for value in axis.values]
    ticks = {"tickvals": list(places), "ticktext": names, "tickfont": {"size": 12}}
    return style.axis(f"{knob.label} ({axis.name})", **ticks, **more)


def _curve(sweep: Sweep, standings: Standings, marks: Mapping[Standing, str]) -> Chart:
    (axis,), cells = sweep.axes, standings.learned
    values: Sequence[Any] = axis.values
    ordered = all(type(value) in (int, float) for value in values)
    places = values if ordered else range(len(values))
    done = dict(sorted((x, cell) for x, cell in zip(places, cells, strict=True) if cell.rows))
    goal, spreads = sweep.goal, {x: s for x, cell in done.items() if (s := cell.spread())}
    shown = {x: spread._replace(mean=goal.shown(spread.mean)) for x, spread in spreads.items()}
    traces = band(shown, Look(cells[0].entry.name, style.ACCENT), "lines+markers")
    if traces:
        symbols = [SYMBOLS.get(marks.get(cell, ""), "circle-open") for cell in done.values()]
        points: Json = traces[1] | clickable(list(done.values()), goal) | {"mode": "markers"}
        sizes = [17 if symbol == "star" else 11 for symbol in symbols]
        points["marker"] = points["marker"] | {"symbol": symbols, "size": sizes, "opacity": 1}
        traces[1] |= {"hoverinfo": "skip", "hovertemplate": None, "mode": "lines"}
        traces.append(points | {"showlegend": False})

    # Far worse baselines would flatten the curve, so the legend alone gives their errors.
    baselines = {x: standings.baselines_of(cell) for x, cell in zip(places, cells, strict=True)}
    tops = [spread.mean + spread.deviation for spread in spreads.values()]
    tops += [best.error for found in baselines.values() if (best := lowest(found))]
    top = 1.4 * max(tops, default=0) + 0.01
    top = min(top, 1) if goal.rising else top
    lines = _baselines(baselines, top, goal)
    if failed := {x: cell for x, cell in zip(places, cells, strict=True) if cell.failure}:
        look = Look("failed", style.WARNING, "diamond")
        crosses = curve(list(failed), [goal.shown(0.95 * top)] * len(failed), look, "markers")
        traces.append(crosses | clickable(list(failed.values()), goal))
    log = ordered and sweep.experiment.knobs[axis.name].log and min(values) > 0
    x = _knob_axis(sweep, axis, places, type="log" if log else "linear")
    caption = (
        f"The band is one standard deviation over the splits. ★ is the {extreme(goal)} mean, ● is "
        f"within noise of it, and ○ is not, or not known yet. Click a point {CLICK}"
    )
    layout = axes(x, error_axis(sweep, range=sorted(map(goal.shown, (-0.03 * top, top)))))
    return Chart(
        f"{goal.short if goal.rising else 'Error'} against the knob",
        caption,
        [*lines, *traces],
        layout,
    )


def _baselines(baselines: Mapping[float, Sequence[Standing]], top: float, goal: Goal) -> list[Json]:
    errors: dict[str, dict[float, float]] = {}
    for x in sorted(baselines):
        for baseline in (baseline for baseline in baselines[x] if baseline.rows):
            errors.setdefault(baseline.entry.name, {})[x] = baseline.error
    traces = []
    for (name, at), (colour, dash) in zip(errors.items(), cycle(BASELINE_LINES)):
        least = min(at.values())
        name += f": {percent(goal.shown(least))}" * (least == max(at.values()))
        name += f", off the {'bottom' if goal.rising else 'top'}" * (least > top)
        look, mode = Look(name, colour, "square", dash), "lines" if len(at) > 1 else "markers"
        traces.append(curve(list(at), [*map(goal.shown, at.values())], look, mode))
        traces[-1] |= {"hoverinfo": "skip", "hovertemplate": None}
    return traces


def _heat_map(sweep: Sweep, standings: Standings, marks: Mapping[Standing, str]) -> Chart:
    (across, up), cells = sweep.axes, standings.learned
    xs, ys = range(len(across.values)), range(len(up.values))
    baselines = [lowest(standings.baselines_of(cell)) for cell in cells]
    gaps = [
        cell.error - baseline.error if cell.rows and baseline else None
        for cell, baseline in zip(cells, baselines, strict=True)
    ]
    words = [
        SIGNS[marks.get(cell, "worse")] + percent(sweep.goal.shown(cell.error))
        if cell.rows
        else "failed" * bool(cell.failure)
        for cell in cells
    ]

    def grid(flat: Sequence[Any]) -> list[Sequence[Any]]:
        return [flat[y :: len(ys)] for y in ys]

    # The strongest colours are left unused, so that the numbers stay legible.
    reach = 1.8 * max([FAINTEST_SCALE, *(abs(gap) for gap in gaps if gap is not None)])
    told = {
        key: grid(v) if isinstance(v, list) else v
        for key, v in clickable(cells, sweep.goal).items()
    }
    heat = style.heat(list(xs), list(ys), grid(gaps), ends=(-reach, reach), xgap=2, ygap=2, **told)
    del heat["hoverinfo"]
    numbers = style.labels([x for x in xs for _ in ys], [y for _ in xs for y in ys], words, size=14)
    x, y = (
        _knob_axis(sweep, axis, at, range=[-0.5, len(at) - 0.5], showgrid=False, fixedrange=True)
        for axis, at in ((across, xs), (up, ys))
    )
    against = "the best baseline on the same data"
    if len(shared := {baseline for baseline in baselines if baseline}) == 1:
        baseline = shared.pop()
        score = percent(sweep.goal.shown(baseline.error))
        against = f"the best baseline ({baseline.entry.name}: {score})"
    caption = (
        f"Blue is better than {against}, and red worse. ★ is the {extreme(sweep.goal)} mean, and ≈ "
        f"is within noise of it. Click a cell {CLICK}"
    )
    layout = axes(x, y | {"automargin": True})
    return Chart(f"Mean validation {sweep.score}", caption, [heat, numbers], layout, legend=False)
