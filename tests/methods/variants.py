"""Every method, and its chief variants, set to stop early."""

import numpy as np

import mlviz
from mlviz.arrays import dense
from mlviz.methods import METHODS

LIMITS = {"oasis": 5, "path": 3, "tml": 2, "gb-lmnn": 5, "mlr": 20}
# The tests list which of these methods give which notes and files. A new method need not be added:
# it is held to the rules that all share.
PINNED = {
    "lmnn", "mmc", "itml", "nca", "mcml", "schultz-joachims", "scml", "eps-svm", "sgd", "hinge",
    "path", "trace-fw", "oasis", "sllc", "riemannian", "hdsl", "diag", "gb-lmnn", "siamese",
    "mm-lmnn", "plml", "isd", "mlr", "mt-lmnn", "tml", "laplacian", "arc-t", "daml", "euclidean",
    "whitening", "hand", "kernel",
}  # fmt: skip


def quick(method, **settings):
    if method.needs_supervision and method not in (mlviz.LMNN, mlviz.MMC, mlviz.ITML):
        settings = {"max_iter": LIMITS.get(method.about.id, 40)} | settings
    return method(random_state=0, **settings)


def fingerprint(learner, X):
    """The scores among some rows: what any kind of metric can be compared by."""
    X = dense(np.asarray(X) if hasattr(X, "columns") else X)[:30]
    return learner.metric_.within(0).table(X, X)


VARIANTS = [
    *map(quick, METHODS.values()),
    quick(mlviz.LMNN, impostors="nearest", n_rounds=2),
    quick(mlviz.LMNN, n_components=1),
    quick(mlviz.LMNN, solver="textbook", max_iter=40),
    quick(mlviz.MMC, diagonal=True),
    quick(mlviz.ITML, prior="covariance"),
    quick(mlviz.NCA, init="random", n_components=1),
    quick(mlviz.HDSL, search="exact", triplet_rule="neighbors"),
    quick(mlviz.Hinge, scheme="subsample"),
    quick(mlviz.Hinge, loss="triplet", penalty="logdet"),
    quick(mlviz.Hinge, loss="triplet", penalty="trace"),
    quick(mlviz.Hinge, n_terms=500, penalty="l21", max_iter=15),
    quick(mlviz.SGD, scheme="subsample"),
    quick(mlviz.OASIS, reduction="pca"),
    quick(mlviz.OASIS, reduction="random"),
    quick(mlviz.Contrastive, loss="triplet", batch_size=16),
    quick(mlviz.Contrastive, loss="pair", mining="hard", queries_only=True),
    quick(mlviz.Diag, penalty="l2"),
    quick(mlviz.MMLMNN, clustering="k-means"),
    quick(mlviz.ISD, loss="l2", n_partners=5),
    quick(mlviz.Laplacian, form="logdet"),
    mlviz.Kernelized(quick(mlviz.LMNN, max_iter=40)),
]
