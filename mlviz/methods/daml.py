"""Domain adaptation metric learning: a metric under which source and target look alike."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import UNLABELED, Floats
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_PAIRS, TOL, Embedder
from mlviz.methods.explanations import PAIR_HINGE, SHARED_SOLVER, explain_violations, sum_formula
from mlviz.methods.kernel import COMPONENTS, KERNEL, WIDTH, KernelMap, unwarped, warped
from mlviz.methods.rules import whitened_step
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import pair_risk, signed_pairs
from mlviz.objectives.penalised import Penalised
from mlviz.optim.penalties import Frobenius, Linear
from mlviz.step import Step
from mlviz.training import Training
from mlviz.words import latex, number


@dataclass(eq=False, repr=False)
class DAML(Embedder):
    """Minimise the source's pair hinge + λ‖M‖² + ν·MMD² over PSD M, on kernel coordinates."""

    alignment: Annotated[float, ALIGNMENT] = 10.0
    strength: Annotated[float, STRENGTH] = 0.05
    kernel: Annotated[bool, USE_KERNEL] = True
    kernel_width: Annotated[float, WIDTH] = 1.0
    kernel_components: Annotated[int, COMPONENTS] = 20
    n_pairs: Annotated[int | None, replace(N_PAIRS, advanced=True)] = 1000
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    uses_unlabeled = True
    effort = Effort(steps=170, value=1.0)

    def iterate(
        self, problem: tuple[Penalised, KernelMap | None], rng: np.random.Generator
    ) -> Iterator[Step]:
        steps, warp = problem[0].steps(self.tol), problem[1]  # M ← Π(M − η∇F)
        return warped(steps, warp) if warp else steps

    def pose(self, training: Training) -> tuple[Penalised, KernelMap | None]:
        warp, target = None, training.target
        if self.kernel:
            warp = KernelMap.fit(training, self.kernel_width, self.kernel_components)
            training = replace(training, X=warp(training.X))
        else:
            training.note_scale("DAML without a kernel")
        X, shift = training.X, np.zeros(training.X.shape[1])
        if target is None or target.all() or not target.any():
            training.notes.append("These data are one domain, so there is nothing to align.")
        else:
            shift = X[~target].mean(axis=0) - X[target].mean(axis=0)
            if training.y is not None:
                if training.labeled[target].any():
                    training.notes.append("DAML does not use the target's labels.")
                training = replace(training, y=np.where(target, UNLABELED, training.y))
                if not training.labeled.any():
                    raise InputError("DAML needs labelled rows in the source domain.")
        discrepancy = Linear("discrepancy", self.alignment * np.outer(shift, shift))
        problem = pair_risk(
            training, signed_pairs(training, self.n_pairs), Frobenius("penalty", self.strength),
            discrepancy, curvature=self.strength,
        )  # fmt: skip
        return TwoDomains(**vars(problem), shift=shift), warp

    @property
    def full_matrix(self) -> bool:
        return not self.kernel

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        step = unwarped(step)
        apart = f"the two domains' centres are apart by d² = {number(discrepancy(step), 2)}"
        start = f"At the start, {apart}"
        return explain_violations(step, previous, "source pairs", start, apart)

    def formula(self, step: Step) -> str:
        penalty = rf"{latex(self.strength)}\, \|M\|_F^2"
        return sum_formula(
            step, "F(M)", PAIR_HINGE, penalty, rf"{latex(self.alignment)}\, \delta^\top M \delta"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class TwoDomains(Penalised):
    shift: Floats  # δ: the source's mean less the target's


def discrepancy(step: Step) -> float:
    """δᵀMδ."""
    step = unwarped(step)
    assert isinstance(step.problem, TwoDomains) and isinstance(step.metric, Mahalanobis)
    return max(float(step.metric.squared_lengths(step.problem.shift[None])[0]), 0.0)


ALIGNMENT = Knob(
    "Weight of the discrepancy ν", 0, 50, valid=(0, 1e30), step=0.5,
    help="The cost of the distance between the two domains' means. At 0 the target is ignored: "
    "compare with that.",
)  # fmt: skip
STRENGTH = Knob(
    "Penalty λ", 1e-4, 100, valid=(1e-30, 1e30), log=True,
    help="The cost of large entries in M, for features of variance 1. More of it shrinks M.",
)  # fmt: skip
USE_KERNEL = replace(
    KERNEL, help="Without a kernel, only the two domains' centres can be brought together."
)

DAML.about = About(
    id="daml",
    name="DAML",
    family=Family.SETTING,
    line="adapt to new data without labels",
    traits=Traits(
        "source labels, unlabelled target",
        "nonlinear",
        "small data",
        "yes",
        "no",
        "nr² + Tr + r³, after n³",
    ),
    summary="Learns from labelled data (the source domain), while keeping them close to new, "
    "unlabelled data (the target domain), so that the metric suits both.",
    source="Geng, Tao and Xu 2011",
    risk="Mean hinge loss per pair: in the source, and to held-out rows",
    update=r"""Both domains get kernel coordinates together. If $\delta$ is the difference of
their means there, $\delta^\top M \delta$ is their squared **maximum mean discrepancy** under the
metric. A step goes against the gradient $G$, in which $\lambda$ weighs the penalty and $\nu$ the
discrepancy:

$$G = \nabla \text{loss} + 2\lambda M + \nu\,\delta\delta^\top$$

"""
    + whitened_step()
    + r"""

Merging the clouds does not promise that their classes match.""",
    departures="The discrepancy and the kernel coordinates are the paper's, as its abstract "
    "and the survey of Bellet, Habrard and Sebban report them. The pair hinge and the penalty "
    f"are our own simplification, and were not checked against it. {SHARED_SOLVER}",
    showcase="domains",
    showcase_settings={"labeled_fraction": 0.0, "shift": 3.0, "kernel_width": 5.0},
)
