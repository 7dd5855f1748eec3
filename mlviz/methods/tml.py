"""Transfer metric learning: a task with few labels leans on the metrics of earlier tasks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints, covariance, stack
from mlviz.constraints.sampling import random_tuples
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, MapLearner
from mlviz.methods.explanations import sum_formula
from mlviz.metrics import Mahalanobis
from mlviz.objectives.penalised import Penalised, scaled_identity
from mlviz.optim.pair_distances import MatrixDistances
from mlviz.optim.penalties import Frobenius
from mlviz.optim.smoothed_hinge import Cone
from mlviz.optim.terms import Hinges, ListedHinges
from mlviz.step import Measure, Step, Stop, final
from mlviz.step.exhibits import Bars, Exhibit
from mlviz.training import Training
from mlviz.words import change, counted, latex

EPSILON = 1e-3  # ε, which keeps Ω invertible
MAX_PAIRS = 20_000  # of one task
MAX_INNER_STEPS = 300


@dataclass(eq=False, repr=False)
class TML(MapLearner):
    """Learn the target's M, and how it relates to each source's. A step is a solve for M.

    The sources' metrics are first learned from the other tasks' rows, unless `source_matrices`
    gives them; all rows are then the target's.
    """

    transfer: Annotated[float, TRANSFER] = 0.1
    strength: Annotated[float, STRENGTH] = 0.01
    tol: Annotated[float, TOLERANCE] = 1e-5
    max_iter: Annotated[int, MAX_ITER] = 100
    source_matrices: Any = None
    random_state: Any = None

    needs_labels = True
    effort = Effort(steps=15, cube=90.0, square=65_000.0)

    def iterate(self, problem: Transfer, rng: np.random.Generator) -> Iterator[Step]:
        M, count = problem.start, len(problem.sources) + 1
        omega, step = np.eye(count) / count, Step(problem, Mahalanobis(problem.start))
        yield step
        while True:
            trial = Step(problem, Mahalanobis(solved := _solved(problem.given(omega, M))))
            gain = step.objective - trial.objective
            if gain > 0:  # near the end, an inexact solve can lose a little
                M, step = solved, trial
            omega = (root := problem.root(M)) / np.trace(root)
            yield replace(step, stop=Stop.SETTLED if gain <= self.tol * step.objective else None)

    def pose(self, training: Training) -> Transfer:
        X, y, tasks, target = training.X, training.labels("TML"), training.tasks, training.target
        training.note_scale("TML")
        if target is None:
            target = np.ones(len(X), dtype=bool)
            if training.n_tasks > 1 and self.source_matrices is None:
                target = np.asarray(tasks) == training.n_tasks - 1
                training.notes.append("No task is marked as the target, so the last one is.")
        if len(np.unique(y[target])) < 2:
            raise InputError("TML needs labelled rows of at least two classes in the target task.")
        if self.source_matrices is None:
            tasks = np.where(target, -1, 0 if tasks is None else tasks)
            groups = [tasks == task for task in np.unique(tasks[~target])]
            solved = [_solved(self._task(training, rows)) for rows in groups if rows.sum() > 1]
            sources = np.reshape(solved, (-1, X.shape[1], X.shape[1]))
        else:
            sources = _checked(self.source_matrices, X.shape[1])
        if not len(sources):
            training.notes.append("These data are one task, so there is nothing to transfer.")
        own = self._task(training, target)

        def terms_for(rows: Floats, labels: Ints) -> ListedHinges:
            n, rng = len(own.X), np.random.default_rng(0)
            pairs = rng.integers([n, 0], [n + len(rows), n], (min(n * len(rows) * 4, MAX_PAIRS), 2))
            return _terms(stack(own.X, rows), np.r_[y[target], labels], pairs)

        start = sources.mean(axis=0) if len(sources) else own.start
        own = replace(own, start=start, terms_for=terms_for)
        return Transfer(**vars(own), sources=sources, transfer=float(self.transfer))

    def _task(self, training: Training, rows: Any) -> Penalised:
        X, y = training.X[rows], training.labels("TML")[rows]
        if len(y) * (len(y) - 1) <= 2 * MAX_PAIRS:
            pairs: Ints = np.column_stack(np.triu_indices(len(y), 1))
        else:
            pairs = random_tuples(len(y), MAX_PAIRS, training.rng)
            note = f"A task's loss is estimated from {MAX_PAIRS:,} pairs."
            if note not in training.notes:
                training.notes.append(note)
        return _single_task(X, _terms(X, y, pairs), 1 - 1 / len(y), self.strength / 2)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        related = correlations(step)
        if previous is None:
            mean = f"The mean of {counted(len(related), 'source metric')}"
            start = mean if len(related) else "The Euclidean distance"
            return f"{start}, before the target's labels are used."
        closest = f"M is most related to source {related.argmax() + 1}; " if len(related) else ""
        moved = change(previous.objective, step.objective)
        return f"Updated M, then the tasks' relations Ω: {closest}the objective {moved}."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        related = correlations(step)
        sources = [f"source {number + 1}" for number in range(len(related))]
        caption = "The correlation in Ω between the target's metric and each source's."
        bars = Bars("Related tasks", caption, "correlation", related, sources, -0.25)
        return [bars] if sources else []

    def formula(self, step: Step) -> str:
        return sum_formula(
            step, r"F(M, \Omega)",
            r"\frac{2}{n^2} \sum_{i<j} \big[1 - y_{ij}(1 - d^2_M(x_i, x_j))\big]_+",
            rf"\tfrac{{{latex(self.strength)}}}{{2}} \|M\|_F^2",
            rf"\tfrac{{{latex(self.transfer)}}}{{2}} \operatorname{{tr}}\big(\Omega^{{-1}}"
            r"(W^\top W + \varepsilon I)\big)",
        )  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class Transfer(Penalised):
    """The target's own problem + (λ₂/2) tr(Ω⁻¹(WᵀW + εI)), with the best Ω for each M."""

    sources: Floats
    transfer: float

    def root(self, M: Floats) -> Floats:
        """(WᵀW + εI)^½, where the columns of W are the sources and M. Over its trace, it is Ω."""
        W = np.vstack([self.sources, M[None]]).reshape(len(self.sources) + 1, -1)
        values, vectors = np.linalg.eigh(W @ W.T)
        return (vectors * np.sqrt(np.maximum(values, 0) + EPSILON)) @ vectors.T

    def measure(self, metric: Mahalanobis) -> Measure:
        own, cost = super().measure(metric), self.transfer / 2 * np.trace(self.root(metric.M)) ** 2
        return own._replace(terms={**own.terms, "transfer": float(cost)})

    def given(self, omega: Floats, M: Floats) -> Penalised:
        """The problem in M alone, up to a constant, from M."""
        (own,), coupling = self.penalties, self.transfer * np.linalg.inv(omega)[-1]
        assert isinstance(own, Frobenius)
        strength = float(own.strength + coupling[-1] / 2)
        centre = -np.tensordot(coupling[:-1], self.sources, 1) / (2 * strength)
        return replace(
            _single_task(self.X, self.terms, self.weight, strength),
            penalties=(Frobenius("penalty", strength, centre),), start=M,
        )  # fmt: skip


def _single_task(X: Floats, terms: Any, weight: float, strength: float) -> Penalised:
    return Penalised(
        X=X, y=None, terms=terms, terms_for=None, weight=weight,
        penalties=(Frobenius("penalty", strength),), start=scaled_identity(X),
        space=Cone.preconditioned(covariance(X), strength),
    )  # fmt: skip


def _terms(X: Floats, y: Ints, pairs: Ints) -> ListedHinges:
    """[1 − y(1 − d²)]+: d² for a similar pair, and [2 − d²]+ for a dissimilar one."""
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    hinges = Hinges.on_pairs(pairs[same], pairs[~same], 0.0, 2.0)
    return ListedHinges(hinges, MatrixDistances(X, hinges.pairs))


def _solved(problem: Penalised) -> Floats:
    last = final(problem.steps(1e-4), MAX_INNER_STEPS)
    assert isinstance(last.metric, Mahalanobis)
    return last.metric.M


def correlations(step: Step) -> Floats:
    """Between the target and each source."""
    assert isinstance(step.problem, Transfer) and isinstance(step.metric, Mahalanobis)
    Q = step.problem.root(step.metric.M)
    return Q[-1, :-1] / np.sqrt(Q[-1, -1] * np.diag(Q)[:-1])


def _checked(given: Any, p: int) -> Floats:
    problem = f"source_matrices must be a list of symmetric PSD {p} × {p} matrices."
    try:
        sources = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(problem) from None
    if sources.shape[1:] != (p, p) or not len(sources) or not np.isfinite(sources).all():
        raise InputError(problem)
    slack = 1e-8 * np.abs(sources).max()
    if np.abs(sources - sources.mT).max() > slack or np.linalg.eigvalsh(sources).min() < -slack:
        raise InputError(problem)
    return sources


STRENGTH = Knob(
    "Penalty λ₁", 1e-4, 100, valid=(1e-30, 1e30), log=True,
    help="The cost of large entries in M, for the sources and the target alike.",
)  # fmt: skip
TRANSFER = Knob(
    "Transfer λ₂", 1e-4, 100, valid=(0, 1e30), log=True,
    help="How strongly M is pulled towards a combination of the earlier (source) tasks' metrics.",
)  # fmt: skip
TOLERANCE = replace(
    TOL, help="Stop once a step lowers the objective by less than this share of it."
)

TML.about = About(
    id="tml",
    name="TML",
    family=Family.SETTING,
    line="transfer: lean on earlier tasks",
    traits=Traits("labels in several tasks", "linear", "small data", "yes", "no", "a whole solve"),
    summary="Learns a metric for a task with few labels by leaning on metrics of earlier "
    "tasks, and finds out which of them are related.",
    source="Zhang and Yeung 2010",
    risk="Mean hinge loss per pair of the target task",
    update=r"""The sources' matrices are learned first, each by itself, and stay fixed. $\Omega$
holds the covariances between the tasks. A step solves for the target's $M$ with $\Omega$ fixed,
and then for $\Omega$:

$$\Omega \leftarrow Q / \operatorname{tr} Q, \qquad Q = (W^\top W + \varepsilon I)^{1/2}$$

The columns of $W$ are all the tasks' matrices. Correlations tend to be positive, as any two PSD
matrices have $\langle A, B \rangle \ge 0$.""",
    departures="The objective is the paper's, as the survey of Bellet, Habrard and Sebban "
    "gives it. The paper ties the sources' block of Ω to a multiple of I, and updates M "
    "online. Leaving Ω free, the guard ε and the solver for M are our own.",
    showcase="transfer",
    showcase_settings={"transfer": 0.5},
)
