"""Why HDSL loses to the dot product on 20 Newsgroups, and the settings with which it wins.

    python -m benchmarks.news20 [--tiny]

The validation rows choose a run and its last step. The test rows choose nothing.
"""

import argparse
import faulthandler
import time
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from mlviz import HDSL, InputError
from mlviz.datasets import DATASETS
from mlviz.datasets.roles import split_rows
from mlviz.datasets.scaling import fit_scaler
from mlviz.metrics.neighbors import most_similar, vote
from mlviz.studies.selection import Labelled

MAX_SECONDS = 3600  # by the wall clock; past it, the program ends with a traceback
RUNS = (  # the scaling, the triplets, λ, and the steps at which to score
    ("maximum", "random", 1e3, (600,)),
    ("sqrt", "random", 1e4, (600,)),
    ("sqrt", "neighbors", 1e4, (600, 2000, 4000)),
)


class Parts(NamedTuple):
    train: Labelled
    validation: Labelled
    test: Labelled

    def scaled(self, scaling: str) -> "Parts":
        scale = fit_scaler(scaling, self.train.X, 0)
        return Parts(*(Labelled(sparse.csr_array(scale(X)), y) for X, y in self))


def score(train: Labelled, queries: Labelled) -> tuple[float, str]:
    """The 3-NN error by the dot product, and how many training rows are anybody's neighbour."""
    found = most_similar(queries.X, train.X, 3)
    error = float(np.mean(vote(train.y[found]) != queries.y))
    return error, f"{error:.1%} ({len(np.unique(found)):,} different neighbours)"


def learn(parts: Parts, shrink: int) -> tuple[str, Parts]:
    """Scores every run on the validation rows, and returns the best one's embedded rows."""
    tried = []
    for scaling, rule, scale, checkpoints in RUNS:
        scaled, stops = parts.scaled(scaling), [steps // shrink for steps in checkpoints]
        learner = HDSL(scale, triplet_rule=rule, max_iter=stops[-1], random_state=0)
        started = time.process_time()
        for step in learner.steps(*scaled.train):
            if step.iteration not in stops and not step.stop:
                continue
            seconds, L = time.process_time() - started, learner.components_
            embedded = Parts(*(Labelled(X @ L.T, y) for X, y in scaled))
            error, words = score(embedded.train, embedded.validation)
            cosine = score(*(Labelled(normalize(X), y) for X, y in embedded[:2]))[1]
            name = f"HDSL, {scaling}, {rule} triplets, λ = {scale:g}, {step.iteration} steps"
            print(
                f"{name}: {seconds:.0f} s, {len(np.unique(L.indices)):,} words; "
                f"validation {words}; by the cosine of its embedding {cosine}",
                flush=True,
            )
            tried.append((error, name, embedded))
            started = time.process_time() - seconds
    return min(tried, key=lambda entry: entry[0])[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a few seconds, on synthetic posts")
    tiny = parser.parse_args().tiny
    faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
    try:
        data = DATASETS["topics" if tiny else "news20"]().load(0)
    except InputError as missing:
        print(f"Skipped. {missing}")
        return
    posts = Labelled(sparse.csr_array(data.X), data.y)
    parts = Parts(*map(posts.part, split_rows(data.y, 0, data.first_test_row)))
    print(f"{data.X.shape[1]:,} words; rows: {', '.join(f'{len(y):,}' for _, y in parts)}")
    with threadpool_limits(1):
        name, best = learn(parts, 100 if tiny else 1)
        print(f"Chosen: {name}; test {score(best.train, best.test)[1]}")
        for scaling in ("maximum", "sqrt"):
            train, validation, test = parts.scaled(scaling)
            words = f"validation {score(train, validation)[1]}; test {score(train, test)[1]}"
            print(f"Dot product, {scaling}: {words}")


if __name__ == "__main__":
    main()
