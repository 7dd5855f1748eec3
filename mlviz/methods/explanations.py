"""Sentences, formulas and charts that several methods have in common."""

import numpy as np

from mlviz.arrays import Floats, Ints, Rows
from mlviz.metrics import Metric
from mlviz.objectives.penalised import Penalised
from mlviz.objectives.ranking import Ranking
from mlviz.step import Step
from mlviz.step.exhibits import Cells, Exhibit, Histograms, by_class
from mlviz.words import change, latex

PAIR_HINGE = r"\operatorname*{mean}_{(i,j)} \big[1 + y_{ij}(d^2_M(x_i, x_j) - 2)\big]_+"
TRIPLET_HINGE = r"\operatorname*{mean}_{(i,j,k)} \big[1 + d^2_M(x_i, x_j) - d^2_M(x_i, x_k)\big]_+"
SHARED_SOLVER = (
    "The solver is ours: it adds momentum, and smooths the hinge less and less. The curves "
    "show the true hinge, which need not fall at every step."
)


def explain_violations(
    step: Step, previous: Step | None, nouns: str, start: str, more: str = ""
) -> str:
    """How many constraints have a loss, and what became of the objective."""
    assert isinstance(step.problem, Penalised)
    wrong = f"{step.measure.violated:,} of {step.problem.terms.count:,} {nouns} have a loss"
    if previous is None:
        return f"{start}: {wrong}."
    moved = f"the objective {change(previous.objective, step.objective)}"
    return "; ".join(filter(None, [wrong, more, moved])) + "."


def sum_formula(step: Step, name: str, *parts: str, note: str = "") -> str:
    """`name` = the LaTeX `parts`, each over the value of its term, = the objective."""
    braces = [
        rf"\underbrace{{{part}}}_{{\text{{{term}}} \,=\, {latex(value)}}}"
        for part, (term, value) in zip(parts, step.terms.items(), strict=True)
    ]
    formula = f"{name} = {' + '.join(braces)} = {latex(step.objective)}"
    return rf"\begin{{gathered}} {formula} \\ {note} \end{{gathered}}" if note else formula


def rankings(metric: Metric, X: Rows, y: Ints, *, first: bool = True) -> Cells:
    """Each query's list of the other rows, nearest first, with its classmates marked."""
    rows = by_class(y)
    ranked = metric.neighbors(X[rows], X[rows], len(rows) - 1, skip=np.arange(len(rows)))
    return Cells(
        "Ranked lists",
        f"Each row takes one point as a search query, and lists {len(rows) - 1} other training "
        "rows. Red: its own class. A perfect ranking has all the red on the left.",
        ("place in the list", "query, by class"),
        0.8 * (y[rows][ranked] == y[rows][:, None]),
        first=first,
    )


def triplet_rankings(step: Step) -> list[Exhibit]:
    """The ranked lists of a similarity whose triplets came from labels."""
    problem = step.problem
    assert isinstance(problem, Ranking)
    return [rankings(step.metric, problem.X, problem.rule.y, first=False)] if problem.rule else []


def pair_histograms(near: Floats, far: Floats, marks: dict[str, float], caption: str) -> Histograms:
    """d² on similar and dissimilar pairs, on an axis that the marks fix."""
    ends = min(marks.values()) / 100, max(marks.values()) * 30
    groups = {"similar": near, "dissimilar": far}
    return Histograms("Pair distances", caption, "d²", groups, marks, ends, log=True, first=False)
