"""How time and memory grow with ten times the rows or the features, and LMNN on all of MNIST."""

import resource
import sys
import time
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.peers.contestants import run
from mlviz import LMNN, InputError
from mlviz.datasets.large import MnistFull
from mlviz.neighbors import vote

USUAL = 1000, 20
MNIST_COMPONENTS = 100
MNIST_SETTINGS: dict[str, Any] = {}  # chosen on the training images alone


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
            result = run("ours", clouds(*shape), method=method, traced=True)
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
    fitted = LMNN(**MNIST_SETTINGS).fit(X, y)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (sys.platform == "darwin" or 1024)
    print(f"Full MNIST: {fitted.n_iter_} steps, {seconds:.0f} s, peak {peak / 1e6:.0f} MB")
    for name, embed in (("Euclidean", np.asarray), ("LMNN", fitted.transform)):
        knn = KNeighborsClassifier(3).fit(embed(X), y)
        labels = y[knn.kneighbors(embed(X_test), return_distance=False)]
        nearest, lowest = (vote(each) != y_test for each in (labels, np.sort(labels)))
        print(
            f"  {name}: {nearest.mean():.2%} if a tie goes to the nearest, {lowest.mean():.2%} if "
            "to the lowest label"
        )
