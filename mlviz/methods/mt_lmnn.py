"""Multi-task LMNN."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_NEIGHBORS, TOL, MapLearner
from mlviz.methods.explanations import SHARED_SOLVER, explain_violations, sum_formula
from mlviz.methods.rules import whitened_step
from mlviz.metrics import MultiTask
from mlviz.objectives.margins import MarginConstraints
from mlviz.objectives.mixtures import FIRST, preconditioned_cone, pull_matrices, push_terms
from mlviz.objectives.penalised import Penalised
from mlviz.optim.penalties import Frobenius, Linear
from mlviz.step import Step
from mlviz.training import Training
from mlviz.words import counted, latex, percent


@dataclass(eq=False, repr=False)
class MTLMNN(MapLearner):
    """Task t measures with M₀ + Mₜ. A step costs O(np² + Tp), and p³ for each task.

    `transform` and `components_` are those of M₀; `metric_.within(t)` is task t's metric.
    """

    shared_strength: Annotated[float, SHARED] = 5.0
    own_strength: Annotated[float, OWN] = 2.0
    n_neighbors: Annotated[int, replace(N_NEIGHBORS, advanced=True)] = 3
    tol: Annotated[float, TOL] = 1e-3
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(cube=6.0)

    def iterate(self, problem: ManyTasks, rng: np.random.Generator) -> Iterator[Step]:
        return problem.steps(self.tol)  # M_t ← Π(M_t − η∇F) for M₀ and each task

    def pose(self, training: Training) -> ManyTasks:
        X, tasks = training.X, training.tasks
        training.note_scale("mt-LMNN")
        if tasks is None:
            tasks = np.zeros(len(X), dtype=np.int64)
            training.notes.append("These data are one task, so there is nothing to share.")
        margins = MarginConstraints.of(training, self.n_neighbors, None, tasks)
        if any(np.ptp(tasks[rows], axis=1).any() for rows in (margins.triplets, margins.pairs)):
            raise InputError("Every pair and triplet must stay within one task.")
        shares = _shares(margins, training.n_tasks)
        start = np.zeros((shares.shape[1], X.shape[1], X.shape[1]))
        start[0] = np.eye(X.shape[1])
        strengths = np.r_[self.shared_strength, np.full(len(start) - 1, self.own_strength)]
        strengths = strengths[:, None, None]
        return ManyTasks(
            X=X, y=training.y, terms=push_terms(margins, shares, FIRST), terms_for=None,
            weight=len(margins.pairs), loss_name="push",
            penalties=(
                Linear("pull", pull_matrices(margins, shares, FIRST)),
                Frobenius("hold", strengths, centre=start),
            ),
            start=start, space=preconditioned_cone(margins, shares, FIRST, strengths),
            metric_of=MultiTask, margins=margins,
        )  # fmt: skip

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.metric, MultiTask)
        shared, *own = np.trace(step.metric.matrices, axis1=1, axis2=2)
        share = f"{percent(shared / (shared + np.mean(own) or 1))} of a task's metric is shared"
        start = f"The Euclidean distance in {counted(len(own), 'task')}"
        return explain_violations(step, previous, "triplets", start, share)

    def formula(self, step: Step) -> str:
        return sum_formula(
            step, "F", r"\sum_{t,i,j,l} \big[1 + d^2_t(i, j) - d^2_t(i, l)\big]_+",
            r"\sum_{t,i,j} d^2_t(i, j)",
            rf"{latex(self.shared_strength)}\, \|M_0 - I\|_F^2 + {latex(self.own_strength)} "
            r"\sum_t \|M_t\|_F^2",
            note=r"d_t = d_{M_0 + M_t}",
        )  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class ManyTasks(Penalised):
    margins: MarginConstraints

    def held_out(self, X: Rows, y: Ints) -> ManyTasks:
        return self.held_out_in(np.zeros(len(y), dtype=np.int64), X, y)

    def held_out_in(self, tasks: Ints, X: Rows, y: Ints) -> ManyTasks:
        margins = self.margins.held_out(dense(X), y, tasks)
        return replace(
            self,
            terms=push_terms(margins, _shares(margins, len(self.start) - 1), FIRST),
            penalties=(),
        )


def _shares(margins: MarginConstraints, n_tasks: int) -> Floats:
    """Each row uses all of the shared matrix, and all of its task's."""
    tasks = margins.tasks
    assert tasks is not None
    return np.column_stack([np.ones(len(tasks)), np.eye(n_tasks)[tasks]])


SHARED = Knob(
    "Penalty on the shared matrix γ₀", 1e-3, 1e4, valid=(1e-30, 1e30), log=True,
    help="The cost of moving the shared matrix away from the Euclidean distance.",
)  # fmt: skip
OWN = Knob(
    "Penalty on each task's own γₜ", 1e-3, 1e4, valid=(1e-30, 1e30), log=True,
    help="The cost of what a task adds for itself. If it is large, all tasks use one metric.",
)  # fmt: skip

MTLMNN.about = About(
    id="mt-lmnn",
    name="mt-LMNN",
    family=Family.SETTING,
    line="multi-task: share part of M",
    traits=Traits(
        "labels in several tasks", "linear", "small data", "yes", "no", "np² + Tp + p³ a task"
    ),
    summary="Learns several related tasks at once. Each task's metric is a shared matrix plus "
    "one of its own, so tasks with few rows borrow from the others.",
    source="Parameswaran and Weinberger 2010",
    risk="Margin violations per target pair",
    update=r"""Targets and impostors come from a point's own task $t$, whose pull and push have
the gradient $G_t$. The shared matrix $M_0$ follows all tasks, and each task's matrix $M_t$ only its
own. The strengths $\gamma$ hold them near the identity $I$ and near 0:

$$G = 2\gamma_0 (M_0 - I) + \textstyle\sum_t G_t \;\text{ for } M_0, \qquad
G = 2\gamma_t M_t + G_t \;\text{ for } M_t$$

Every matrix $M$ takes this step, with its own $G$ and $T$:

"""
    + whitened_step()
    + r"""

A task can only add to $M_0$, so its ellipse lies inside the shared one.""",
    departures="The objective agrees with a copy of the authors' code, whose γ are half of "
    "ours. That code only keeps M₀ and M₀ + Mₜ PSD; keeping each Mₜ PSD is our variant. "
    f"{SHARED_SOLVER}",
    showcase="tasks",
    showcase_settings={"shared_strength": 0.1, "own_strength": 200.0, "tol": 0.01},
)
