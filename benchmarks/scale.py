"""Time and memory at full size, on one thread. Each case has a process of its own, for its peak.

Cases whose dataset has not been downloaded are skipped.
"""

import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from threadpoolctl import threadpool_limits

from benchmarks.figures import peak_megabytes
from benchmarks.size import (
    ARGUMENTS,
    run_case,
    sized,
)
from mlviz import HDSL, SGD, InputError, Step
from mlviz.arrays import Ints, Rows
from mlviz.datasets.large import Dorothea
from mlviz.datasets.real import Dexter
from mlviz.datasets.scaling import fit_scaler
from mlviz.methods.driver import drive
from mlviz.studies.high_p import documents
from mlviz.studies.large_n import SAMPLED_SCHEMES, Descents
from mlviz.studies.population import population


def fit_seconds(X: Rows, y: Ints) -> float:
    started = time.perf_counter()
    assert HDSL(tol=0, random_state=0).fit(X, y).n_iter_ == 200
    return time.perf_counter() - started


def step_milliseconds(steps: Iterator[Step], count: int) -> float:
    next(steps)
    started = time.perf_counter()
    assert sum(1 for _ in islice(steps, count)) == count
    return 1000 * (time.perf_counter() - started) / count


def dorothea() -> str:
    data = Dorothea().load(0)
    return f"200 steps in {fit_seconds(data.X[:800], data.y[:800]):.1f} s"


def million() -> str:
    seconds = fit_seconds(*documents(2000, 10**6, 100))
    return f"2,000 rows of 100 nonzeros, 200 steps in {seconds:.1f} s"


def hdsl_step() -> str:
    def cost(p: int, per_row: int) -> float:
        return step_milliseconds(
            HDSL(tol=0, random_state=0).steps(*documents(2000, p, per_row)), 100
        )

    cost(10**4, 10)
    base = cost(10**4, 100)
    return (
        f"{base:.1f} ms at p = 10,000; {cost(10**6, 100) / base:.1f} times that with 100 times "
        f"the features, and {cost(10**4, 400) / base:.1f} times with 4 times the nonzeros"
    )


def hdsl_searches() -> str:
    data, words = Dexter().load(0), []
    X = fit_scaler("maximum", data.X, 0)(data.X)
    for search in ("heuristic", "mini-batch", "exact"):
        learner = HDSL(search=search, tol=0, random_state=0).fit(X, data.y)
        words.append(f"{search} {step_milliseconds(learner.steps(X, data.y), 200):.1f} ms")
    return ", ".join(words)


def sgd_runs() -> str:
    started = time.perf_counter()
    Descents("mnist-full", runs=20).results()
    return f"20 runs of each scheme at each of 3 budgets in {time.perf_counter() - started:.0f} s"


def sgd_step() -> str:
    points, words = population("mnist-full", 50), []
    for scheme in SAMPLED_SCHEMES:
        times: dict[int, list[float]] = {6000: [], 60_000: []}
        for n in list(times) * 7:
            training = replace(points.training(0), X=points.X[:n], y=points.y[:n])
            times[n].append(step_milliseconds(drive(SGD(scheme), training), 500))
        small, large = map(statistics.median, times.values())
        words.append(f"{scheme} {large:.2f} ms, {large / small:.2f} times that at n = 6,000")
    return "; ".join(words)


CASES: dict[str, Callable[[], str]] = {
    "HDSL on dorothea": dorothea,
    "HDSL at p = 1,000,000": million,
    "an HDSL step": hdsl_step,
    "an HDSL step on dexter, 4,500 triplets": hdsl_searches,
    "SGD on full MNIST, with reading, PCA and scoring": sgd_runs,
    "an SGD step at n = 60,000": sgd_step,
}


def run(name: str) -> None:
    warnings.simplefilter("ignore")
    HDSL(max_iter=2).fit(*documents(30, 50, 5))  # loads the compiled kernels
    try:
        with threadpool_limits(1):
            result = CASES[name]()
    except InputError as error:
        print(f"{name}: skipped. {error}")
        return
    print(f"{name}: {result}; peak memory {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    if ARGUMENTS:
        run(ARGUMENTS[0])
    else:
        for case in sized(list(CASES), ["HDSL at p = 1,000,000"]):
            run_case("scale", case)
