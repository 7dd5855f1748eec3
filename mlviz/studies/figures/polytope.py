"""Frank-Wolfe inside its polytope, with and without away steps."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from mlviz.arrays import Floats
from mlviz.figures import style
from mlviz.figures.report import ORANGE, Chart, Look, Report, axes, curve, log_axis
from mlviz.figures.style import Json
from mlviz.metrics.atoms import Atom
from mlviz.objectives.ranking import smoothed_hinge
from mlviz.runs.spread import Row
from mlviz.studies.polytope import MAX_STEPS, WORDS, Iterate, Polytope
from mlviz.words import number

LOOKS = {
    False: Look("forward steps only", ORANGE, "square", "dash"),
    True: Look("with away steps", style.ACCENT),
}
SMALLEST_GAP = 1e-9
CONTOURS = 20


def _name(atom: Atom) -> str:
    return f"{WORDS[atom.a]} {'+' if atom.sign > 0 else '−'} {WORDS[atom.b]}"


def report(study: Polytope, rows: Sequence[Row]) -> Report:
    runs, atoms = {away: study.iterates(away_steps=away) for away in LOOKS}, study.atoms()
    shown = {away: run[: study.k + 1] for away, run in runs.items()}
    best = runs[True][-1].margins
    # The close-ups frame all iterates after the first, whatever the step.
    later = np.array([step.margins for run in runs.values() for step in run[len(run) > 1 :]])

    def picture(away: bool, title: str, caption: str, around: Floats) -> Chart:
        centre = (around.max(axis=0) + around.min(axis=0)) / 2
        half = 0.68 * max(float(np.ptp(around, axis=0).max()), 0.1)
        x, y = (
            style.axis(
                f"margin of triplet {t}", range=[c - half, c + half], showgrid=False, ticks=""
            )
            for t, c in enumerate(centre, 1)
        )
        traces = [_contours(centre, 2.5 * half), *_polygon(atoms)]
        traces += _path(shown[away], atoms, best, LOOKS[away])
        return Chart(title, caption, traces, axes(x, y | {"scaleanchor": "x"}), legend=False)

    whole = (
        "Dots: the 12 atoms. Star: the optimum. Thin curves: equal loss. The path takes forward "
    )
    whole += "steps only; the next pictures enlarge its end."
    charts = [picture(False, "The polytope", whole, np.array(list(atoms.values())))]
    charts += [
        picture(away, f"Close up, {look.name}", _move(shown[away], study.k), later)
        for away, look in LOOKS.items()
    ]
    charts.append(_gaps(runs, study.k))
    gaps = [run[-1].gap for run in shown.values()]
    forward, away_gap = (number(gap, 2) if gap > SMALLEST_GAP else "closed" for gap in gaps)
    finding = (
        "M is a weighted mean of atoms, so it never leaves their polygon (the polytope). At step "
        f"{study.k} the duality gap is {forward} with forward steps only, and {away_gap} with away "
        "steps."
    )
    return Report(finding, charts, columns=2, height=240)


def _contours(centre: Floats, reach: float) -> Json:
    x, y = (c + np.linspace(-reach, reach, 70) for c in centre)
    z = np.sqrt(smoothed_hinge(x) + smoothed_hinge(y)[:, None])  # spaces the levels evenly
    # Left to Plotly, the levels of an earlier picture can outlast it, and miss these values.
    gap = float(np.ptp(z) or 1) / CONTOURS
    levels = {"start": float(z.min()) + gap / 2, "end": float(z.max()), "size": gap}
    return {
        "type": "contour", "x": x, "y": y, "z": z, "showscale": False, "hoverinfo": "skip",
        "autocontour": False, "contours": {"coloring": "none", **levels},
        "line": {"color": style.GRID, "width": 1},
    }  # fmt: skip


def _polygon(atoms: dict[Atom, Floats]) -> list[Json]:
    V, names = np.array(list(atoms.values())), [_name(atom) for atom in atoms]
    corners = ConvexHull(V).vertices
    sides = np.where(V[corners, 0] > V[:, 0].mean(), "middle right", "middle left").tolist()
    texts = [f"  {names[corner]}  " for corner in corners]
    dots = curve(V[:, 0], V[:, 1], Look("atom", style.MUTED), "markers", text=names)
    return [
        style.lines([V[[*corners, corners[0]]]], style.MUTED, fill="toself", fillcolor=style.WASH),
        dots | {"hovertemplate": "%{text}<extra></extra>"},
        style.labels(V[corners, 0], V[corners, 1], texts, style.INK, textposition=sides),
    ]


def _path(run: list[Iterate], atoms: dict[Atom, Floats], best: Floats, look: Look) -> list[Json]:
    path = np.array([step.margins for step in run])
    thin = {
        "line": {"color": look.colour, "width": 1.5},
        "marker": {"color": look.colour, "size": 5},
    }
    return [
        style.lines([np.array([path[-2:][0], atoms[run[-1].atom]])], style.INK, 1, "dot"),
        curve(path[:, 0], path[:, 1], look, "lines+markers") | thin,
        curve(best[0], best[1], Look("optimum", style.INK, "star"), "markers"),
        style.rings(path[-1:], look.colour, 13, 2),
        style.labels(path[:1, 0], path[:1, 1], ["start"], look.colour, textposition="bottom left"),
    ]


def _move(run: list[Iterate], k: int) -> str:
    step, atom, share = len(run) - 1, _name(run[-1].atom), run[-1].share
    if step == 0:
        words = f"Step 0 is the atom {atom}."
    elif share < 0:
        words = f"Step {step} moves away from {atom}, along the dotted line."
    else:
        words = f"Step {step} goes {number(100 * share, 2)}% of the way to {atom} (dotted)."
    return words + " It has converged." * (step < k)


def _gaps(runs: dict[bool, list[Iterate]], k: int) -> Chart:
    traces = []
    for away, run in runs.items():
        gaps, at = np.maximum([step.gap for step in run], SMALLEST_GAP), min(k, len(run) - 1)
        traces.append(curve(np.arange(len(run)), gaps, LOOKS[away]))
        traces.append(curve(at, gaps[at], LOOKS[away], "markers", showlegend=False))
    x, y = style.axis("step k", range=[-1, MAX_STEPS + 1]), log_axis("duality gap", dtick=2)
    caption = "The loss is at most this far above its optimum. A run ends when it reaches 10⁻⁹."
    return Chart("How far from the optimum", caption, traces, axes(x, y))
