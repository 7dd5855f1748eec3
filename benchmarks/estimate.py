"""The estimate of a fit's time, over the processor time that it takes, for every method.

python -m benchmarks.estimate [METHOD ...]

A fit is given up after MAX_SECONDS. Its ratio is then that of the steps so far, marked with *.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.size import ARGUMENTS, sized
from mlviz.clock import thread_seconds
from mlviz.compare.leaderboard import LEARNERS
from mlviz.datasets.base import Dataset
from mlviz.reading.upload import Upload
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.fit_report import report
from mlviz.runs.prepared import PreparedExperiment

SIZES = sized([(1000, 10), (6000, 30), (1500, 100)], [(150, 4)])
METHODS = ARGUMENTS or sized(list(LEARNERS), ["itml", "tml"])
MAX_SECONDS = sized(5.0, 0.1)


def experiment_on(method: str, n: int, p: int) -> Experiment:
    """Three overlapping classes, in as many tasks or domains as the method's showcase has."""
    rng, y = np.random.default_rng(1), np.arange(n) % 3
    X = rng.normal(size=(n, p)) + 2 * np.eye(3, p)[y]
    X = X @ (np.eye(p) + rng.normal(size=(p, p)) / (2 * np.sqrt(p)))
    dataset = Dataset(X, y, [f"x{a}" for a in range(p)], ["a", "b", "c"])
    if groups := Experiment.showcase(method).dataset().groups:
        dataset = replace(dataset, groups=groups._replace(of=np.arange(n) // 3 % len(groups.names)))
    return Experiment.on(Upload(dataset), method)


def ratio(experiment: Experiment, max_seconds: float) -> tuple[float, bool]:
    """Estimated over measured time, and whether the fit ended."""
    cost, prepared, started = estimate(experiment), PreparedExperiment(experiment), thread_seconds()
    steps, _ = prepared.start(experiment.limit)
    last, solving_from = next(steps), thread_seconds()
    while not last.stop:
        last = next(steps)
        if not last.stop and (solving := thread_seconds() - solving_from) > max_seconds:
            return cost.solving_seconds / cost.steps * last.iteration / solving, False
    report(prepared, last, [])
    return cost.fit_seconds / (thread_seconds() - started), True


def main() -> None:
    threadpool_limits(1)
    print(f"{'estimate / measured':20}" + "".join(f"{f'{n:,} × {p}':>14}" for n, p in SIZES))
    ratios = []
    for method in METHODS:
        ratio(experiment_on(method, 600, 4), MAX_SECONDS)  # loads the kernels
        found = [ratio(experiment_on(method, n, p), MAX_SECONDS) for n, p in SIZES]
        cells = (f"{value:13.2f}{' ' if ended else '*'}" for value, ended in found)
        print(f"{method:20}{''.join(cells)}", flush=True)
        ratios += [value for value, _ in found]
    print(f"From {min(ratios):.2f} to {max(ratios):.2f}, with a median of {np.median(ratios):.2f}.")


if __name__ == "__main__":
    main()
