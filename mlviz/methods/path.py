"""The regularisation path: the same problem solved again and again as its penalty is relaxed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL
from mlviz.methods.hinge import LOSS, PENALTY, HingeLearner, PenalisedHinge, rank_and_features
from mlviz.objectives.penalised import Penalised
from mlviz.step import Step, Stop, final
from mlviz.step.exhibits import Counts, Exhibit
from mlviz.training import Training
from mlviz.words import counted, number

MAX_STEPS = 3000  # for one λ


@dataclass(eq=False, repr=False)
class PenaltyPath(HingeLearner):
    """Each step is the solution of `Hinge` for the next, smaller λ, found from the one before."""

    loss: Annotated[str, LOSS] = "triplet"
    penalty: Annotated[str, PENALTY] = "l21"
    smallest: Annotated[float, SMALLEST] = 0.05
    n_strengths: Annotated[int, N_STRENGTHS] = 20
    tol: Annotated[float, TOL] = 1e-2
    max_iter: Annotated[int, MAX_ITER] = 100
    random_state: Any = None

    effort = Effort(steps=20, cube=30.0, pair=20.0, value=8000.0)

    def iterate(self, problem: tuple[Penalised, float], rng: np.random.Generator) -> Iterator[Step]:
        plain, unit = problem
        # At M = 0 the loss falls fastest along −G. A λ above this outweighs it.
        G = plain.terms.means(0 * plain.start, gradient=True).gradient / unit
        rows, top = np.linalg.norm(G, axis=1).max(), -np.linalg.eigvalsh(G)[0]
        first = 1.05 * float(rows if self.penalty == "l21" or top <= 0 else top) or 1.0
        strengths = first * np.geomspace(1, self.smallest, self.n_strengths)
        M = plain.start if self.penalty == "logdet" else 0 * plain.start
        facts: dict[str, Any] = {"ranks": (), "features": ()}
        facts["strengths"] = strengths * self.conversion(unit)
        for strength in strengths:
            penalised = self.penalised(replace(plain, start=M), float(strength), unit)
            step = final(penalised.steps(self.tol), MAX_STEPS + 1)
            M, (rank, features) = step.metric.M, rank_and_features(step)  # type: ignore[attr-defined]
            facts = facts | {
                "ranks": (*facts["ranks"], rank),
                "features": (*facts["features"], features),
            }
            last = len(facts["ranks"]) == len(strengths)
            yield replace(
                step, facts=facts, phases=(), stop=(step.stop or Stop.SETTLED) if last else None
            )

    def pose(self, training: Training) -> tuple[Penalised, float]:
        return self.unpenalised(training), training.unit

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.problem, PenalisedHinge)
        rank, features = rank_and_features(step)
        kept = f"M has rank {rank} and uses {counted(features, 'feature')}"
        if previous is not None:
            before, now = (np.diag(s.metric.M) != 0 for s in (previous, step))  # type: ignore[attr-defined]
            if 0 < len(new := np.flatnonzero(now & ~before)) <= 3:
                kept += f"; new: {', '.join(f'“{names[a]}”' for a in new.tolist())}"
        return f"At λ = {number(step.problem.strength, 3)}, {kept}."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        facts = step.facts
        series = {"features kept": facts["features"], "rank": facts["ranks"]}
        caption = (
            "The penalty λ weakens to the right. L2,1 drops features; the trace drops directions "
            "(the rank); Frobenius and LogDet aim at neither."
        )
        return [Counts("Path", caption, "λ", facts["strengths"], series, len(names))]


SMALLEST = Knob(
    "Last λ ÷ first λ", 1e-4, 0.5, valid=(1e-12, 1), log=True,
    help="The weakest penalty to try. The path starts at a λ so large that the trace or L2,1 leave "
    "M = 0.",
)  # fmt: skip
N_STRENGTHS = Knob(
    "Values of λ", 5, 60, valid=(2, 10_000), advanced=True,
    help="How many values of λ are solved for. Each is the same share of the one before.",
)  # fmt: skip

PenaltyPath.about = About(
    id="path",
    name="Regularisation path",
    family=Family.OWN,
    line="watch a penalty weaken",
    traits=Traits("pairs or triplets", "linear", "many rows", "yes", "yes", "a whole solve"),
    summary="Learns M again and again with an ever weaker penalty λ, so that you can watch "
    "directions and features come back.",
    source="The problem of Hinge + penalty",
    risk="Mean hinge per constraint: drawn, and held out",
    update=r"""A step here is a whole solve. It lowers $\lambda$ by a fixed share, and runs the
solver from the last solution:

$$M_\lambda = \arg\min_M\; \text{loss}(M) + \lambda\,\text{penalty}(M)$$

The training risk can only fall along the path. Choose the step, and so $\lambda$, by the
validation error.""",
    departures="The path is ours. Each solve stops at a loose tolerance, so a "
    "count can be off where an eigenvalue or a row is about to vanish. Objectives at different "
    "steps belong to different problems.",
    showcase="needle",
    showcase_settings={"n": 200, "noise": 0.6, "noise_scale": 2.0, "triplets_per_point": 10},
)
