"""A metric of low rank by Frank-Wolfe: one direction a step, and no projection."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, TRIPLETS_PER_POINT, MapLearner
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import triplet_risk
from mlviz.objectives.penalised import Penalised
from mlviz.optim.frank_wolfe import line_search
from mlviz.optim.terms import ListedHinges
from mlviz.step import Measure, Phase, Step, Stop
from mlviz.step.exhibits import Directions, Exhibit
from mlviz.training import Training
from mlviz.words import change, latex, percent

DEFAULT_RADIUS = 0.5


@dataclass(eq=False, repr=False)
class TraceFW(MapLearner):
    """After k steps M has rank at most k. A step costs O(np² + Tp) and one top eigenvector."""

    radius: Annotated[float | None, RADIUS] = None
    triplets_per_point: Annotated[int, TRIPLETS_PER_POINT] = 15
    tol: Annotated[float, TOLERANCE] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(steps=800, cube=0.2, value=80.0)

    def iterate(self, problem: TraceBall, rng: np.random.Generator) -> Iterator[Step]:
        terms, M, bound = problem.terms, 0 * problem.start, 0.0
        assert isinstance(terms, ListedHinges)
        step = Step(problem, Mahalanobis(M), facts={"direction": np.zeros(len(M))})
        while True:
            means = terms.means(M, width=1.0, gradient=True)
            values, vectors = np.linalg.eigh(-means.gradient)
            q: Floats = vectors[:, -1] * (values[-1] > 0)
            corner = problem.radius * np.outer(q, q)
            bound = max(bound, means.smooth + float(np.vdot(means.gradient, corner - M)))
            done = means.smooth - bound <= self.tol
            yield replace(step, bound=bound, stop=Stop.CONVERGED if done else None)

            margins = terms.margins(M)
            share = line_search(margins, terms.margins(corner) - margins, 1.0)
            M = (1 - share) * M + share * corner
            step = Step(
                problem, Mahalanobis(M), facts={"share": share, "direction": q},
                phases=(Phase("best direction", Mahalanobis(corner)),),
            )  # fmt: skip

    def pose(self, training: Training) -> TraceBall:
        if self.radius is not None:
            training.note_scale("The trace limit", "Standardise them, or leave τ on auto")
        plain = triplet_risk(training, self.triplets_per_point)
        return TraceBall(**vars(plain), radius=float(self.radius or DEFAULT_RADIUS / training.unit))

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return "M = 0: all points coincide, and every triplet has a loss of 1/2."
        assert isinstance(step.metric, Mahalanobis)
        what = "A new direction" if step.facts["direction"].any() else "The zero matrix"
        return (
            f"{what} now makes up {percent(step.facts['share'])} of M, which has rank "
            f"{np.count_nonzero(step.metric.spectrum)}; the loss "
            f"{change(previous.objective, step.objective)}."
        )

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        if not step.facts["direction"].any():
            return "No stretching helps here, so the best matrix to mix in is 0."
        return "This matrix spends the whole budget on the direction that lowers the loss fastest."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        return [Directions("this step's direction", step.facts["direction"][None])]

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, TraceBall)
        return (
            r"f(M) = \operatorname*{mean}_{(i,j,k)} \operatorname{sh}\big(d^2_M(x_i, x_k) - "
            rf"d^2_M(x_i, x_j)\big) = {latex(step.objective)} \quad \text{{subject to}} \quad "
            rf"\operatorname{{tr}} M \le {latex(step.problem.radius)}"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class TraceBall(Penalised):
    """The mean smoothed hinge of triplets, over PSD M with tr M ≤ radius."""

    radius: float

    def measure(self, metric: Mahalanobis) -> Measure:
        means = self.terms.means(metric.M, width=1.0)
        return Measure(
            {"loss": means.smooth}, means.smooth, round(means.violated * self.terms.count)
        )


RADIUS = Knob(
    "Trace limit τ", 1e-3, 100, valid=(1e-30, 1e30), log=True,
    help="The most that M's eigenvalues may add up to (its trace). A small budget is spent on few "
    "directions. Auto is 0.5 for standardised features, and it adapts to the data's scale.",
)  # fmt: skip
TOLERANCE = replace(TOL, help="Stop once the loss is within this of its best possible value.")

TraceFW.about = About(
    id="trace-fw",
    name="Trace by Frank-Wolfe",
    family=Family.OWN,
    line="add one direction a step",
    traits=Traits("triplets", "linear", "many rows", "yes", "yes", "np² + Tp + an eigenvector"),
    summary="Builds M from nothing, one direction at a time, within a budget on its trace (the sum "
    "of its eigenvalues). M stays a valid metric without any repair.",
    source="The Frank-Wolfe method as in Jaggi 2013",
    risk="Mean smoothed hinge loss per triplet",
    update=r"""Each step finds the direction $q$ along which stretching lowers the loss fastest:
the top eigenvector of $-\nabla f$. It then mixes in the best share $\gamma$ of the matrix that
spends the whole budget there:

$$M \leftarrow (1 - \gamma)\,M + \gamma\,\tau\, q q^\top$$

A mixture of allowed matrices is allowed, and after $k$ steps the rank is at most $k$.""",
    departures="Frank-Wolfe needs a smooth loss and a bounded set, so this is not the problem "
    "of the trace penalty: the hinge is smoothed, and the trace is limited. That formulation "
    "is ours. The eigenvector comes from a full decomposition, which is quickest at this size.",
    showcase="needle",
    showcase_settings={"n": 200, "noise": 0.6, "noise_scale": 3.0, "radius": 0.05},
)
