"""Each contestant's public `fit`, and the one stopwatch that times them all.

A peer's own Python runs this file as a script, so it imports only what every environment has.
"""

import importlib
import json
import statistics
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

Fit = Callable[..., Any]  # takes X, y and settings, and returns M
SECONDS = 2.0  # a quicker fit is repeated for this long, and the median counts


def ours(X: Any, y: Any, method: str, S: Any = None, D: Any = None, **settings: Any) -> Any:
    learner = getattr(importlib.import_module("mlviz"), method)(random_state=0, **settings)
    return learner.fit(
        X, y if S is None else None, similar=S, dissimilar=D
    ).get_mahalanobis_matrix()


def metric_learn(X: Any, y: Any, method: str, S: Any = None, D: Any = None, **settings: Any) -> Any:
    bounds = {"bounds": settings.pop("bounds")} if "bounds" in settings else {}
    learner = getattr(importlib.import_module("metric_learn"), method)(random_state=0, **settings)
    if S is not None:
        X, y = X[np.vstack([S, D])], np.r_[np.ones(len(S)), -np.ones(len(D))]
    return learner.fit(X, y, **bounds).get_mahalanobis_matrix()


def pylmnn(X: Any, y: Any, n_neighbors: int) -> Any:
    learner = importlib.import_module("pylmnn").LargeMarginNearestNeighbor
    L = learner(n_neighbors=n_neighbors, random_state=0).fit(X, y).components_
    return L.T @ L


def mlpack(X: Any, y: Any, n_neighbors: int) -> Any:
    lmnn = importlib.import_module("mlpack").lmnn
    settings = {"k": n_neighbors, "optimizer": "lbfgs", "seed": 1, "copy_all_inputs": True}
    output = lmnn(input_=X, labels=y, **settings)["output"]
    return output @ output.T


def scikit_learn(X: Any, y: Any) -> Any:
    learner = importlib.import_module("sklearn.neighbors").NeighborhoodComponentsAnalysis
    L = learner(random_state=0).fit(X, y).components_
    return L.T @ L


def stopwatch(work: Callable[[], Any], patience: float = SECONDS) -> tuple[float, Any]:
    """Processor seconds, and the result. A first call that is quick only warms up."""
    times: list[float] = []
    while not times or sum(times) < patience:
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return statistics.median(times[1:] or times), result


def measure(name: str, arrays: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """Warm, on one thread. Tracing slows a fit down, so memory has a fit of its own."""
    fit: Fit = globals()[name]
    traced, patience = settings.pop("traced", False), settings.pop("patience", SECONDS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        large = name == "ours" and len(arrays["y"]) > 250  # large data have kernels of their own
        y = np.arange(600 if large else 60) % 3
        toy = {"X": np.random.default_rng(0).normal(size=(len(y), 4)) + y[:, None], "y": y}
        if "S" in arrays:
            toy.update(S=np.c_[:30, 3:33], D=np.c_[:30, 1:31])
        fit(**toy, **settings)  # imports the library, and loads its BLAS so that it can be limited
        with threadpool_limits(1):
            seconds, M = stopwatch(lambda: fit(**arrays, **settings), patience)
            if traced:
                tracemalloc.start()
                fit(**arrays, **settings)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    return {"seconds": seconds, "M": M, "peak": peak}


if __name__ == "__main__":
    name, exchange, settings = sys.argv[1:]
    with np.load(exchange) as given:
        arrays = dict(given)
    np.savez(exchange, **measure(name, arrays, json.loads(settings)))
