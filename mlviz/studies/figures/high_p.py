"""What HDSL costs, and what its three searches achieve in the same time."""

import math
from collections.abc import Sequence

import numpy as np

from mlviz.datasets import DATASETS
from mlviz.figures import style
from mlviz.figures.report import (
    GREEN,
    ORANGE,
    Chart,
    Look,
    Report,
    axes,
    band,
    curve,
    fine_log_axis,
    level,
    log_axis,
)  # fmt: skip
from mlviz.figures.style import Json
from mlviz.runs.spread import Row, Spread, spreads
from mlviz.studies.base import select
from mlviz.studies.high_p import BYTES_A_NONZERO, Cost, Race
from mlviz.words import counted, number, size

SEARCH_LOOKS = {
    "heuristic": Look("heuristic", style.ACCENT),
    "mini-batch": Look("mini-batch", ORANGE, "square", "dash"),
    "exact": Look("exact", GREEN, "diamond", "dashdot"),
}
SPARSE, DENSE = Look("HDSL", style.ACCENT), Look("dense M", ORANGE, "square", "dash")


def trade_off(n: int) -> Report:
    """The two terms of HDSL's risk bound."""
    k = np.geomspace(2, 10_000, 200)
    optimisation, complexity = 1 / k, np.sqrt(np.log(k) / n)
    total = optimisation + complexity
    traces = [
        curve(k, total, Look("their sum", ORANGE)),
        curve(k, optimisation, Look("optimisation error, 1/k", style.ACCENT, dash="dash")),
        curve(k, complexity, Look("complexity, √(log k / n)", GREEN, dash="dot")),
    ]
    caption = (
        f"A bound, not a measurement, for n = {n:,}. Each term hides a constant, so only the shape "
        "counts: past some step, more atoms cost more than they gain."
    )
    layout = axes(log_axis("steps k"), style.axis("up to constants", rangemode="tozero"))
    return Report("", [Chart("The same trade-off, in theory", caption, traces, layout)], (), 2, 220)


def race(study: Race, rows: Sequence[Row]) -> Report:
    def over_time(search: str, column: str) -> dict[float, Spread]:
        own = select(rows, search=search)
        ended = {row["seed"] for row in select(own, seconds=study.seconds)}  # or else the first
        found = spreads([r for r in own if r["seed"] in ended or not ended], "seconds", column)
        runs = max((spread.size for spread in found.values()), default=0)
        return {at: spread for at, spread in found.items() if spread.size == runs}

    def bands(column: str) -> list[Json]:
        return [t for key, look in SEARCH_LOOKS.items() for t in band(over_time(key, column), look)]

    ends, errors = [study.seconds / 100, study.seconds], bands("validation_error")
    names = [key for key in rows[0] if key.endswith(" error")] if rows else []
    for name, dash in zip(names, ("dash", "dot", "dashdot"), strict=False):
        by_seed = spreads(rows, "seed", name).values()
        errors.append(level(ends, float(np.mean([s.mean for s in by_seed])), name[:-6], dash))
    results = [
        f"{search} {losses[study.seconds].mean:.3f} after "
        f"{counted(over_time(search, 'steps')[study.seconds].mean, 'step')}"
        for search in SEARCH_LOOKS
        if study.seconds in (losses := over_time(search, "loss"))
    ]
    finding = "A better search takes better steps, but fewer of them. Which pays?"
    if results:
        finding = f"The loss after {study.seconds:g} s: {'; '.join(results)}."
    x = fine_log_axis("processor seconds", range=[math.log10(end) for end in ends])
    most = max([10, *(row["steps"] for row in rows)])
    repeats = counted(len({row["seed"] for row in rows}), "repeat")
    return Report(finding, [
        Chart(
            "Training loss",
            f"Means of {repeats}, ± one standard deviation. A curve starts when its first M is "
            "ready.",
            bands("loss"), axes(x, style.axis("mean smoothed hinge", rangemode="tozero")),
        ),
        Chart(
            "3-NN validation error", "The lowest loss need not give the lowest error.", errors,
            axes(x, style.axis("error", tickformat=".0%", rangemode="tozero")),
        ),
        Chart(
            "Steps taken", "Drawing the triplets counts as time; scoring does not.", bands("steps"),
            axes(x, log_axis("steps", range=[0, math.log10(2 * most)])),
        ),
    ])  # fmt: skip


def cost(study: Cost, rows: Sequence[Row]) -> Report:
    def measured(series: str, x: str, y: str, look: Look, mode: str = "lines+markers") -> Json:
        found = select(rows, series=series)
        return curve([row[x] for row in found], [row[y] for row in found], look, mode)

    widths, own = np.array(study.WIDTHS, float), Look(f"HDSL on {study.data}", style.INK, "star")
    memory = [
        curve(widths, 8 * widths**2, DENSE),
        measured("width", "p", "bytes", SPARSE),
        measured("data", "p", "bytes", own, "markers"),
    ]
    time = [
        measured("dense", "p", "seconds_a_step", DENSE),
        measured("width", "p", "seconds_a_step", SPARSE),
        measured("data", "p", "seconds_a_step", own, "markers"),
    ]
    finding = "A dense M has p² entries. HDSL adds at most four in a step."
    for row in select(rows, series="data"):
        finding = (
            f"On {DATASETS[study.data].name.partition(' (')[0]}, HDSL's M takes "
            f"{size(row['bytes'])} after {study.STEPS} steps of {1000 * row['seconds_a_step']:.2g} "
            f"ms. A dense {row['p']:,} × {row['p']:,} matrix takes {size(8 * row['p'] ** 2)}."
        )
    for last in select(rows, series="dense")[-1:]:
        beyond = np.array([last["p"], widths[-1]])
        guess = last["seconds_a_step"] * (beyond / last["p"]) ** 3
        time.append(curve(beyond, guess, Look("dense, extrapolated as p³", ORANGE, dash="dot")))

    x = log_axis("features p", range=[1.8, 6.2])
    data = f"{study.ROWS} synthetic rows"
    in_bytes: Json = {
        "tickvals": [1e3, 1e6, 1e9, 1e12],
        "ticktext": ["1 kB", "1 MB", "1 GB", "1 TB"],
    }
    in_time: Json = {"tickvals": [1e-3, 1, 60, 3600, 86400, 31_557_600]}
    in_time |= {"ticktext": ["1 ms", "1 s", "1 min", "1 h", "1 day", "1 year"]}
    return Report(finding, [
        Chart(
            "Memory of M",
            f"HDSL after {study.STEPS} steps on {data}, at {BYTES_A_NONZERO} bytes a nonzero. A "
            "dense matrix takes 8 bytes an entry.",
            memory, axes(x, style.axis(type="log", **in_bytes)),
        ),
        Chart(
            "Time of a step",
            "HDSL with the heuristic search. For a dense M, only the removal of negative "
            "eigenvalues is timed.",
            time, axes(x, style.axis(type="log", range=[-4, 9], **in_time)),
        ),
        Chart(
            "What HDSL's time does depend on",
            f"{data.capitalize()} with p = 100,000 and from {number(study.DENSITIES[0])} to "
            f"{study.DENSITIES[-1]:,} nonzeros each.",
            [measured("density", "data_nonzeros", "seconds_a_step", SPARSE)],
            axes(log_axis("nonzeros in the data"), fine_log_axis("seconds a step")),
        ),
    ])  # fmt: skip
