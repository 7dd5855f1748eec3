"""How time and memory grow with ten times the rows or the features, and LMNN on all of MNIST."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.figures import peak_megabytes
from benchmarks.peers.contestants import Plan, run_checkout
from mlviz import LMNN, InputError
from mlviz.datasets import DATASETS
from mlviz.datasets.large import MnistFull
from mlviz.metrics.neighbors import vote

USUAL, TINY = (1000, 20), (30, 10)
LARGE = (50_000, 20, 5), (10_000, 20, 300)  # rows, features and classes
# Chosen by the error on the last 10,000 training images, with the others to learn from.
MNIST_COMPONENTS = 70
MNIST_SETTINGS = {"impostors": "nearest", "n_impostors": 30, "n_neighbors": 7}


def clouds(n: int, p: int, n_classes: int = 5) -> dict[str, Any]:
    """Overlapping Gaussian classes, which differ in ten directions whatever p is."""
    rng, y = np.random.default_rng(0), np.arange(n) % n_classes
    centres = np.pad(rng.normal(size=(n_classes, 10)), ((0, 0), (0, p - 10)))
    X = centres[y] + rng.normal(size=(n, p))
    return {"X": X @ np.linalg.qr(rng.normal(size=(p, p)))[0], "y": y}


def growth(plan: Plan) -> None:
    (n, p), factor = (TINY, 2) if plan.tiny else (USUAL, 10)
    for method in ("LMNN", "ITML", "MMC", "SCML", "NCA"):
        words = []
        for shape in (n, p), (factor * n, p), (n, factor * p):
            settings = {"n_pairs": shape[0] // 2} if method in ("ITML", "MMC") else {}
            settings |= {"max_iter": 3} if plan.tiny else {}
            result = plan.run("ours", clouds(*shape), method=method, traced=True, **settings)
            words.append(f"{shape}: {result.seconds:.3g} s, {result.peak / 1e6:.1f} MB")
        print(f"{method}, {'; '.join(words)}", flush=True)


def large_lmnn(plan: Plan) -> None:
    """Many rows, and many classes; also by another checkout, if there is one."""
    for shape in [(*TINY, 5)] if plan.tiny else LARGE:
        ours = plan.run("ours", data := clouds(*shape), method="LMNN")
        words = f"LMNN on {shape[0]:,} × {shape[1]} in {shape[2]} classes: {ours.seconds:.3g} s"
        if plan.before:
            theirs = run_checkout(plan.before, data, method="LMNN")
            change = abs(ours.M - theirs.M).max() / abs(theirs.M).max()
            words += f"; before, {theirs.seconds:.3g} s: {theirs.seconds / ours.seconds:.1f}x"
            words += f", and M differs by {change:.1g} of its largest entry"
        print(words, flush=True)


def full_mnist(plan: Plan) -> None:
    """The time and the memory include reading and PCA. A tiny run takes some small digits."""
    started = time.perf_counter()
    try:
        data = (DATASETS["digits"] if plan.tiny else MnistFull)().load(0)
    except InputError as error:
        print(f"Full MNIST: skipped. {error}")
        return
    n_train, n_components = (150, 5) if plan.tiny else (60_000, MNIST_COMPONENTS)
    (X, X_test), (y, y_test) = (np.split(A, [n_train]) for A in (data.X, data.y))
    pca = PCA(n_components, random_state=0)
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
