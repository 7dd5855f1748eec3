"""The comparison of Davis et al. 2007: kNN with and without a learned metric, on five UCI sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np

from mlviz.arrays import dense
from mlviz.datasets import DATASETS
from mlviz.knobs import Knob
from mlviz.methods import ITML, LMNN, MCML
from mlviz.methods.base import Learner
from mlviz.metrics import Euclidean, Metric
from mlviz.runs.spread import Row
from mlviz.studies.base import SEED, Study, Update, data_knob, timed
from mlviz.studies.selection import Labelled, folds, mistakes, weighted

UCI_SETS = ("wine", "ionosphere", "balance-scale", "iris", "soybean")
COMPARED_METHODS = (ITML, LMNN, MCML)
GAMMAS = (0.01, 0.1, 1.0, 10.0)
K = 4
UCI_NOTES = (
    "The protocol is that of Davis et al. 2007 as we remember it. The paper was not at hand, so no "
    "published figures are quoted.",
)

RUNS = Knob("Runs", 1, 100, help="Each is a two-fold cross-validation, with its own split.")
SCALING = Knob(
    "Scaling", choices=(("standardise", "Standardise"), ("none", "None")),
    help="Fitted on the training half.",
)  # fmt: skip


@dataclass(frozen=True)
class Uci(Study):
    data: Annotated[str, data_knob(*UCI_SETS)] = "wine"
    scaling: Annotated[str, SCALING] = "standardise"
    runs: Annotated[int, RUNS] = 5
    seed: Annotated[int, SEED] = 0

    id = "uci"

    def run(self) -> Iterator[Update]:
        dataset = DATASETS[self.data]().load(0)
        data = Labelled(dense(dataset.X), dataset.y)
        for method in COMPARED_METHODS:  # compiling is not to be timed
            _fit(method().set_params(max_iter=2), data)
        cases = list(product(range(self.seed, self.seed + self.runs), range(2)))
        for place, (seed, fold) in enumerate(cases):
            train, test = weighted(self.scaling, *map(data.part, folds(data.y, 2, seed)[fold]))
            common = {"data": self.data, "scaling": self.scaling, "seed": seed, "fold": fold}
            rows = [
                common | {"method": "Euclidean", "test_error": _error(Euclidean(), train, test)}
            ]
            for method in COMPARED_METHODS:
                settings: Row = {"gamma": _best_gamma(train, seed)} if method is ITML else {}
                learner = method().set_params(random_state=seed, **settings)
                metric, seconds = _fit(learner, train)
                rows.append(common | settings | {
                    "method": method.about.name, "test_error": _error(metric, train, test),
                    "seconds": seconds, "stop_reason": str(learner.stop_reason_),
                })  # fmt: skip
            yield Update((place + 1) / len(cases), self.data, rows)


def _fit(learner: Learner, train: Labelled) -> tuple[Metric, float]:
    *_, (step, seconds) = timed(lambda: learner.steps(*train))
    return step.metric, seconds


def _error(metric: Metric, train: Labelled, test: Labelled) -> float:
    return mistakes(metric, train, test, K) / len(test.y)


def _best_gamma(data: Labelled, seed: int) -> float:
    """By two-fold cross-validation inside the training half. Rough fits are enough to choose."""
    halves = [(data.part(inside), data.part(outside)) for inside, outside in folds(data.y, 2, seed)]
    errors = [
        sum(
            _error(_fit(ITML(gamma=gamma, max_iter=20, random_state=seed), train)[0], train, other)
            for train, other in halves
        )
        for gamma in GAMMAS
    ]
    return GAMMAS[int(np.argmin(errors))]
