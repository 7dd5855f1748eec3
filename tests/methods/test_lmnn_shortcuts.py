"""What LMNN's fast solver reuses or skips changes none of its results."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mlviz import LMNN
from mlviz.methods.lmnn import loss
from mlviz.objectives.large_margin import LargeMargin, NeighborRule
from mlviz.optim.hinge_products import HingeProducts


def clouds(n, p, n_classes=3):
    rng, y = np.random.default_rng(0), np.arange(n) % n_classes
    return rng.normal(size=(n, p)) + rng.normal(size=(n_classes, p))[y] / 2, y


@pytest.mark.parametrize("settings", [{}, {"impostors": "nearest"}, {"step_size": 30.0}])
@pytest.mark.parametrize("p", [9, 70])
def test_foreseen_distances_give_the_iterates_of_measured_differences(p, settings, monkeypatch):
    def iterates():
        return [step.metric.M for step in LMNN(max_iter=20, **settings).steps(*clouds(400, p))]

    with_gradient, foreseen = HingeProducts.with_gradient, []

    def counted(self, N, groups, smoothing, squared):
        foreseen.append(len(squared))
        return with_gradient(self, N, groups, smoothing, squared)

    monkeypatch.setattr(HingeProducts, "with_gradient", counted)
    quick = iterates()
    monkeypatch.setattr(loss, "COMPILED", False)
    plain = iterates()
    np.testing.assert_allclose(quick, plain, rtol=0, atol=1e-8 * np.abs(plain).max())
    assert sum(foreseen) >= 5


@pytest.mark.parametrize("n_classes", [3, 40, 119])
def test_each_row_is_paired_with_its_nearest_of_another_class(n_classes):
    X, y = clouds(120, 3, n_classes)
    X = X.round()  # full of ties, which go to the lowest index
    pairs = LargeMargin.from_rule(X, 0.5, NeighborRule(y, 2, None)).impostor_pairs()
    squared = np.where(y[:, None] == y, np.inf, cdist(X, X, "sqeuclidean"))
    np.testing.assert_array_equal(pairs, np.c_[:120, squared.argmin(axis=1)])


AFTER_WARMING = """
import json, sys
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from mlviz import LMNN
from mlviz.jit import TWINS
from mlviz.warmup import warm, warm_large_lmnn

def compiled():
    return {f"{kernel.__name__}{each}" for kernel in TWINS for each in kernel.signatures}

warm(["lmnn"])
showcase = compiled()
warm_large_lmnn()
warmed = compiled()
for load in load_wine, load_breast_cancer, load_digits:
    for settings in {}, {"n_components": 2}, {"impostors": "nearest"}, {"n_rounds": 2}:
        LMNN(**settings).fit(*load(return_X_y=True))
print(json.dumps([sorted(warmed - showcase), sorted(compiled() - warmed)]))
"""


def test_the_warm_up_leaves_no_kernel_for_large_data_to_compile():
    done = subprocess.run(
        [sys.executable, "-c", AFTER_WARMING], capture_output=True, check=True, timeout=600
    )
    warmed, missed = json.loads(done.stdout)
    assert any(name.startswith("_mark(") for name in warmed)
    assert missed == []
