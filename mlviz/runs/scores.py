"""Scores a metric on rows that the solver did not see."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import Ints, Rows, evenly
from mlviz.datasets.scaling import standardiser
from mlviz.datasets.split import Part, Split, unscaled
from mlviz.metrics import Cosine, Euclidean, Metric, Similarity, classify, unwarp
from mlviz.metrics.neighbors import vote
from mlviz.step import Problem, Step

MAJORITY = "majority"


class KnnQueries(NamedTuple):
    """Queries of one group, and the rows that vote on them."""

    group: int
    queries: Part
    voters: Part
    skip: Ints | None  # each query's own place among the voters

    def neighbors(self, metric: Metric, k: int) -> Ints:
        k = min(k, len(self.voters.y) - (self.skip is not None))
        return metric.within(self.group).neighbors(self.queries.X, self.voters.X, k, skip=self.skip)

    def votes(self, metric: Metric, k: int) -> Ints:
        return vote(self.voters.y[self.neighbors(metric, k)])


class Scorer:
    """kNN errors and held-out risk. The data, not the method, decide who votes on whom."""

    unit = "row"  # what an error is a share of
    max_queries: int | None = None  # if set, an error is that of a fixed sample of the rows

    def __init__(self, split: Split, k: int, plain: Metric, scaling: str) -> None:
        self.split, self.plain, self.scaling = split, plain, scaling
        self.k = min(k, len(split.train.y) - 1)
        self._held_out: tuple[Problem, Problem] | None = None

    @property
    def name(self) -> str:
        return f"{self.k}-NN error"

    def count(self, part: Part) -> int:
        """How many things the error on `part` is a share of."""
        return min(len(part.y), self.max_queries or len(part.y))

    @property
    def scored_part(self) -> Part:
        """The validation rows; or the training rows, if a drawing holds out nothing."""
        return self.split.validation if self.count(self.split.validation) else self.split.train

    def voters(self, part: Part, group: int) -> Part:
        """Labelled training rows, of the group or its source; for unseen classes, `part` itself."""
        dataset, train = self.split.dataset, self.split.train
        if dataset.unseen_classes and part is not self.split.unlabeled:
            return part
        if dataset.groups is None:
            return train
        source = dataset.groups.voters
        return train.only(train.groups == (group if source is None else source))

    def knn_queries(self, part: Part) -> Iterator[KnnQueries]:
        """One for each group of `part`, or only for the target if it is among them."""
        groups, present = self.split.dataset.groups, np.unique(part.groups).tolist()
        if groups and groups.target is not None and groups.target in present:
            present = [groups.target]
        for group in present:
            queries = part if groups is None else part.only(part.groups == group)
            voters = self.voters(part, group)
            own = np.array_equal(queries.rows, voters.rows)
            asked = evenly(len(queries.y), self.max_queries or len(queries.y))
            if len(asked) < len(queries.y):
                queries = queries.only(np.isin(np.arange(len(queries.y)), asked))
            yield KnnQueries(group, queries, voters, asked if own else None)

    def predict(self, metric: Metric, queries: Rows, group: int = 0) -> Ints:
        """For any points of the space."""
        voters = self.voters(self.split.train, group)
        k = min(self.k, len(voters.y))
        return vote(voters.y[metric.within(group).neighbors(queries, voters.X, k)])

    def error(self, metric: Metric, part: Part) -> float:
        """The share of wrong votes. A row may not vote for itself."""
        wrong = [knn.votes(metric, self.k) != knn.queries.y for knn in self.knn_queries(part)]
        return float(np.concatenate(wrong).mean()) if wrong else math.nan

    def classifier_error(self, metric: Metric, part: Part) -> float:
        """That of the classifier which came with the metric, or NaN if there is none."""
        if unwarp(metric).separator is None or self.split.dataset.unseen_classes or not len(part.y):
            return math.nan
        return float((classify(metric, part.X) != part.y).mean())

    def majority_error(self, part: Part) -> float:
        """That of always naming the commonest training class."""
        return float((part.y != np.bincount(self.split.train.y).argmax()).mean())

    def majority(self, part: Part) -> dict[str, float]:
        """That error by name, wherever naming one class is a way to answer."""
        dataset = self.split.dataset
        applies = len(part.y) and not (dataset.unseen_classes or dataset.scored_by_marks)
        return {MAJORITY: self.majority_error(part)} if applies else {}

    @property
    def no_held_out_risk(self) -> str:
        """Why there is none, if so."""
        if self.split.dataset.unseen_classes:
            return "the held-out classes are not in training"
        if self.split.marks:
            return "your pairs and triplets name only training rows"
        return "" if len(self.split.validation.y) else "no row is held out"

    def held_out_risk(self, step: Step) -> float:
        if self.no_held_out_risk:
            return math.nan
        if self._held_out is None or self._held_out[0] is not step.problem:
            X, y, _, groups = self.split.validation
            self._held_out = step.problem, step.problem.held_out_in(groups, X, y)
        return self._held_out[1].measure(step.metric).risk

    @property
    def plain_name(self) -> str:
        # On rows of length 1, the distance and the dot product both rank as the cosine does.
        if isinstance(self.plain, Cosine) or self.scaling == "unit":
            return "cosine"
        return "dot product" if isinstance(self.plain, Similarity) else "Euclidean"

    def baselines(self, part: Part) -> dict[str, float]:
        """Errors without learning. The first is the method's own kind of metric with M = I."""
        errors = {self.plain_name: self.error(self.plain, part)}
        split, train = self.split, self.split.train
        is_sparse = sparse.issparse(split.dataset.X)
        if isinstance(self.plain, Similarity) and is_sparse:
            errors["cosine"] = self.error(Cosine(), part)
            errors[MAJORITY] = self.majority_error(part)
        elif "Euclidean" not in errors and self.scaling != "unit":
            errors["Euclidean"] = self.error(Euclidean(), part)
        if self.scaling != "standardise" and not is_sparse:
            scale = standardiser(unscaled(split.dataset, np.r_[train.rows, split.unlabeled.rows]))
            train, part = (
                p._replace(X=scale(unscaled(split.dataset, p.rows))) for p in (train, part)
            )
            other = replace(split, train=train, scale=scale)
            scorer = type(self)(other, self.k, self.plain, "standardise")
            scorer.max_queries = self.max_queries
            errors["standardised"] = scorer.error(Euclidean(), part)
        return errors

    @cached_property
    def validation_baselines(self) -> dict[str, float]:
        return self.baselines(self.scored_part)
