"""Contrastive on Banking77, against the cosine, LDA and pytorch-metric-learning, on one thread.

Give an .npz file with the rows' all-MiniLM-L6-v2 vectors `X`, their classes `y`, and `split`, which
is "train" or "test". Without one, only the large fit is measured.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.figures import peak_megabytes
from benchmarks.peers.contestants import ONE_THREAD, python_of
from benchmarks.size import (
    ARGUMENTS,
    LIMIT_SECONDS,
    sized,
)
from mlviz import Contrastive
from mlviz.arrays import Floats, Ints

Transform = Callable[[Floats], Floats]
Labelled = tuple[Floats, Ints]


def scores(transform: Transform, queries: Labelled, searched: Labelled) -> str:
    cosines = normalize(transform(queries[0])) @ normalize(transform(searched[0])).T
    if queries is searched:
        np.fill_diagonal(cosines, -2)
    R = np.bincount(searched[1])[queries[1]] - (queries is searched)
    ranks = np.arange(1, R.max() + 1)
    hits = searched[1][np.argsort(-cosines)[:, : R.max()]] == queries[1][:, None]
    hits &= ranks <= R[:, None]
    map_at_r = ((hits * hits.cumsum(axis=1) / ranks).sum(axis=1) / R).mean()
    return f"1-NN error {1 - hits[:, 0].mean():.1%}, MAP@R {map_at_r:.1%}"


def timed(model: Any, data: Labelled) -> tuple[Transform, float]:
    started = time.process_time()
    return model.fit(*data).transform, time.process_time() - started


def peer(data: Labelled, outputs: int, steps: int) -> tuple[Transform, float]:
    script = Path(__file__).with_name("contrastive_peer.py")
    with tempfile.TemporaryDirectory() as folder:
        given, learned = f"{folder}/data.npz", f"{folder}/L.npy"
        np.savez(given, X=data[0], y=data[1])
        python = str(python_of("pytorch-metric-learning"))
        command = [python, "-P", str(script), "fit", given, learned, str(outputs), str(steps)]
        seconds = subprocess.check_output(
            command, env=os.environ | ONE_THREAD, timeout=LIMIT_SECONDS
        )
        L = np.load(learned)
    return lambda X: X @ L.T, float(seconds)


def banking(file: str) -> None:
    with np.load(file) as arrays:
        X, y, is_train = (
            arrays["X"].astype("f4"),
            arrays["y"].astype(int),
            arrays["split"] == "train",
        )
    train, test = (X[is_train], y[is_train]), (X[~is_train], y[~is_train])
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto")
    fits: dict[str, tuple[Transform, float]] = {"cosine": (np.asarray, 0), "LDA": timed(lda, train)}
    for outputs in (X.shape[1], 32):
        fits[f"{outputs} outputs"] = timed(
            ours := Contrastive(n_components=outputs, random_state=0), train
        )
        fits[f"the peer, {outputs} outputs"] = peer(train, outputs, ours.n_iter_)
    for name, (transform, seconds) in fits.items():
        print(f"seen, {name}: {scores(transform, test, train)}, {seconds:.1f} s")
    for seed in range(5):
        seen = np.isin(y, np.random.default_rng(seed).permutation(y.max() + 1)[:39])
        known, new = ((X[rows], y[rows]) for rows in (seen & is_train, ~seen & ~is_train))
        careful = timed(Contrastive(**Contrastive.for_new_classes, random_state=0), known)[0]  # type: ignore[arg-type]
        print(f"unseen: cosine {scores(np.asarray, new, new)}; ours {scores(careful, new, new)}")


def large() -> None:
    rng = np.random.default_rng(0)
    n, p, n_classes = sized((100_000, 768, 500), (300, 20, 5))
    X, y = rng.standard_normal((n, p), np.float32), np.arange(n) % n_classes
    X[np.arange(len(y)), y] += 4
    seconds = timed(Contrastive(random_state=0), (X, y))[1]
    print(f"{n:,} × {p}: {seconds:.0f} s, {peak_megabytes():.0f} MB with the data")


if __name__ == "__main__":
    with threadpool_limits(1):
        large()
        for file in ARGUMENTS:
            banking(file)
