"""The splits, and scores in plain NumPy, so that no contestant scores itself."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from mlviz.arrays import Floats, Ints
from mlviz.datasets import DATASETS

SPLITS = {"wine": 5, "breast-cancer": 5, "digits": 1, "mnist": 1}


def mapped(X: Floats, M: Floats) -> Floats:
    values, vectors = np.linalg.eigh(M)
    return X @ (vectors * np.sqrt(np.maximum(values, 0)))


@dataclass(frozen=True, eq=False)
class Split:
    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints

    @property
    def labelled(self) -> dict[str, Any]:
        return {"X": self.X, "y": self.y}

    @property
    def paired(self) -> dict[str, Any]:
        """Of each kind, the larger of 20 × classes² and 20 × features."""
        rng = np.random.default_rng(0)
        count = 20 * max(len(set(self.y.tolist())) ** 2, self.X.shape[1])
        pairs = rng.permutation(np.column_stack(np.triu_indices(len(self.y), 1)))
        same = self.y[pairs[:, 0]] == self.y[pairs[:, 1]]
        return {**self.labelled, "S": pairs[same][:count], "D": pairs[~same][:count]}

    @property
    def bounds(self) -> list[float]:
        return list(np.percentile(pdist(self.X, "sqeuclidean"), [5, 95]))

    def inner(self) -> "Split":
        """The training rows alone, with a fifth of them held out for validation."""
        X, held, y, labels = train_test_split(
            self.X, self.y, test_size=0.2, stratify=self.y, random_state=0
        )
        return Split(X, y, held, labels)

    def folds(self) -> list["Split"]:
        """The training rows alone, five times over: each row is held out once."""
        parts = StratifiedKFold(5, shuffle=True, random_state=0).split(self.X, self.y)
        return [
            Split(self.X[kept], self.y[kept], self.X[held], self.y[held]) for kept, held in parts
        ]

    def error(self, M: Floats) -> float:
        """Of 3-NN on the test rows, in %."""
        knn = KNeighborsClassifier(3).fit(mapped(self.X, M), self.y)
        return 100 * (1 - float(knn.score(mapped(self.X_test, M), self.y_test)))

    def lmnn_objective(self, M: Floats) -> float:
        """With 3 target neighbours and μ = 0.5, on all triplets."""
        E, total = mapped(self.X, M), 0.0
        for label in np.unique(self.y):
            own = self.y == label
            plain = cdist(self.X[own], self.X[own], "sqeuclidean")
            np.fill_diagonal(plain, np.inf)
            targets = np.argsort(plain, axis=1, kind="stable")[:, :3]
            near = ((E[own, None] - E[own][targets]) ** 2).sum(axis=2)
            far = cdist(E[own], E[~own], "sqeuclidean")
            total += near.sum() + np.maximum(1 + near[:, :, None] - far[:, None], 0).sum()
        return total / 2

    def itml_objective(self, M: Floats) -> float:
        """With the identity as prior, and γ = 1."""
        E, pairs, (upper, lower) = mapped(self.X, M), self.paired, self.bounds
        near, far = (((E[P[:, 0]] - E[P[:, 1]]) ** 2).sum(axis=1) for P in (pairs["S"], pairs["D"]))
        t = np.r_[np.maximum(near / upper, 1), np.minimum(far / lower, 1)]
        return float(np.trace(M) - np.linalg.slogdet(M)[1] - len(M) + (t - np.log(t) - 1).sum())

    def mmc_objective(self, M: Floats) -> float:
        """Σ_D d once M is scaled to Σ_S d² = 1. Higher is better."""
        E, pairs = mapped(self.X, M), self.paired
        near, far = (((E[P[:, 0]] - E[P[:, 1]]) ** 2).sum(axis=1) for P in (pairs["S"], pairs["D"]))
        return float(np.sqrt(far / near.sum()).sum())

    def nca_objective(self, M: Floats) -> float:
        """The chance that a soft 1-NN picks a classmate. Higher is better."""
        squared = cdist(*[mapped(self.X, M)] * 2, "sqeuclidean")
        np.fill_diagonal(squared, np.inf)
        return float(softmax(-squared, axis=1)[self.y[:, None] == self.y].sum() / len(self.y))


@cache
def split(name: str, seed: int) -> Split:
    """Stratified, 70 to 30, and standardised on the training rows. MNIST keeps 50 components."""
    data = DATASETS[name]().load(0)
    X, X_test, y, y_test = train_test_split(
        data.X.astype(float), data.y, test_size=0.3, stratify=data.y, random_state=seed
    )
    steps = [StandardScaler(), *([PCA(50, random_state=0)] if name == "mnist" else [])]
    for step in steps:
        X, X_test = step.fit_transform(X), step.transform(X_test)
    return Split(np.ascontiguousarray(X), y, X_test, y_test)
