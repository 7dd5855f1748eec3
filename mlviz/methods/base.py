"""What every method shares: the scikit-learn interface, and the one loop that drives a solver."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from mlviz.arrays import Floats, Rows, dense
from mlviz.errors import DataNote, InputError
from mlviz.knobs import Knob, knobs_of
from mlviz.methods.about import About, Effort
from mlviz.methods.driver import closing_notes, drive, prepare
from mlviz.methods.pairs import check_distance, distance, pair_distances
from mlviz.metrics import NEGLIGIBLE, Euclidean, Local, Metric, Warped, classify, unwarp
from mlviz.metrics.columns import Columns, names_of
from mlviz.step import Phase, Step, Stop
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training
from mlviz.words import counted

# Knobs that several methods declare alike.
MAX_ITER = Knob(
    "Iteration limit", 1, 100_000, valid=(0, np.inf), log=True, advanced=True,
    help="The solver stops here even if it could still improve.",
)  # fmt: skip
TOL = Knob(
    "Tolerance", 1e-8, 1e-1, valid=(0, 1), log=True, advanced=True,
    help="Stop once the objective, the number that the solver improves, is this close to its best "
    "possible value.",
)  # fmt: skip
STEP_SIZE = Knob(
    "First step size", 1e-3, 1e3, valid=(1e-9, 1e60), log=True, advanced=True,
    help="The first gradient step's length, as a share of the size of M. The solver lengthens "
    "steps that work and halves those that overshoot.",
)  # fmt: skip
N_PAIRS = Knob(
    "Pairs of each kind", 1, 5000, valid=(1, np.inf), log=True,
    help="How many similar pairs (same class) and dissimilar pairs (different classes) are drawn "
    "at random. Auto is 20 × classes², at most 5,000.",
)  # fmt: skip
N_NEIGHBORS = Knob(
    "Target neighbours", 1, 10, valid=(1, np.inf),
    help="A point's targets are its nearest classmates at the start. It tries to keep this many "
    "closest.",
)  # fmt: skip
N_COMPONENTS = Knob(
    "Rank limit", 1, 100, valid=(1, np.inf), log=True, advanced=True,
    help="Keep at most this many directions, by learning a map L with M = LᵀL. The solver may then "
    "end in a local optimum. Auto keeps all.",
)  # fmt: skip
GRAPH_NEIGHBORS = Knob(
    "Neighbours in the graph", 1, 30, valid=(1, np.inf), advanced=True,
    help="The graph joins each row to this many of its nearest rows.",
)  # fmt: skip
TRIPLETS_PER_POINT = Knob(
    "Triplets per point", 1, 50, valid=(1, 1e6), advanced=True,
    help="How many triplets are drawn for each point. A triplet is the point, a classmate that "
    "should be near, and a point of another class.",
)  # fmt: skip


class Learner(BaseEstimator, ABC):
    """A method: a dataclass of knobs that poses a problem and iterates on it."""

    about: ClassVar[About]
    baseline: ClassVar[Metric] = Euclidean()  # the same kind of metric, with M = I
    needs_supervision = True
    needs_labels = False  # whether pairs or triplets cannot stand in for them
    uses_unlabeled = False  # whether rows without a label reach `pose`
    two_spaces = False  # whether source and target may have different features
    takes_embeddings = False  # whether it can afford wide dense rows, and keeps float32 as it is
    effort = Effort()
    max_iter: int
    random_state: Any

    @property
    def full_matrix(self) -> bool:
        """Whether it stores a dense p x p matrix."""
        return True

    @property
    def plane(self) -> tuple[int, int] | None:
        """The two features on which its work is best seen, if there are any such."""
        return None

    @property
    def update_rule(self) -> str:
        """What one step does under these settings: Markdown with LaTeX."""
        return self.about.update

    def check_settings(self) -> None:
        for name, knob in knobs_of(type(self)).items():
            knob.check(getattr(self, name))

    def stored_values(self, n_values: int) -> int:
        """The size of data that would cost most methods what `n_values` nonzeros cost this one."""
        return n_values

    @abstractmethod
    def pose(self, training: Training) -> Any:
        """Build the Problem: the constraints and the objective."""

    @abstractmethod
    def iterate(self, problem: Any, rng: np.random.Generator) -> Iterator[Step]:
        """Yield the start, then each iterate, until a Step has a reason to stop."""

    @abstractmethod
    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        """One plain sentence on what `step` did. `names` are those of the features."""

    @abstractmethod
    def formula(self, step: Step) -> str:
        """The objective in LaTeX, with the values that it has at `step`."""

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        """One plain sentence on a phase inside `step`, for methods whose steps have phases."""
        return explain_projection(phase)

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        """What there is to see in `step` besides its metric: the same kinds at every step."""
        return []

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        similar: Any = None,
        dissimilar: Any = None,
        triplets: Any = None,
        labeled: Any = None,
        tasks: Any = None,
        target: Any = None,
        edges: Any = None,
        edge_weights: Any = None,
    ) -> Self:
        """Learn from class labels, or from explicit pairs or triplets of row indices.

        `labeled` marks the rows whose label is known, `tasks` names each row's task, and `target`
        marks the rows of the target task or domain. `edges` replaces the graph of nearest rows.
        A method uses those that it has a use for.
        """
        for _ in self.steps(
            X, y, similar=similar, dissimilar=dissimilar, triplets=triplets, labeled=labeled,
            tasks=tasks, target=target, edges=edges, edge_weights=edge_weights,
        ):  # fmt: skip
            pass
        for note in self.notes_:
            warnings.warn(note, DataNote, stacklevel=2)
        if self.stop_reason_ in (Stop.LIMIT, Stop.DIVERGED):
            message = f"{type(self).__name__}: {self.stop_reason_}. {self.stop_reason_.meaning}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def steps(self, X: Any, y: Any = None, **given: Any) -> Iterator[Step]:
        """Yield the start and every iterate of `fit`, leaving the estimator at the latest one."""
        training = prepare(self, X, y, **given)
        columns = Columns(names_of(X), names_of(X))
        if self.two_spaces and isinstance(target := given.get("target"), tuple):
            columns = columns._replace(queries=names_of(target[0]))
        return self._follow(drive(self, training, self.max_iter), training, columns)

    def _follow(
        self, steps: Iterator[Step], training: Training, columns: Columns
    ) -> Iterator[Step]:
        notes, self._classes = training.notes, training.classes
        for step in steps:
            if step.iteration == 0:
                start = step
            self.metric_: Any = step.metric.named(columns)
            self.n_iter_, self.stop_reason_, self.notes_ = step.iteration, step.stop, notes
            if step.stop:
                self.objective_ = step.objective
                self.notes_ = notes + closing_notes(start.objective, step)
            yield step

    def _new_rows(self, X: Any) -> Rows:
        check_is_fitted(self, "metric_")
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def get_mahalanobis_matrix(self) -> Rows:
        """A copy of M: sparse if it is learned so, and a stack for a local metric."""
        check_is_fitted(self, "metric_")
        if not hasattr(self.metric_, "M"):
            raise InputError(f"No matrix describes this {self.about.name} metric. Use metric_.")
        return self.metric_.M.copy()

    def pair_distance(self, pairs: Any) -> Floats:
        """The distance, not squared, within each pair of an array of shape (pairs, 2, features).

        Under a local metric, a pair's first point is the query.
        """
        check_is_fitted(self, "metric_")
        check_distance(self.metric_, self.about.name)
        return pair_distances(self.metric_, pairs)

    def get_metric(self) -> Callable[..., float]:
        """The distance as a function `(u, v, squared=False)`, which a later fit does not change."""
        check_is_fitted(self, "metric_")
        check_distance(self.metric_, self.about.name)
        if isinstance(self.metric_, Local):  # scikit-learn's trees would miss neighbours, silently
            raise InputError(
                f"{self.about.name}'s distance is not symmetric, as a metric function must be. "
                "Use KNNClassifier or pair_distance."
            )
        return partial(distance, self.metric_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.needs_supervision
        tags.input_tags.sparse = True
        return tags


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Learner):
    """A method that maps the points into a space where its metric is the plain one."""

    def transform(self, X: Any) -> Floats:
        """The rows of X in the learned space."""
        X = self._new_rows(X)
        return dense(self.metric_.embed(X))

    @property
    def _n_features_out(self) -> int:
        return int(self.metric_.embed(np.zeros((1, self.n_features_in_))).shape[1])


class MapLearner(Embedder):
    """A method whose M is PSD, so that its map is linear: X Lᵀ."""

    @property
    def components_(self) -> Rows:
        """The map L, with M = LᵀL."""
        check_is_fitted(self, "metric_")
        return self.metric_.L


class Classifier(ClassifierMixin, Learner):
    """A method that learns a linear classifier along with its metric."""

    @property
    def classes_(self) -> Any:
        check_is_fitted(self, "metric_")
        return self._classes

    def decision_function(self, X: Any) -> Floats:
        """One score for each class; with two classes, only that of the second."""
        X, metric = self._new_rows(X), self.metric_
        separator = unwarp(metric).separator
        assert separator is not None
        scores = separator.scores(metric.warp(X) if isinstance(metric, Warped) else X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Any:
        """The labels that the method's own classifier gives, with no neighbours."""
        X = self._new_rows(X)
        return self._classes[classify(self.metric_, X)]


def explain_projection(phase: Phase) -> str:
    """The sentence for a gradient step that is about to be projected on the PSD matrices."""
    if negative := negative_eigenvalues(phase):
        return (
            f"The gradient step gives M {counted(negative, 'negative eigenvalue')}: some squared "
            "distances would be below zero, so M has to be projected back."
        )
    return (
        "The gradient step moves M. No eigenvalue falls below zero, so M is still a valid metric."
    )


def negative_eigenvalues(phase: Phase) -> int:
    """Of the phase's matrix, or of all its matrices together."""
    stack: Floats = unwarp(phase.metric).parameters  # type: ignore[attr-defined]
    values = np.linalg.eigvalsh(stack)
    return int((values < -NEGLIGIBLE * np.abs(values).max()).sum())
