"""Every comparison with other libraries, or those named."""

import argparse
import math
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers.contestants import Plan, Result
from benchmarks.peers.growth import full_mnist, growth, large_lmnn
from benchmarks.peers.referee import SPLITS, Split, split
from benchmarks.peers.rounds import rounds
from mlviz import LMNN
from mlviz.arrays import Floats

Figures = dict[str, float]
MNIST_CHOICES: list[dict[str, Any]] = [
    {"impostors": impostors, "n_impostors": 15, "n_neighbors": k, "n_rounds": n_rounds}
    for impostors in ("all", "nearest")
    for k in (3, 7)
    for n_rounds in (1, 3)
]


@cache
def peer_lmnn(plan: Plan, peer: str, data: Split) -> Result:
    method = {"method": "LMNN"} if peer == "metric-learn" else {}
    return plan.run(peer, data.labelled, n_neighbors=3, **method)


def fitted(settings: dict[str, Any], data: Split) -> Floats:
    return LMNN(**settings).fit(data.X, data.y).get_mahalanobis_matrix()


def choose(choices: list[dict[str, Any]], data: Split) -> dict[str, Any]:
    """The first of the settings that err least on a fifth of the training rows."""
    inner = data.inner()
    return min(choices, key=lambda settings: inner.error(fitted(settings, inner)))


def duel(data: Split, ours: Result, theirs: Result, **scores: Callable[[Floats], float]) -> Figures:
    figures = {"our s": ours.seconds, "their s": theirs.seconds}
    for name, score in {**scores, "error": data.error}.items():
        figures |= {f"our {name}": score(ours.M), f"their {name}": score(theirs.M)}
    if ours.peak:
        figures |= {"our MB": ours.peak / 1e6, "their MB": theirs.peak / 1e6}
    return figures


def lmnn(peer: str, plan: Plan, data: Split) -> Figures:
    """Whole fits, each with its defaults."""
    ours = plan.run("ours", data.labelled, method="LMNN")
    return duel(data, ours, peer_lmnn(plan, peer, data), objective=data.lmnn_objective)


def itml(plan: Plan, data: Split) -> Figures:
    both = (plan.run(who, data.paired, method="ITML", bounds=data.bounds) for who in RIVALS)
    return duel(data, *both, objective=data.itml_objective)


def mmc(plan: Plan, data: Split) -> Figures:
    """A fit whose objective is the Euclidean one has not moved from its start."""
    both = (plan.run(who, data.paired, method="MMC") for who in RIVALS)
    figures, identity = duel(data, *both, objective=data.mmc_objective), np.eye(data.X.shape[1])
    ours, theirs = figures["our objective"], figures["their objective"]
    start = data.mmc_objective(identity)
    return figures | {
        "Euclidean objective": start,
        "Euclidean error": data.error(identity),
        "share of splits where ours is higher": float(ours > theirs),
        "where theirs never moved": float(math.isclose(theirs, start, rel_tol=1e-6)),
    }


def scml(plan: Plan, data: Split) -> Figures:
    theirs = plan.run("metric-learn", data.labelled, method="SCML_Supervised")
    return duel(data, plan.run("ours", data.labelled, method="SCML"), theirs)


def nca(plan: Plan, data: Split) -> Figures:
    ours = plan.run("ours", data.labelled, method="NCA", traced=True)
    theirs = plan.run("scikit-learn", data.labelled, traced=True)
    return duel(data, ours, theirs, objective=data.nca_objective)


RIVALS = ("ours", "metric-learn")
COMPARISONS: dict[str, Callable[[Plan, Split], Figures]] = {
    "lmnn": partial(lmnn, "metric-learn"),
    "pylmnn": partial(lmnn, "pylmnn"),
    "mlpack": partial(lmnn, "mlpack"),
    "itml": itml,
    "mmc": mmc,
    "scml": scml,
    "nca": nca,
}


def compare(name: str, plan: Plan) -> None:
    for dataset, count in ({"iris": 1} if plan.tiny else SPLITS).items():
        if name in ("pylmnn", "mlpack") and not plan.tiny:
            count = 5  # their results vary most
        runs = [COMPARISONS[name](plan, split(dataset, seed)) for seed in range(count)]
        means = {key: mean(figures[key] for figures in runs) for key in runs[0]}
        if math.isnan(means["their s"]):
            verdict = "the other library is not installed"
            means = {key: value for key, value in means.items() if key.startswith("our ")}
        else:
            *each, ratio = (figures["their s"] / figures["our s"] for figures in (*runs, means))
            verdict = f"{ratio:.1f}x, at least {min(each):.1f}x"
        words = ", ".join(f"{key} {value:.6g}" for key, value in means.items())
        print(f"{name}, {dataset}: {verdict}; {words}", flush=True)


def accuracy(plan: Plan) -> None:
    """The 3-NN error on the MNIST sample. Validation rows choose our settings."""
    errors: dict[str, list[float]] = {}
    dataset, count = ("iris", 2) if plan.tiny else ("mnist", 5)
    for data in (split(dataset, seed) for seed in range(count)):
        chosen = choose(MNIST_CHOICES, data)
        print(f"validation chose {chosen}", flush=True)
        found = {"Euclidean": np.eye(data.X.shape[1]), "ours": fitted(chosen, data)}
        found["our defaults"] = fitted({}, data)
        peers = {peer: peer_lmnn(plan, peer, data) for peer in ("pylmnn", "mlpack")}
        found |= {peer: fit.M for peer, fit in peers.items() if not math.isnan(fit.seconds)}
        for name, M in found.items():
            errors.setdefault(name, []).append(data.error(M))
    for name, each in errors.items():
        print(f"{dataset}, {name}: {mean(each):.2f} ± {stdev(each) / math.sqrt(len(each)):.2f} %")


PARTS: dict[str, Callable[[Plan], None]] = {
    "full-mnist": full_mnist,  # first, as its peak memory is the whole process's
    **{name: partial(compare, name) for name in COMPARISONS},
    "rounds": partial(rounds, lambda plan, data: peer_lmnn(plan, "mlpack", data)),
    "accuracy": accuracy,
    "growth": growth,
    "large-lmnn": large_lmnn,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument(
        "--tiny",
        action="store_true",
        help="small data and installed libraries: figures mean nothing",
    )
    parser.add_argument("--before", type=Path, help="another checkout of mlviz, for large-lmnn")
    asked = parser.parse_args()
    if unknown := [name for name in asked.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if asked.before and not (asked.before / "mlviz" / "__init__.py").is_file():
        parser.error(f"{asked.before} holds no package mlviz")
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in asked.parts or PARTS:
            PARTS[name](Plan(asked.tiny, asked.before))


if __name__ == "__main__":
    main()
