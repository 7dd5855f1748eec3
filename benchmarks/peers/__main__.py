"""Every comparison of docs/peers.md, or those named, as in `python -m benchmarks.peers itml`."""

import math
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from statistics import mean, stdev
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers.contestants import Result, run
from benchmarks.peers.fits import stopwatch
from benchmarks.peers.growth import full_mnist, growth
from benchmarks.peers.referee import SPLITS, Split, split
from mlviz import LMNN, Step
from mlviz.arrays import Floats
from mlviz.step import final

Figures = dict[str, float]
MNIST_CHOICES: list[dict[str, Any]] = [
    {"impostors": impostors, "n_impostors": 15, "n_neighbors": k, "n_rounds": n_rounds}
    for impostors in ("all", "nearest")
    for k in (3, 7)
    for n_rounds in (1, 3)
]


@cache
def peer_lmnn(peer: str, data: Split) -> Result:
    method = {"method": "LMNN"} if peer == "metric-learn" else {}
    return run(peer, data.labelled, n_neighbors=3, **method)


def duel(data: Split, ours: Result, theirs: Result, **scores: Callable[[Floats], float]) -> Figures:
    figures = {"our s": ours.seconds, "their s": theirs.seconds}
    for name, score in {**scores, "error": data.error}.items():
        figures |= {f"our {name}": score(ours.M), f"their {name}": score(theirs.M)}
    if ours.peak:
        figures |= {"our MB": ours.peak / 1e6, "their MB": theirs.peak / 1e6}
    return figures


def lmnn(data: Split) -> Figures:
    ours = run("ours", data.labelled, method="LMNN")
    figures = duel(data, ours, peer_lmnn("metric-learn", data), objective=data.lmnn_objective)
    rough = run("ours", data.labelled, method="LMNN", tol=1e-3)
    return figures | {"at tol=0.001, s": rough.seconds, "objective": data.lmnn_objective(rough.M)}


def race(peer: str, data: Split) -> Figures:
    """Our time to the first step that scores as well as the peer's result."""
    theirs = peer_lmnn(peer, data)
    goal = data.lmnn_objective(theirs.M)

    def steps() -> Iterator[Any]:
        return LMNN().steps(data.X, data.y)

    first: Step = next(s for s in steps() if s.stop or data.lmnn_objective(s.metric.M) <= goal)
    seconds, M = stopwatch(lambda: final(steps(), first.iteration + 1).metric.M)
    figures = duel(data, Result(seconds, M, 0), theirs, objective=data.lmnn_objective)
    assert figures["our objective"] <= goal, "We never reached the peer's objective."
    whole = run("ours", data.labelled, method="LMNN")
    return figures | {"our whole fit s": whole.seconds, "its error": data.error(whole.M)}


def itml(data: Split) -> Figures:
    both = (run(who, data.paired, method="ITML", bounds=data.bounds) for who in RIVALS)
    return duel(data, *both, objective=data.itml_objective)


def mmc(data: Split) -> Figures:
    """A fit whose objective is the Euclidean one has not moved from its start."""
    both = (run(who, data.paired, method="MMC") for who in RIVALS)
    figures, identity = duel(data, *both, objective=data.mmc_objective), np.eye(data.X.shape[1])
    ours, theirs = figures["our objective"], figures["their objective"]
    start = data.mmc_objective(identity)
    return figures | {
        "Euclidean objective": start,
        "Euclidean error": data.error(identity),
        "share of splits where ours is higher": float(ours > theirs),
        "where theirs never moved": float(math.isclose(theirs, start, rel_tol=1e-6)),
    }


def scml(data: Split) -> Figures:
    theirs = run("metric-learn", data.labelled, method="SCML_Supervised")
    return duel(data, run("ours", data.labelled, method="SCML"), theirs)


def nca(data: Split) -> Figures:
    ours = run("ours", data.labelled, method="NCA", traced=True)
    theirs = run("scikit-learn", data.labelled, traced=True)
    return duel(data, ours, theirs, objective=data.nca_objective)


RIVALS = ("ours", "metric-learn")
COMPARISONS: dict[str, Callable[[Split], Figures]] = {
    "lmnn": lmnn,
    "pylmnn": lambda data: race("pylmnn", data),
    "mlpack": lambda data: race("mlpack", data),
    "itml": itml,
    "mmc": mmc,
    "scml": scml,
    "nca": nca,
}


def compare(name: str) -> None:
    for dataset, count in SPLITS.items():
        count = 5 if name in ("pylmnn", "mlpack") else count  # their results vary most
        runs = [COMPARISONS[name](split(dataset, seed)) for seed in range(count)]
        means = {key: mean(figures[key] for figures in runs) for key in runs[0]}
        words = ", ".join(f"{key} {value:.6g}" for key, value in means.items())
        *each, ratio = (figures["their s"] / figures["our s"] for figures in (*runs, means))
        print(f"{name}, {dataset}: {ratio:.1f}x, at least {min(each):.1f}x; {words}", flush=True)


def accuracy() -> None:
    """The 3-NN error on the MNIST sample. Validation rows choose our settings."""
    errors: dict[str, list[float]] = {}
    for data in (split("mnist", seed) for seed in range(5)):

        def fitted(settings: dict[str, Any], rows: Split) -> Floats:
            return LMNN(**settings).fit(rows.X, rows.y).get_mahalanobis_matrix()

        inner = data.inner()
        scores = [inner.error(fitted(settings, inner)) for settings in MNIST_CHOICES]
        chosen = MNIST_CHOICES[int(np.argmin(scores))]
        print(f"validation chose {chosen}", flush=True)
        found = {"Euclidean": np.eye(data.X.shape[1]), "ours": fitted(chosen, data)}
        found["our defaults"] = fitted({}, data)
        found |= {peer: peer_lmnn(peer, data).M for peer in ("pylmnn", "mlpack")}
        for name, M in found.items():
            errors.setdefault(name, []).append(data.error(M))
    for name, each in errors.items():
        print(
            f"MNIST sample, {name}: {mean(each):.2f} ± {stdev(each) / math.sqrt(len(each)):.2f} %"
        )


PARTS: dict[str, Callable[[], None]] = {
    "full-mnist": full_mnist,  # first, as its peak memory is the whole process's
    **{name: partial(compare, name) for name in COMPARISONS},
    "accuracy": accuracy,
    "growth": growth,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
