"""Runs each method once, so that its kernels are compiled and cached before a user needs them."""

import os
import subprocess
import sys
from collections.abc import Iterable

from mlviz.paths import PACKAGE


def warm(methods: Iterable[str]) -> None:
    from mlviz.runs.experiment import Experiment
    from mlviz.runs.run import Run

    for method in methods:
        Run(Experiment.showcase(method)).advance(2)


def warm_large_lmnn() -> None:
    """Many rows or features have kernels of their own, which no showcase reaches."""
    import numpy as np

    from mlviz import LMNN
    from mlviz.step import final

    y = np.arange(600) % 3
    noise = np.random.default_rng(0).normal(size=(len(y), 10))
    for gap in 1, 1000:  # a scan sifts in single precision, unless the classes lie far apart
        for settings in {}, {"n_components": 2}, {"impostors": "nearest"}:
            final(LMNN(max_iter=2).set_params(**settings).steps(noise + gap * y[:, None], y))


def warm_high_p() -> None:
    from mlviz.studies.growth_run import GrowthRun
    from mlviz.studies.high_p import Growth

    GrowthRun(Growth().experiment()).advance(1)


def warm_worker() -> None:
    """This also prepares the default data of Large n."""
    from mlviz.studies.large_n import Variance

    warm(["lmnn"])
    Variance(repeats=2).results()


def start_module(name: str) -> subprocess.Popen[bytes]:
    """In a process that imports this very mlviz, and nothing from the current folder."""
    places = filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(places)}
    command = [sys.executable, "-P", "-m", name]
    return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    from mlviz.runs.experiment import ENTRIES

    warm(ENTRIES)
    warm_large_lmnn()
    warm_high_p()
    warm_worker()
