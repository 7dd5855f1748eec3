"""What the two ways to sample do to an estimate, to one fit, and to SGD."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mlviz.constraints.sampling import COMPLETE, INCOMPLETE, SUBSAMPLE
from mlviz.figures import style
from mlviz.figures.report import (
    SCHEME_LOOKS,
    Chart,
    Report,
    Table,
    axes,
    band,
    curve,
    fine_log_axis,
    level,
    log_axis,
    plus_minus,
)
from mlviz.figures.style import Json
from mlviz.runs.spread import MIN_REPEATS, Row, Spread, spreads
from mlviz.studies.base import select
from mlviz.studies.large_n import SAMPLED_SCHEMES, Descents, OneDraw, Variance
from mlviz.words import counted, number, percent

BAND = "Bands: ± one standard deviation."


def _column(rows: Sequence[Row], name: str) -> list[float]:
    return [row[name] for row in rows]


def variance(study: Variance, rows: Sequence[Row]) -> Report:
    def variances(points: str) -> list[Json]:
        traces = []
        for scheme in (*SAMPLED_SCHEMES, COMPLETE) if points == "fresh" else SAMPLED_SCHEMES:
            for kind, mode in (("exact", "lines"), ("simulated", "markers")):
                found = select(rows, points=points, scheme=scheme, kind=kind)
                x, y = _column(found, "n_terms"), _column(found, "variance")
                traces.append(curve(x, y, SCHEME_LOOKS[scheme], mode, showlegend=kind == "exact"))
        return traces

    simulated, estimates = select(rows, points="data", kind="simulated"), []
    for scheme in reversed(SAMPLED_SCHEMES):
        found = select(simulated, scheme=scheme)
        spread = {r["n_terms"]: Spread(r["mean"], r["variance"] ** 0.5, 1) for r in found}
        estimates += band(spread, SCHEME_LOOKS[scheme], "lines+markers")
    finding = "Both ways to sample estimate the same risk. Which estimate varies less?"
    for complete in select(rows, points="data", scheme=COMPLETE):
        ends = [min(_column(simulated, "n_terms")), max(_column(simulated, "n_terms"))]
        estimates.append(curve(ends, [complete["mean"]] * 2, SCHEME_LOOKS[COMPLETE]))
        ratios = [
            f"{number(few['variance'] / spread['variance'], 2)} times as much at B = {B:,}"
            for B in (10, 1035)
            for spread, few in [select(rows, points="data", kind="exact", n_terms=B)]
        ]
        finding = (
            f"All {complete['n_terms']:,} pairs give a risk of {complete['mean']:.4f}. Both "
            f"schemes are right on average, but a subsample varies {ratios[0]}, and {ratios[1]}."
        )

    budget, varies = log_axis("terms B"), axes(log_axis("terms B"), log_axis("variance"))
    slope = f"−1/{study.degree}"
    return Report(finding, [
        Chart(
            "Estimates of the risk",
            f"The mean loss of the Euclidean distance, over {study.repeats:,} draws. {BAND}",
            estimates, axes(budget, style.axis("estimated risk")),
        ),
        Chart(
            "Their variance",
            "Markers are simulated; lines are the exact formulas. The slopes tend to −1 and −1/2.",
            variances("data"), varies,
        ),
        Chart(
            f"On fresh points, degree {study.degree}",
            f"Here the data are drawn anew too: {study.n_fresh:,} normal numbers, with a known "
            "answer. Then even the mean of all terms varies. The subsample's slope tends to "
            f"{slope}.",
            variances("fresh"), varies,
        ),
    ])  # fmt: skip


def _baseline(rows: Sequence[Row], ends: Sequence[float]) -> list[Json]:
    found = select(rows, scheme="euclidean")
    return [level(ends, row["held_out_risk"], "Euclidean, best scale") for row in found]


def _verdict(incomplete: Spread, subsample: Spread) -> str:
    figures = (
        f"held-out risk is {plus_minus(incomplete, 4)} with random pairs and "
        f"{plus_minus(subsample, 4)} with a subsample"
    )
    if min(incomplete.size, subsample.size) < MIN_REPEATS:
        return f"{figures}: too few repeats to say."
    if not incomplete.differs(subsample):
        return f"{figures}: too close to call."
    return f"{figures}: {'random pairs win' if incomplete < subsample else 'the subsample wins'}."


def one_draw(study: OneDraw, rows: Sequence[Row]) -> Report:
    def by_budget(scheme: str, column: str) -> dict[int, Spread]:
        return spreads(select(rows, scheme=scheme), "n_terms", column)

    def bands(column: str) -> list[Json]:
        return [
            trace
            for scheme, look in SCHEME_LOOKS.items()
            for trace in band(by_budget(scheme, column), look, "lines+markers")
        ]

    risks = {scheme: by_budget(scheme, "held_out_risk") for scheme in SCHEME_LOOKS}
    times = {scheme: by_budget(scheme, "seconds") for scheme in SCHEME_LOOKS}
    budgets = sorted({budget for found in risks.values() for budget in found})
    finding = "Each budget is drawn once and learned from. How many pairs does a good metric take?"
    if shared := [B for B in budgets if all(B in risks[scheme] for scheme in SAMPLED_SCHEMES)]:
        B = shared[-1]
        spent = " and ".join(number(times[scheme][B].mean, 2) for scheme in SAMPLED_SCHEMES)
        verdict = _verdict(risks[INCOMPLETE][B], risks[SUBSAMPLE][B])
        finding = f"At an equal B of {B:,}, {verdict} They take {spent} s."
        for total, risk in risks[COMPLETE].items():
            spent = number(times[COMPLETE][total].mean, 2)
            finding += f" All {total:,} pairs give {risk.mean:.4f} in {spent} s."

    x, fits = log_axis("terms B"), [row for row in rows if "steps" in row]
    proven = len(select(fits, stop_reason="converged"))
    limit = f"{proven} of {len(fits)} fits are proven to be within {study.TOL:.0%} of their optimum"
    limit += "." if proven == len(fits) else "; the others stopped improving, or ran out of steps."
    limit += " Small budgets need more steps."
    left_out, seconds = "", fine_log_axis("processor seconds")
    for row in select(rows, scheme="euclidean") if not risks[COMPLETE] else ():
        left_out = f" All pairs would be {math.comb(row['n_points'], 2):,} terms in every step."
    for_time = [
        curve(
            [s.mean for s in times[key].values()], [s.mean for s in risks[key].values()], look,
            "markers", text=[f"B = {B:,}" for B in risks[key]], hovertemplate="%{text}",
        )
        for key, look in SCHEME_LOOKS.items()
        if risks[key]
    ]  # fmt: skip
    charts = [
        Chart(
            "Held-out risk", f"On all pairs of points that no fit saw. {BAND}",
            bands("held_out_risk") + _baseline(rows, [55, max(budgets, default=1000)]),
            axes(x, fine_log_axis("mean hinge loss")),
        ),
        Chart("Training time", limit + left_out, bands("seconds"), axes(x, seconds)),
        Chart(
            "Held-out risk for the time spent", "The same means: lower left is better.", for_time,
            axes(seconds, fine_log_axis("mean hinge loss")),
        ),
        Chart(
            "Risk on the drawn terms", "A few pairs are easy to fit, so this is too optimistic.",
            bands("training_risk"), axes(x, style.axis("mean hinge loss", rangemode="tozero")),
        ),
    ]  # fmt: skip
    cells = [
        [
            f"{B:,}", look.name, str(found.size), plus_minus(found, 4),
            percent(by_budget(key, "knn_error")[B].mean), number(times[key][B].mean, 2),
        ]
        for B in budgets
        for key, look in SCHEME_LOOKS.items()
        if (found := risks[key].get(B))
    ]  # fmt: skip
    for row in select(rows, scheme="euclidean"):
        figures = f"{row['held_out_risk']:.4f}", percent(row["knn_error"])
        cells.insert(0, ["", "Euclidean, no learning", "", *figures, ""])
    header = ["terms B", "scheme", "draws", "held-out risk", "3-NN error", "seconds"]
    caption = (
        "Means ± their standard errors. Risk is not error: this loss weighs all pairs alike, while "
        "kNN looks only at the nearest, so a lower risk can come with more mistakes."
    )
    return Report(finding, charts, [Table("", caption, header, cells)], 2, 195)


def descents(study: Descents, rows: Sequence[Row]) -> Report:
    # Runs count in whole rounds, so that all curves average the same number.
    done = select(
        rows, iteration=study.steps, scheme=SAMPLED_SCHEMES[-1], n_terms=study.budgets[-1]
    )
    rows = [row for row in rows if row.get("run", 0) < max(len(done), 1)]
    ends = select(rows, iteration=study.steps)
    final = {
        s: spreads(select(ends, scheme=s), "n_terms", "held_out_risk") for s in SAMPLED_SCHEMES
    }
    # One range for all budgets, close on where the runs end: the start is far above.
    y = style.axis("held-out risk")
    seen = _column([*ends, *select(rows, scheme="euclidean")], "held_out_risk")
    if ends:
        room = max(seen) - min(seen)
        y["range"] = [min(seen) - 0.1 * room, max(seen) + 0.35 * room]
    charts, cells = [], []
    for B in study.budgets:
        traces = []
        for scheme in reversed(SAMPLED_SCHEMES):
            found = spreads(select(rows, scheme=scheme, n_terms=B), "iteration", "held_out_risk")
            name = {INCOMPLETE: "random pairs", SUBSAMPLE: "subsample"}[scheme]
            traces += band(found, replace(SCHEME_LOOKS[scheme], name=name))
        runs = len(select(ends, scheme=SUBSAMPLE, n_terms=B))
        caption = f"Means of {counted(runs, 'run')}. {BAND}"
        for start in select(rows, iteration=0)[:1]:
            caption += f" All start at {start['held_out_risk']:.2f}."
        x = style.axis("steps, of B pairs each", range=[0, study.steps])
        title = f"B = {B:,}: a subsample of {math.isqrt(2 * B) + 1} points"
        charts.append(Chart(title, caption, traces + _baseline(rows, [0, study.steps]), axes(x, y)))
        if runs:
            both = [final[scheme][B] for scheme in SAMPLED_SCHEMES]
            cells.append([
                f"{B:,}", str(runs), *(plus_minus(spread, 4) for spread in both),
                *(f"{spread.deviation:.4f}" * (runs > 1) for spread in both),
                "" if runs < MIN_REPEATS else "yes" if both[0].differs(both[1]) else "no",
            ])  # fmt: skip

    finding = "Each step looks at B pairs. Does it matter how they are drawn?"
    if final[SUBSAMPLE]:
        B = 55 if 55 in final[SUBSAMPLE] else min(final[SUBSAMPLE])
        verdict = _verdict(final[INCOMPLETE][B], final[SUBSAMPLE][B])
        finding = f"After {study.steps:,} steps of B = {B}, {verdict}"
        if (
            min(final[s][B].mean for s in SAMPLED_SCHEMES)
            > select(rows, iteration=0)[0]["held_out_risk"]
        ):
            finding = f"At B = {B}, both schemes end worse than they began. Lower the step size."
    header = [
        "B", "runs", "random pairs", "subsample", "deviation, random", "deviation, subsample",
        "differ, with 95% confidence",
    ]  # fmt: skip
    caption = "Means ± their standard errors, and the standard deviations of single runs."
    return Report(finding, charts, [Table("Held-out risk at the end", caption, header, cells)])
