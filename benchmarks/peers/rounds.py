"""LMNN's error against mlpack's, when cross-validation on the training rows chooses `n_rounds`."""

import math
import time
from collections.abc import Callable
from statistics import mean, stdev

from benchmarks.peers.contestants import Plan, Result
from benchmarks.peers.referee import SPLITS, Split, split
from mlviz import LMNN
from mlviz.arrays import Floats

ROUNDS = (1, 2, 3, 5)


def after_rounds(data: Split) -> dict[int, Floats]:
    """What a fit with each of `ROUNDS` gives, from the longest of those fits."""
    steps = LMNN(n_rounds=max(ROUNDS)).steps(data.X, data.y)
    ends = {step.facts.get("round", 0): step.metric for step in steps}
    return {count: ends[min(count, max(ends))].M for count in ROUNDS}  # type: ignore[attr-defined]


def choose_rounds(data: Split) -> int:
    """No test row takes part, and a tie goes to fewer rounds."""
    fits = [(fold, after_rounds(fold)) for fold in data.folds()]
    return min(ROUNDS, key=lambda count: round(mean(fold.error(M[count]) for fold, M in fits), 9))


def duel(plan: Plan, data: Split, theirs: Result) -> dict[str, float]:
    started = time.process_time()
    count = choose_rounds(data)
    choosing = time.process_time() - started
    ours = plan.run("ours", data.labelled, method="LMNN", n_rounds=count)
    return {
        "our s": ours.seconds,
        "their s": theirs.seconds,
        "our error": data.error(ours.M),
        "their error": data.error(theirs.M),
        "n_rounds": count,
        "choosing s": choosing,
    }


def rounds(mlpack: Callable[[Plan, Split], Result], plan: Plan) -> None:
    for dataset in ["iris"] if plan.tiny else SPLITS:
        splits = [split(dataset, seed) for seed in range(2 if plan.tiny else 5)]
        runs = [duel(plan, data, mlpack(plan, data)) for data in splits]
        means = {key: mean(run[key] for run in runs) for key in runs[0]}
        if math.isnan(means["their s"]):
            verdict = "the other library is not installed"
            means = {key: value for key, value in means.items() if key.startswith("our ")}
        else:
            more = [run["our error"] - run["their error"] for run in runs]
            verdict = f"{means['their s'] / means['our s']:.1f}x, and errs {mean(more):+.2f} "
            verdict += f"± {stdev(more) / math.sqrt(len(more)):.2f} points more"
        words = ", ".join(f"{key} {value:.4g}" for key, value in means.items())
        print(f"rounds, {dataset}: {verdict}; {words}", flush=True)
