"""LMNN's error against mlpack's, when cross-validation on the training rows chooses our settings.

mlpack keeps its targets. But it pushes only each point's k nearest impostors, and finds them anew
at every step. Our `impostors="nearest"` comes closest to that, and finds them anew in each round.
"""

import math
import time
from collections.abc import Callable
from statistics import mean, stdev
from typing import Any

from benchmarks.peers.contestants import Plan, Result
from benchmarks.peers.referee import SPLITS, Split, split
from mlviz import LMNN
from mlviz.arrays import Floats

ROUNDS = (1, 2, 3, 5)
IMPOSTORS: dict[str, dict[str, Any]] = {
    "all": {},
    "nearest": {"impostors": "nearest", "n_impostors": 3},
}
CHOICES = {"n_rounds": ["all"], "n_rounds and impostors": ["all", "nearest"]}


def after_rounds(settings: dict[str, Any], data: Split) -> dict[int, Floats]:
    """What a fit with each of `ROUNDS` gives, from the longest of those fits."""
    steps = LMNN(n_rounds=max(ROUNDS), **settings).steps(data.X, data.y)
    ends = {step.facts.get("round", 0): step.metric for step in steps}
    return {count: ends[min(count, max(ends))].M for count in ROUNDS}  # type: ignore[attr-defined]


def validation_errors(settings: dict[str, Any], data: Split) -> dict[int, float]:
    """For each of `ROUNDS`. No test row takes part."""
    fits = [(fold, after_rounds(settings, fold)) for fold in data.folds()]
    return {count: mean(fold.error(M[count]) for fold, M in fits) for count in ROUNDS}


def duels(plan: Plan, data: Split, theirs: Result) -> dict[str, dict[str, float]]:
    """For each of `CHOICES`. A tie goes to all impostors, and then to fewer rounds."""
    errors, seconds, figures = {}, {}, {}
    for kind, settings in IMPOSTORS.items():
        started = time.process_time()
        errors[kind] = validation_errors(settings, data)
        seconds[kind] = time.process_time() - started
    for name, kinds in CHOICES.items():
        _, kind, count = min((round(errors[k][n], 9), k, n) for k in kinds for n in ROUNDS)
        ours = plan.run("ours", data.labelled, method="LMNN", n_rounds=count, **IMPOSTORS[kind])
        figures[name] = {
            "our s": ours.seconds,
            "their s": theirs.seconds,
            "our error": data.error(ours.M),
            "their error": data.error(theirs.M),
            "n_rounds": count,
            "share with nearest impostors": float(kind == "nearest"),
            "choosing s": sum(seconds[k] for k in kinds),
        }
    return figures


def rounds(mlpack: Callable[[Plan, Split], Result], plan: Plan) -> None:
    for dataset in ["iris"] if plan.tiny else SPLITS:
        splits = [split(dataset, seed) for seed in range(2 if plan.tiny else 5)]
        found = [duels(plan, data, mlpack(plan, data)) for data in splits]
        for name in CHOICES:
            runs = [figures[name] for figures in found]
            means = {key: mean(run[key] for run in runs) for key in runs[0]}
            if math.isnan(means["their s"]):
                verdict = "the other library is not installed"
                means = {key: value for key, value in means.items() if key.startswith("our ")}
            else:
                more = [run["our error"] - run["their error"] for run in runs]
                verdict = f"{means['their s'] / means['our s']:.1f}x, and errs {mean(more):+.2f} "
                verdict += f"± {stdev(more) / math.sqrt(len(more)):.2f} points more"
            words = ", ".join(f"{key} {value:.4g}" for key, value in means.items())
            print(f"rounds, {dataset}, choosing {name}: {verdict}; {words}", flush=True)
