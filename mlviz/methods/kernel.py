"""The KPCA trick: any linear method becomes nonlinear by running on kernel coordinates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Annotated, Any

import numpy as np
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from mlviz.arrays import Floats, Ints, Rows, blocks, top_eigen
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Family, Traits
from mlviz.methods.base import Classifier, Embedder, Learner
from mlviz.metrics import Warped, unwarp
from mlviz.metrics.neighbors import squared_table
from mlviz.step import Margin, Measure, Phase, Problem, Step
from mlviz.step.exhibits import IN_SPACE, Exhibit
from mlviz.training import Training

MAX_LANDMARKS = 1000


@dataclass(frozen=True, eq=False)
class KernelMap:
    """x goes to its centred kernel values with the landmarks, times P."""

    landmarks: Rows
    sigma: float
    means: Floats  # of the landmarks' own kernel values
    P: Floats
    scale: float  # the common factor in P

    nbytes = 0  # it belongs to the run

    @classmethod
    def fit(cls, training: Training, width: float, count: int) -> KernelMap:
        X = training.X
        if X.shape[0] > MAX_LANDMARKS:
            X = X[training.rng.choice(X.shape[0], MAX_LANDMARKS, replace=False)]
            training.notes.append(f"The kernel is built on {MAX_LANDMARKS:,} of the rows.")
        squared, n = np.maximum(squared_table(X, X), 0), X.shape[0]
        distinct = squared[squared > 1e-13 * squared.max()]
        if not len(distinct):
            raise InputError("Nearly all rows are identical, so the kernel has no width.")
        sigma = width * float(np.median(np.sqrt(distinct)))
        K = np.exp(-squared / (2 * sigma**2))
        means = K.mean(axis=0)
        centred = K - means - means[:, None] + means.mean()
        values, U = top_eigen(centred, count)
        keep = np.flatnonzero(values > max(1e-10 * values[-1], 1e-14 * n))[::-1]
        if not len(keep):
            raise InputError("The kernel is so wide that all rows look alike. Lower its width.")
        scale = float(np.sqrt(n / values[keep].mean()))
        U = U[:, keep] - U[:, keep].mean(axis=0)
        return cls(X, sigma, means, scale * U / np.sqrt(values[keep]), scale)

    @property
    def n_features(self) -> int:
        return int(self.landmarks.shape[1])

    @property
    def names(self) -> list[str]:
        return [f"kernel {a + 1}" for a in range(self.P.shape[1])]

    def __call__(self, X: Rows) -> Floats:
        Z = np.empty((X.shape[0], self.P.shape[1]))
        for b in blocks(len(Z), len(self.means)):
            squared = np.maximum(squared_table(X[b], self.landmarks), 0)
            Z[b] = (np.exp(-squared / (2 * self.sigma**2)) - self.means) @ self.P
        return Z


def _forwarded(owner: str, *names: str) -> list[Any]:
    """Properties that read the attributes of the same names on `self.<owner>`."""
    return [property(attrgetter(f"{owner}.{name}")) for name in names]


@dataclass(eq=False, repr=False)
class Kernelized(Embedder):
    """`estimator`, run on the top principal components of a Gaussian kernel. Setup costs O(n³).

    The limit on iterations and the seed are those of `estimator`.
    """

    estimator: Learner
    kernel_width: Annotated[float, WIDTH] = 1.0
    kernel_components: Annotated[int, COMPONENTS] = 20

    full_matrix = False
    max_iter, random_state, effort = _forwarded("estimator", "max_iter", "random_state", "effort")
    uses_unlabeled, needs_labels = _forwarded("estimator", "uses_unlabeled", "needs_labels")

    def iterate(self, problem: tuple[Any, KernelMap], rng: np.random.Generator) -> Iterator[Step]:
        return warped(self.estimator.iterate(problem[0], rng), problem[1])

    def pose(self, training: Training) -> tuple[Any, KernelMap]:
        warp = KernelMap.fit(training, self.kernel_width, self.kernel_components)
        inside = replace(training, X=warp(training.X), feature_names=warp.names, notes=[])
        problem = self.estimator.pose(inside)
        training.notes += [f"On the kernel's coordinates: {note}" for note in inside.notes]
        return problem, warp

    @property
    def about(self) -> About:  # type: ignore[override]
        return getattr(self.estimator, "about", ABOUT)

    @property
    def update_rule(self) -> str:
        return getattr(self.estimator, "update_rule", ABOUT.update)

    @property
    def needs_supervision(self) -> bool:  # type: ignore[override]
        return getattr(self.estimator, "needs_supervision", True)

    def check_settings(self) -> None:
        if isinstance(self.estimator, Kernelized) or not (
            isinstance(self.estimator, Learner) and self.estimator.about.linear
        ):
            raise InputError("Kernelized needs one of mlviz's linear methods, such as LMNN().")
        self.estimator.check_settings()
        super().check_settings()

    def _classifies(self) -> bool:
        return isinstance(self.estimator, Classifier)

    # It is a classifier exactly if its estimator is one.
    predict = available_if(_classifies)(Classifier.predict)
    decision_function = available_if(_classifies)(Classifier.decision_function)
    score = available_if(_classifies)(Classifier.score)

    @property
    def classes_(self) -> Any:
        if not self._classifies():
            raise AttributeError(f"{self.about.name} is not a classifier, and has no classes_.")
        check_is_fitted(self, "metric_")
        return self._classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._classifies():
            own = get_tags(self.estimator)
            tags.estimator_type, tags.classifier_tags = own.estimator_type, own.classifier_tags
        return tags

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        sentence = self.estimator.explain(
            unwarped(step), previous and unwarped(previous), _names(step)
        )
        return sentence if previous else f"On {len(_names(step))} kernel coordinates. {sentence}"

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        inner = Phase(phase.name, unwarp(phase.metric))
        return self.estimator.explain_phase(inner, unwarped(step), _names(step))

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        shown = self.estimator.exhibits(unwarped(step), _names(step))
        return [exhibit for exhibit in shown if not isinstance(exhibit, IN_SPACE)]

    def formula(self, step: Step) -> str:
        return self.estimator.formula(unwarped(step))


@dataclass(frozen=True, eq=False)
class InKernelSpace(Problem):
    """A problem on the kernel coordinates, for metrics and rows of the original space."""

    inner: Problem
    warp: KernelMap

    maximise, optimised = _forwarded("inner", "maximise", "optimised")

    def measure(self, metric: Warped) -> Measure:
        return self.inner.measure(metric.inner)

    def held_out(self, X: Rows, y: Ints) -> Problem:
        return replace(self, inner=self.inner.held_out(self.warp(X), y))

    def held_out_in(self, tasks: Ints, X: Rows, y: Ints) -> Problem:
        return replace(self, inner=self.inner.held_out_in(tasks, self.warp(X), y))

    def remarks(self, result: Step) -> list[str]:
        return self.inner.remarks(unwarped(result))

    def margin(self, metric: Warped, row: int) -> Margin | None:
        return self.inner.margin(metric.inner, row)


@dataclass(frozen=True, eq=False, repr=False)
class _WarpedStep(Step):
    inner: Any = None  # the linear method's own step

    @cached_property
    def measure(self) -> Measure:
        return self.inner.measure


def warped(steps: Iterator[Step], warp: KernelMap) -> Iterator[Step]:
    """A linear method's steps on kernel coordinates, as steps in the original space."""
    problem = None
    for iteration, step in enumerate(steps):
        if problem is None or problem.inner is not step.problem:
            problem = InKernelSpace(step.problem, warp)
        phases = tuple(Phase(phase.name, Warped(warp, phase.metric)) for phase in step.phases)
        yield _WarpedStep(
            problem, Warped(warp, step.metric), step.bound, step.focus, step.facts, phases,
            step.stop, inner=replace(step, iteration=iteration),
        )  # fmt: skip


def unwarped(step: Step) -> Step:
    return step.inner if isinstance(step, _WarpedStep) else step


def _names(step: Step) -> list[str]:
    assert isinstance(step.problem, InKernelSpace)
    return step.problem.warp.names


KERNEL = Knob(
    "Kernel trick",
    help="Describe each point by how near it is to the training rows (a Gaussian kernel), and run "
    "the method on that. The metric can then bend.",
)
WIDTH = Knob(
    "Kernel width σ", 0.05, 10, valid=(1e-6, 1e6), log=True, only_if=("kernel", True),
    help="How far “near” reaches, as a multiple of the median distance between rows. A narrow "
    "kernel bends space more.",
)  # fmt: skip
COMPONENTS = Knob(
    "Kernel components", 2, 100, valid=(1, MAX_LANDMARKS), log=True, only_if=("kernel", True),
    advanced=True, help="How many kernel coordinates the method sees, at most.",
)  # fmt: skip

ABOUT = About(
    id="kernel",
    name="Kernel trick",
    family=Family.NONLINEAR,
    line="lets any linear method bend space",
    traits=Traits(
        "as the method",
        "nonlinear",
        "small data",
        "as the method",
        "optional",
        "the method's, after n³",
    ),
    summary="Gives each point new coordinates that say how near it is to the training rows, and "
    "runs a linear method on those.",
    source="Chatpatanasiri, Korsrilabutr, Tangchanachaianan and Kijsirikul 2010",
    risk="",
    update=r"""The kernel $K_{ij} = e^{-\|x_i - x_j\|^2 / 2\sigma^2}$ is centred and decomposed
once. Its top principal components are the new coordinates. The method, its steps and its
certificate are unchanged, and $M$ is the matrix of those coordinates.""",
    departures="The number of components, and one common factor that gives them a mean variance of "
    f"1, are our choices. Above {MAX_LANDMARKS:,} rows the kernel is built on a sample.",
    showcase="rings",
    showcase_settings={"n": 100, "inner_radius": 8.0, "kernel": True},
)
