"""How time and memory grow with ten times the rows or the features, and LMNN on all of MNIST."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.figures import peak_megabytes
from benchmarks.peers.contestants import run
from mlviz import LMNN, InputError
from mlviz.datasets.large import MnistFull
from mlviz.metrics.neighbors import vote

USUAL = 1000, 20
# Chosen by the error on the last 10,000 training images, with the others to learn from.
MNIST_COMPONENTS = 70
MNIST_SETTINGS = {"impostors": "nearest", "n_impostors": 30, "n_neighbors": 7}


def clouds(n: int, p: int) -> dict[str, Any]:
    """Five overlapping Gaussian classes, which differ in ten directions whatever p is."""
    rng, y = np.random.default_rng(0), np.arange(n) % 5
    X = np.pad(rng.normal(size=(5, 10)), ((0, 0), (0, p - 10)))[y] + rng.normal(size=(n, p))
    return {"X": X @ np.linalg.qr(rng.normal(size=(p, p)))[0], "y": y}


def growth() -> None:
    n, p = USUAL
    for method in ("LMNN", "ITML", "MMC", "SCML", "NCA"):
        words = []
        for shape in (n, p), (10 * n, p), (n, 10 * p):
            pairs = {"n_pairs": shape[0] // 2} if method in ("ITML", "MMC") else {}
            result = run("ours", clouds(*shape), method=method, traced=True, **pairs)
            words.append(f"{shape}: {result.seconds:.3g} s, {result.peak / 1e6:.1f} MB")
        print(f"{method}, {'; '.join(words)}", flush=True)


def full_mnist() -> None:
    """The time and the memory include reading and PCA."""
    started = time.perf_counter()
    try:
        data = MnistFull().load(0)
    except InputError as error:
        print(f"Full MNIST: skipped. {error}")
        return
    (X, X_test), (y, y_test) = (np.split(A, [60_000]) for A in (data.X, data.y))
    pca = PCA(MNIST_COMPONENTS, random_state=0)
    X, X_test = pca.fit_transform(X.astype(np.float32)), pca.transform(X_test.astype(np.float32))
    preparing = time.perf_counter() - started

    def errors(embed: Callable[[Any], Any]) -> str:
        knn = KNeighborsClassifier(3).fit(embed(X), y)
        labels = y[knn.kneighbors(embed(X_test), return_distance=False)]
        nearest, lowest = (np.mean(vote(each) != y_test) for each in (labels, np.sort(labels)))
        return f"error {nearest:.2%}, or {lowest:.2%} if ties go to the lowest label"

    choices: list[dict[str, Any]] = [MNIST_SETTINGS, {}]
    for settings in choices:
        started = time.perf_counter()
        fitted = LMNN(**settings).fit(X, y)
        seconds, peak = preparing + time.perf_counter() - started, peak_megabytes()
        words = f"{fitted.n_iter_} steps, {seconds:.0f} s, peak {peak:.0f} MB"
        print(f"Full MNIST, {settings or 'defaults'}: {words}; {errors(fitted.transform)}")
    print(f"Full MNIST, Euclidean: {errors(np.asarray)}", flush=True)
