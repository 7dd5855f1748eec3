"""A nearest-neighbour classifier that ranks by a learned metric of any kind."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from mlviz.arrays import Floats, Ints
from mlviz.errors import InputError
from mlviz.knobs import Knob, knobs_of
from mlviz.methods.base import Learner
from mlviz.methods.driver import AS_ROWS, check_classes, known_labels, row_mask
from mlviz.methods.tuples import refuse_tuples
from mlviz.metrics import CrossDomain, unwarp
from mlviz.metrics.neighbors import vote
from mlviz.words import counted

VOTERS = Knob("Neighbours", 1, np.inf, help="How many neighbours vote.")


@dataclass(eq=False, repr=False)
class KNNClassifier(ClassifierMixin, BaseEstimator):
    """Fits a copy of `estimator`, and lets the neighbours under its `metric_` vote.

    A tied vote goes to the class of the nearer neighbour, as in the app. `random_state`, if
    given, replaces the estimator's.
    """

    estimator: Learner
    n_neighbors: Annotated[int, VOTERS] = 3
    random_state: Any = None

    def fit(self, X: Any, y: Any, **given: Any) -> Self:
        """`given` goes to the estimator's `fit`. The labelled rows of X vote."""
        if not isinstance(self.estimator, Learner):
            raise InputError("KNNClassifier needs one of mlviz's estimators, such as LMNN().")
        knobs_of(KNNClassifier)["n_neighbors"].check(self.n_neighbors)
        if y is None:
            raise InputError("KNNClassifier requires y to be passed, but the target y is None.")
        refuse_tuples(X, y)
        rows = validate_data(self, X, **AS_ROWS)
        voting = row_mask("labeled", given.get("labeled"), rows.shape[0])
        labels = known_labels(y, voting)
        check_classes(labels)
        self.estimator_ = self._seeded_copy().fit(X, y, **given)

        target = given.get("target")
        across = target is not None and isinstance(unwarp(self.estimator_.metric_), CrossDomain)
        if across and not isinstance(target, tuple):  # it compares target rows with source rows
            source = ~np.asarray(target)
            labels, voting = labels[source[voting]], voting & source
        if self.n_neighbors > len(labels):
            raise InputError(
                f"n_neighbors is {self.n_neighbors}, but only {counted(len(labels), 'row')} "
                "can vote."
            )
        self._target_has_own_columns = self.estimator.two_spaces and isinstance(target, tuple)
        self._voters = rows[voting]
        self.classes_, self._voter_classes = np.unique(labels, return_inverse=True)
        return self

    def _seeded_copy(self) -> Learner:
        copy: Learner = clone(self.estimator)
        if self.random_state is not None:
            seeds = [name for name in copy.get_params() if name.endswith("random_state")]
            copy.set_params(**dict.fromkeys(seeds, self.random_state))
        return copy

    def _neighbor_classes(self, X: Any) -> Ints:
        check_is_fitted(self, "classes_")
        if not self._target_has_own_columns:
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        found = self.estimator_.metric_.neighbors(X, self._voters, self.n_neighbors)
        return self._voter_classes[found]

    def predict(self, X: Any) -> Any:
        winners = vote(self._neighbor_classes(X))
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes, in the order of `classes_`."""
        near = self._neighbor_classes(X)
        rows, counts = np.arange(len(near)), np.zeros((len(near), len(self.classes_)))
        np.add.at(counts, (rows[:, None], near), 1)
        shares, winners = counts / self.n_neighbors, (rows, vote(near))
        # One rounding unit more, so that the largest share is the prediction even in a tie.
        shares[winners] = np.nextafter(shares[winners], 1)
        return shares

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
