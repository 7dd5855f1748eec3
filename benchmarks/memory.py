"""The memory of one Run: what it holds after a long run and a rewind, and its peak on the way."""

import gc
import tracemalloc

from threadpoolctl import threadpool_limits

from benchmarks.size import (
    sized,
)
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import read_link
from mlviz.runs.run import Run

LINKS = (
    "data=wine&method=lmnn",
    "data=soybean&method=itml&step_by=projection&gamma=1000&max_iter=20000",
    "data=needle&method=itml&step_by=projection&gamma=1000&max_iter=100000&n_pairs=300",
    "data=mnist&method=lmnn&pca_components=100&max_iter=150",
    "data=mnist&method=lmnn&mu=0",
    "data=mnist&method=hdsl&scaling=maximum&max_iter=100",
    "data=dexter&method=hdsl&max_iter=5000",
    "data=dexter&method=oasis&reduction=random&max_iter=400",
    "data=mnist&method=sgd&pca_components=100&max_iter=150",
    "data=mnist&method=hinge&n_terms=50000&max_iter=150",
    "data=mnist&method=diag&max_iter=100",
    "data=wine&method=mlr",
    "data=mnist&method=isd&max_iter=40",
    "data=mnist&method=mm-lmnn&max_iter=40",
    "data=mnist&method=lmnn&kernel=true&max_iter=40",
)


def measure(experiment: Experiment) -> str:
    Run(experiment).advance(2)  # loads the kernels and the dataset, which all runs share
    tracemalloc.start()
    run = Run(experiment)
    run.advance(float("inf"))
    run.step(run.latest.iteration // 10)
    gc.collect()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{run.latest.iteration:,} steps, holds {held / 1e6:.1f} MB, peak {peak / 1e6:.1f} MB"


if __name__ == "__main__":
    with threadpool_limits(1):
        for link in sized(LINKS, LINKS[:1]):
            query = dict(pair.split("=") for pair in link.split("&"))
            print(f"{link}: {measure(read_link(query).experiment)}", flush=True)
