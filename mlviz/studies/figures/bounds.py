"""The theory's curves. They are bounds, not measurements, and most hide a constant."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlviz.arrays import Floats
from mlviz.constraints.sampling import COMPLETE, INCOMPLETE, SUBSAMPLE, subsample_size
from mlviz.figures import style
from mlviz.figures.report import (
    SCHEME_LOOKS,
    Chart,
    Look,
    Report,
    axes,
    curve,
    fine_log_axis,
    log_axis,
)
from mlviz.figures.style import Json
from mlviz.runs.spread import Row
from mlviz.studies import ustatistics as theory
from mlviz.studies.large_n import Bounds


def _marked(bound: Callable[[Any], Any], x: Floats, at: float, look: Look) -> list[Json]:
    """A curve, with a marker where the sliders are."""
    return [curve(x, bound(x), look), curve(at, bound(at), look, "markers", showlegend=False)]


def report(study: Bounds, rows: Sequence[Row]) -> Report:
    n, B, d, V, delta = study.n, study.budget, study.degree, study.vc, study.delta
    size = min(subsample_size(B, d), n)

    def rate(points: Any, budget: Any = B) -> Floats:
        return theory.incomplete_rate(points, d, budget, V, delta)

    def subsample_rate(points: Any) -> Floats:
        return theory.complete_rate(np.minimum(points, subsample_size(B, d)), V, delta)

    def complete_rate(points: Any) -> Floats:
        return theory.complete_rate(points, V, delta)

    finding = (
        f"With n = {n:,} there are {math.comb(n, d):,} terms. A budget of {B:,} covers all terms "
        f"of only {size:,} points, so a subsample has the bound of n = {size:,}. Random terms draw "
        "on every point."
    )
    points, looks = np.geomspace(100, 1e7, 120), SCHEME_LOOKS
    fixed = [
        *_marked(subsample_rate, points, n, looks[SUBSAMPLE]),
        *_marked(rate, points, n, looks[INCOMPLETE]),
        *_marked(complete_rate, points, n, looks[COMPLETE]),
    ]
    growing = [
        *_marked(
            lambda m: complete_rate((math.factorial(d) * m) ** (1 / d)), points, n, looks[SUBSAMPLE]
        ),
        *_marked(lambda m: rate(m, m), points, n, looks[INCOMPLETE]),
        *_marked(complete_rate, points, n, looks[COMPLETE]),
    ]
    rates = axes(log_axis("points n"), fine_log_axis("bound, up to a constant"))
    return Report(finding, [
        *_deviations(study),
        _sgd(study),
        Chart(
            f"Bound on the excess risk, at B = {B:,}",
            "Excess risk is how far the learned metric is from the best. With a fixed budget, more "
            "points stop helping.", fixed, rates,
        ),
        Chart(
            "Bound on the excess risk, at B = n",
            "Random terms keep the complete rate 1/√n, up to logarithms. A subsample has only "
            f"n^(−1/{2 * d}).",
            growing, rates,
        ),
    ], height=190)  # fmt: skip


def _deviations(study: Bounds) -> list[Chart]:
    """The deviation bound, read both ways: for the chance, and for the size of a miss."""
    budgets, chances, sizes = np.geomspace(10, 1e8, 600), [], []
    for signed, look in (
        (True, Look("losses from −1 to 1", style.ACCENT)),
        (False, Look("losses from 0 to 1", style.INK, "square", "dash")),
    ):
        known: Json = {"n": study.n, "degree": study.degree, "vc": study.vc, "signed": signed}
        chance = partial(theory.deviation_bound, eta=study.eta, **known)
        chances += _marked(chance, budgets, study.budget, look)
        size = partial(theory.assured_deviation, delta=study.delta, **known)
        sizes += _marked(size, budgets[::20], study.budget, look)
    x = log_axis("terms B", dtick=2)
    return [
        Chart(
            f"Bound on the chance of a miss above η = {study.eta:g}",
            "The chance that B random terms misjudge some metric's risk by more than η. A bound of "
            "1 says nothing.",
            chances,
            axes(x, log_axis("bound on the chance", range=[-12, 0.5], dtick=3)),
        ),
        Chart(
            f"Bound on the size of a miss, {100 * (1 - study.delta):.6g}% sure",
            "The same bound, solved for η. Markers show the sliders' values.",
            sizes,
            axes(x, log_axis("bound on η")),
        ),
    ]


def _sgd(study: Bounds) -> Chart:
    steps, B, traces = np.geomspace(1, 1e5, 120), study.mini_batch, []
    size = subsample_size(B, study.degree)
    for scheme, count, name in (
        (SUBSAMPLE, size, f"a subsample of {size} points"),
        (INCOMPLETE, B, f"{B:,} random terms"),
    ):

        def bound(t: Any, count: int = count) -> Floats:
            return theory.sgd_bound(study.n, count, t, study.vc)

        traces += _marked(bound, steps, study.t, replace(SCHEME_LOOKS[scheme], name=name))
    return Chart(
        "Bound on SGD's excess risk",
        "Steps remove the 1/(Bt) part; only more points lower the floor. It assumes a smooth, "
        "strongly convex loss, which the hinge is not.",
        traces,
        axes(log_axis("steps t"), style.axis("bound, up to a constant", rangemode="tozero")),
    )
