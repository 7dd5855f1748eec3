"""NCA's whole default fit against scikit-learn's, and what its random groups cost in error.

    python -m benchmarks.nca [--tiny] [peer] [groups] [large]

Times are processor seconds on one thread. Errors are those of 3-NN on rows that no fit saw.
"""

import argparse
import faulthandler
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from mlviz import NCA, InputError
from mlviz.arrays import Floats, Ints
from mlviz.datasets.large import MnistFull

MAX_SECONDS = 3600  # of a part, by the wall clock; past it, the program ends with a traceback


class Sizes(NamedTuple):
    peer: int
    groups: int
    large: int
    test: int
    group_size: int


FULL, TINY = Sizes(4000, 20_000, 50_000, 10_000, NCA.group_size), Sizes(150, 300, 500, 200, 100)


class Data(NamedTuple):
    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints


def load(name: str, n: int, n_test: int, p: int) -> Data:
    """`mnist` has p principal components, and the synthetic sets 20 features."""
    rng, total = np.random.default_rng(0), n + n_test
    if name == "mnist":
        images = MnistFull().load(0)
        rows = np.r_[rng.permutation(60_000)[:n], 60_000 : 60_000 + n_test]
        X, y = images.X[rows].astype(np.float32), images.y[rows]
        X = PCA(p, random_state=0).fit(X[:n]).transform(X).astype(float)
    elif name == "clouds":  # five overlapping Gaussian classes, which differ in ten directions
        y = np.arange(total) % 5
        X = np.pad(rng.normal(size=(5, 10)), ((0, 0), (0, 10)))[y] + rng.normal(size=(total, 20))
        X = X @ np.linalg.qr(rng.normal(size=(20, 20)))[0]
    else:  # four classes of two clusters each, in 8 useful features
        X, y = make_classification(total, 20, n_informative=8, n_classes=4, random_state=0)
    X = StandardScaler().fit(X[:n]).transform(X)
    return Data(X[:n], y[:n], X[n:], y[n:])


def error(data: Data, L: Floats) -> str:
    knn = KNeighborsClassifier(3, algorithm="brute").fit(data.X @ L.T, data.y)
    return f"error {1 - knn.score(data.X_test @ L.T, data.y_test):.2%}"


def fit(name: str, learner: Any, data: Data) -> float:
    started = time.process_time()
    learner.fit(data.X, data.y)
    seconds = time.process_time() - started
    print(f"  {name}: {seconds:.3g} s, {learner.n_iter_} steps, {error(data, learner.components_)}")
    return seconds


def peer(data: Data, sizes: Sizes) -> None:
    ours = fit("ours", NCA(random_state=0), data)
    theirs = fit("scikit-learn", NeighborhoodComponentsAnalysis(random_state=0), data)
    print(f"  {theirs / ours:.1f} times faster")


def groups(data: Data, sizes: Sizes) -> None:
    fit("in groups", NCA(group_size=sizes.group_size, random_state=0), data)
    fit("exact", NCA(group_size=len(data.y), random_state=0), data)


PARTS = {"peer": peer, "groups": groups, "large": groups}  # each on its own number of rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--tiny", action="store_true", help="a few seconds, on synthetic data")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    sizes = TINY if arguments.tiny else FULL
    warnings.simplefilter("ignore")
    # Loads the kernels. On two features, most pairs are unlikely from the start.
    warm = load("clouds", sizes.peer, 1, 20)
    for p in (2, 20):
        NCA(max_iter=2).fit(warm.X[:, :p], warm.y)
    for part in arguments.parts or PARTS:
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        for name in ("clouds", "clusters", *["mnist"] * (not arguments.tiny)):
            try:
                data = load(name, getattr(sizes, part), sizes.test, 50 if part == "peer" else 20)
            except InputError as missing:
                print(f"{name}: skipped. {missing}")
                continue
            n, p = data.X.shape
            with threadpool_limits(1):
                print(f"{name}, {n:,} × {p}: Euclidean {error(data, np.eye(p))}", flush=True)
                PARTS[part](data, sizes)


if __name__ == "__main__":
    main()
