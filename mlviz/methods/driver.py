"""The one path from data to numbered steps, shared by `fit`, the player and the command line."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from mlviz.arrays import Mask, Rows, dense, stack
from mlviz.errors import InputError
from mlviz.methods.about import About
from mlviz.methods.tuples import refuse_tuples
from mlviz.step import Step, Stop
from mlviz.training import Training, check_rows

MAX_DENSE_FEATURES, MAX_EMBEDDING_FEATURES = 2000, 4096
AS_ROWS = {"accept_sparse": "csr", "dtype": np.float64, "ensure_min_samples": 0}
WIDE = 100  # features
LARGE_GAP = 0.1  # relative to the objective


class Method(Protocol):
    """What the driver needs of a `Learner`."""

    needs_supervision: bool
    uses_unlabeled: bool
    two_spaces: bool
    takes_embeddings: bool
    random_state: Any

    @property
    def about(self) -> About: ...
    @property
    def full_matrix(self) -> bool: ...
    def check_settings(self) -> None: ...
    def pose(self, training: Training) -> Any: ...
    def iterate(self, problem: Any, rng: np.random.Generator) -> Iterator[Step]: ...


def prepare(
    learner: Method,
    X: Any,
    y: Any,
    names: Sequence[str] | None = None,
    *,
    similar: Any = None,
    dissimilar: Any = None,
    triplets: Any = None,
    labeled: Any = None,
    tasks: Any = None,
    target: Any = None,
    edges: Any = None,
    edge_weights: Any = None,
) -> Training:
    """Check the settings and the data. `names` are the features', for notes."""
    learner.check_settings()
    refuse_tuples(X, y)
    explicit = not (similar is None and dissimilar is None and triplets is None)
    explicit |= y is None and not learner.needs_supervision
    if y is None and not explicit:
        raise InputError(
            f"{learner.about.name} requires y to be passed, but the target y is None. "
            "Give class labels, or row indices as similar= and dissimilar=, or as triplets=."
        )
    single = learner.takes_embeddings and getattr(X, "dtype", None) == np.float32
    checks = AS_ROWS | ({"dtype": np.float32} if single else {})
    X = validate_data(learner, X, skip_check_array=_is_clean(X), **checks)
    if learner.full_matrix:
        check_width(learner.about.name, X.shape[1], max_features(learner))
    if sparse.issparse(X) or not single:
        X = sparse.csr_array(X) if sparse.issparse(X) and not learner.full_matrix else dense(X)
    known = row_mask("labeled", labeled, X.shape[0])
    labels = None if explicit else known_labels(y, known)
    widths = None
    if isinstance(target, tuple):
        if labels is None or tasks is not None:
            raise InputError("With pairs, triplets or tasks, target must be a mask of the rows.")
        X, labels, known, target, widths = _with_target(learner, X, labels, known, target)
    check_rows(X)

    if names is None and widths is None:
        names = getattr(learner, "feature_names_in_", None)
    training = Training(X, _generator(learner.random_state), names, widths=widths)
    if not (learner.takes_embeddings and X.shape[1] > WIDE):  # a model's dead outputs are no fault
        training.note_useless_columns()
    if tasks is not None:
        training.set_tasks(tasks)
    if target is not None:
        training.target = row_mask("target", target, X.shape[0])
    if edges is not None:
        training.set_graph(edges, edge_weights)
    if explicit:
        training.set_constraints(similar, dissimilar, triplets)
        return training
    if not known.all():
        if known.sum() < 3:
            raise InputError(f"At least 3 rows need a label, but labeled marks {known.sum()}.")
        check_rows(X[known])
    training.set_labels(labels, known)
    if is_classifier(learner):
        check_classes(labels)
    return training if learner.uses_unlabeled else training.only(known)


def _is_clean(X: Any) -> bool:
    """Whether scikit-learn's checks would leave X as it is. They cost as much as several steps."""
    plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.float64
    return plain and X.size > 0 and bool(np.isfinite(X.min()) and np.isfinite(X.max()))


def row_mask(name: str, given: Any, n_rows: int) -> Mask:
    problem = f"{name} must hold True or False for each of the {n_rows} rows."
    try:
        mask = np.ones(n_rows, dtype=bool) if given is None else np.asarray(given)
    except ValueError:
        raise InputError(problem) from None
    if mask.shape != (n_rows,) or mask.dtype != bool:
        raise InputError(problem)
    return mask


def known_labels(y: Any, known: Mask) -> Any:
    """The labels of the known rows. The others may be anything, gaps included."""
    gaps = np.asarray(y.isna()).ravel() if hasattr(y, "isna") else None
    numbered = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iu"  # needs no check
    unchecked = gaps is None and known.all() and not numbered
    y = column_or_1d(y, warn=True) if unchecked else np.asarray(y).ravel()
    if len(y) != len(known):
        raise InputError(f"There are {len(known):,} rows, but {len(y):,} labels.")
    y = y[known]
    if (gaps is not None and gaps[known].any()) or (y.dtype.kind == "f" and np.isnan(y).any()):
        raise InputError("The labels have gaps (NaN). Leave those rows out, or give labeled=.")
    return y


def check_classes(labels: Any) -> None:
    """A classifier takes no fractions as labels, as everywhere in scikit-learn."""
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == labels.round())).all():
        raise InputError(
            "Unknown label type: continuous. A classifier needs classes, as text or whole numbers."
        )


def _with_target(
    learner: Method, X: Rows, labels: Any, known: Mask, target: tuple[Any, ...]
) -> tuple[Rows, Any, Mask, Mask, tuple[int, int] | None]:
    """Stack a target domain's (rows, labels or None) below the source's."""
    if len(target) != 2:
        raise InputError("target must be a mask of the rows, or a pair (rows, labels or None).")
    Z, widths = dense(check_array(target[0], **AS_ROWS)), None
    if Z.shape[1] != X.shape[1]:
        widths = X.shape[1], Z.shape[1]
        if not learner.two_spaces:
            raise InputError(
                f"{learner.about.name} needs the same features in both domains, but they have "
                f"{widths[0]} and {widths[1]}. Only ARC-t, without a kernel, can relate others."
            )
        check_width(learner.about.name, widths[1], MAX_DENSE_FEATURES)
        X, Z = (np.pad(A, ((0, 0), (0, max(widths) - A.shape[1]))) for A in (X, Z))
    own, named = getattr(learner, "feature_names_in_", None), getattr(target[0], "columns", None)
    if not (learner.two_spaces or own is None or named is None or list(own) == list(named)):
        raise InputError("The target's columns must have the source's names, in the same order.")
    theirs = np.full(len(Z), target[1] is not None)
    if target[1] is not None:
        more = known_labels(target[1], theirs)
        if len(more) and set(more.tolist()).isdisjoint(labels.tolist()):
            raise InputError(
                f"No label of the target, such as {more.tolist()[0]!r}, occurs in the source."
            )
        labels = np.concatenate([labels, more])
    is_target = np.arange(len(known) + len(Z)) >= len(known)
    return stack(X, Z), labels, np.r_[known, theirs], is_target, widths


def max_features(learner: Method) -> int:
    return MAX_EMBEDDING_FEATURES if learner.takes_embeddings else MAX_DENSE_FEATURES


def check_width(method: str, n_features: int, limit: int) -> None:
    """Refuse a dense matrix that is too large, before it exists."""
    if n_features > limit:
        raise InputError(
            f"{method} needs dense arrays as wide as the data, such as a {n_features:,} × "
            f"{n_features:,} matrix, and takes at most {limit:,} features here. Reduce them with "
            "PCA, or use HDSL."
        )


def _generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state must be None or a whole number ≥ 0, not {seed!r}."
        ) from None


def drive(learner: Method, training: Training, limit: float = np.inf) -> Iterator[Step]:
    """Pose the problem now, and return its numbered steps, of which the last has a `stop`."""
    return _numbered(learner.iterate(learner.pose(training), training.rng), limit)


def _numbered(steps: Iterator[Step], limit: float) -> Iterator[Step]:
    for iteration, step in enumerate(steps):
        stop = step.stop or (Stop.LIMIT if iteration >= limit else None)
        yield step.numbered(iteration, stop)
        if stop:
            return


def closing_notes(first_objective: float, last: Step) -> list[str]:
    """What a user should know about a result before relying on it."""
    notes, objective = last.problem.remarks(last), last.objective
    loss = (objective - first_objective) * (-1 if last.problem.maximise else 1)
    if last.problem.optimised and loss > 1e-9 * abs(first_objective) + 1e-12:
        notes.append(
            f"The run ended with a worse objective ({objective:.6g}) than it started with "
            f"({first_objective:.6g})." + " Raise max_iter." * (last.stop is Stop.LIMIT)
        )
    if last.stop is Stop.SETTLED and last.gap and last.gap > LARGE_GAP * abs(objective) > 0:
        notes.append(
            "Progress stopped, but the best possible objective may be up to "
            f"{last.gap / abs(objective):.0%} better. Lower the tolerance (tol) to go on."
        )
    return notes
