"""The numbers that a lesson may quote or make claims about. Each is measured on a real run."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from mlviz.arrays import Floats, dense
from mlviz.constraints.sampling import draw
from mlviz.errors import InputError
from mlviz.methods.contrastive.explanations import NEAREST, push_by_rank
from mlviz.metrics import NEGLIGIBLE, Mahalanobis
from mlviz.optim.pair_terms import hinges, signs_of
from mlviz.optim.pairs import squared_distances
from mlviz.runs import task_scores
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.scores import KnnQueries
from mlviz.step import Step, final

REPEATS = 2000
FACTS: dict[str, Callable[["Measured"], Any]] = {}


def fact(method: Callable[["Measured"], Any]) -> Callable[["Measured"], Any]:
    """Its name is what a lesson writes, and its docstring goes into the manual."""
    FACTS[method.__name__] = method
    return method


class Measured(PreparedExperiment):
    def __init__(self, experiment: Experiment, step: int | None) -> None:
        super().__init__(experiment)
        self.limit = experiment.limit if step is None else min(step, experiment.limit)

    def iterates(self) -> Iterator[Step]:
        return self.start(self.limit)[0]

    @cached_property
    def last(self) -> Step:
        return final(self.iterates())

    @property
    def metric(self) -> Any:
        return self.last.metric

    @property
    def knn(self) -> KnnQueries:
        return next(self.scorer.knn_queries(self.split.validation))

    @fact
    def error(self) -> float:
        """The kNN error on the validation rows."""
        return self.scorer.error(self.metric, self.split.validation)

    @fact
    def training_error(self) -> float:
        """The same on the training rows, each left out of its own vote."""
        return self.scorer.error(self.metric, self.split.train)

    @fact
    def plain_error(self) -> float:
        """The validation error with M = I."""
        return self.scorer.error(self.scorer.plain, self.split.validation)

    @fact
    def best_weights_error(self) -> float:
        """The lowest validation error that any weights of two features give, on a fine grid."""
        if len(self.split.feature_names) != 2:
            raise InputError("best_weights_error needs data with two features.")
        angles = np.radians(np.arange(0, 90.5, 0.5))
        metrics = (Mahalanobis(np.diag([np.cos(a) ** 2, np.sin(a) ** 2])) for a in angles)
        return min(self.scorer.error(metric, self.split.validation) for metric in metrics)

    @fact
    def risk(self) -> float:
        """The mean loss of the training constraints."""
        return self.last.measure.risk

    @fact
    def held_out_risk(self) -> float:
        """That of the validation rows' constraints."""
        return self.scorer.held_out_risk(self.last)

    @fact
    def objective(self) -> float:
        """What the solver optimises."""
        return self.last.objective

    @fact
    def gap(self) -> float:
        """The duality gap."""
        return math.nan if self.last.gap is None else self.last.gap

    @fact
    def violated(self) -> int:
        """How many constraints do not hold; for LMNN, pairs of a point and an impostor."""
        return self.last.measure.violated

    @fact
    def steps(self) -> int:
        """The iteration."""
        return self.last.iteration

    @fact
    def rows(self) -> int:
        """The labelled training rows."""
        return len(self.split.train.y)

    @fact
    def validation_rows(self) -> int:
        """The validation rows."""
        return len(self.split.validation.y)

    @fact
    def columns(self) -> int:
        """The features that the solver is given."""
        return len(self.split.feature_names)

    @fact
    def features(self) -> int:
        """The features that M uses."""
        return int(np.count_nonzero(abs(self.metric.M).sum(axis=0) > 1e-12))

    @fact
    def nonzeros(self) -> int:
        """The nonzero entries of M."""
        return int((self.metric.M != 0).sum())

    @fact
    def rank(self) -> int:
        """The rank of M."""
        return int(np.linalg.matrix_rank(dense(self.metric.M), rtol=NEGLIGIBLE))

    @fact
    def size(self) -> float:
        """The largest entry of M, without its sign."""
        return float(abs(self.metric.M).max())

    @fact
    def lowest(self) -> float:
        """The smallest eigenvalue of any iterate so far, as a share of that iterate's largest."""
        return min(_lowest(step.metric) for step in self.iterates())

    @fact
    def projections(self) -> int:
        """The steps in which M had a negative eigenvalue before it was projected."""
        return sum(any(_lowest(p.metric) < -1e-9 for p in step.phases) for step in self.iterates())

    @fact
    def update_rank(self) -> int:
        """The highest rank of the change of M in one step."""
        matrices: Iterator[Any] = (step.metric.M for step in self.iterates())  # type: ignore[attr-defined]
        return max(np.linalg.matrix_rank(B - A, 1e-9 * abs(A).max()) for A, B in pairwise(matrices))

    @fact
    def moved(self) -> float:
        """How far M is from its start, as a share of the start's Frobenius norm."""
        start: Any = next(self.iterates()).metric
        return float(np.linalg.norm(self.metric.M - start.M) / np.linalg.norm(start.M))

    @fact
    def growth(self) -> float:
        """The most nonzeros ÷ (step + 1) of any iterate so far."""
        steps: Iterator[Any] = self.iterates()
        return max((step.metric.M != 0).sum() / (step.iteration + 1) for step in steps)

    @fact
    def new_targets(self) -> float:
        """The share of LMNN's target neighbours that are not those of the start."""
        problems: Any = next(self.iterates()).problem, self.last.problem
        first, last = (set(map(tuple, problem.pairs.tolist())) for problem in problems)
        return len(last - first) / len(last)

    @fact
    def new_neighbours(self) -> float:
        """The share of the validation rows' k neighbours that are not those under M = I."""
        plain, now = (
            self.knn.neighbors(m, self.scorer.k) for m in (self.scorer.plain, self.metric)
        )
        return 1 - float((now[:, :, None] == plain[:, None]).any(axis=2).mean())

    @fact
    def own_match(self) -> float:
        """The share of training rows that are their own best match."""
        X = self.split.train.X
        return float((self.metric.neighbors(X, X, 1)[:, 0] == np.arange(X.shape[0])).mean())

    @fact
    def classifier_error(self) -> float:
        """The validation error of the method's own classifier."""
        return self.scorer.classifier_error(self.metric, self.split.validation)

    @fact
    def variety(self) -> float:
        """How much ISD's weights differ between a row and its 5 nearest, relative to their size."""
        W, X = self.metric.weights, self.metric.sites
        nearest = self.scorer.plain.neighbors(X, X, 5, skip=np.arange(len(X)))
        return float(np.abs(W[:, None] - W[nearest]).mean() / W.mean())

    @fact
    def ari(self) -> float:
        """The adjusted Rand index of k-means, on the validation rows among the training rows."""
        from sklearn.metrics import adjusted_rand_score

        train, validation = self.split.train, self.split.validation
        X, y = np.vstack([train.X, validation.X]), np.r_[train.y, validation.y]
        return adjusted_rand_score(
            validation.y, task_scores.clusters(self.metric, X, y)[len(train.y) :]
        )

    @fact
    def precision(self) -> float:
        """The mean average precision of the validation rows as queries."""
        return task_scores.retrieval(self.metric, self.knn).mean_average_precision

    @fact
    def plain_precision(self) -> float:
        """The same without learning."""
        return task_scores.retrieval(self.scorer.plain, self.knn).mean_average_precision

    @fact
    def nearest_push(self) -> float:
        """Contrastive: the share of the push that goes to each anchor's 3 nearest negatives."""
        problem: Any = self.last.problem
        batch, miner = self.learner.draw(problem, self.last.facts["seed"])
        s = problem.cosines(self.metric, batch)
        pushes = push_by_rank(problem.loss(s, batch, miner)[1], s, batch)
        return float(pushes[:NEAREST].sum() / pushes.sum())

    @fact
    def useful_triplets(self) -> float:
        """Contrastive: the share of the next batch's positives whose mined triplet has a loss."""
        problem: Any = self.last.problem
        batch, miner = self.learner.draw(problem, self.last.facts["seed"])
        slopes = problem.loss(problem.cosines(self.metric, batch), batch, miner)[1]
        return float((slopes[batch.positive] != 0).mean())

    @cached_property
    def _estimates(self) -> Floats:
        (X, y, *_), rng = self.split.train, np.random.default_rng(self.experiment["seed"])
        scheme, budget = self.experiment["scheme"], self.experiment["batch_size"]
        pairs = np.vstack([draw(scheme, len(y), budget, rng) for _ in range(REPEATS)])
        M = np.eye(X.shape[1]) / X.var(axis=0).sum()  # a mean d² of 2
        return (
            hinges(squared_distances(X, M, pairs), signs_of(y, pairs)).reshape(REPEATS, -1).mean(1)
        )

    @fact
    def estimate(self) -> float:
        """The mean of 2,000 of SGD's mini-batch estimates of the Euclidean distance's risk."""
        return float(self._estimates.mean())

    @fact
    def variance(self) -> float:
        """Their variance."""
        return float(self._estimates.var())


def _lowest(metric: Any) -> float:
    values = np.linalg.eigvalsh(dense(metric.M))
    return float(values[0] / (np.abs(values).max() or 1))
