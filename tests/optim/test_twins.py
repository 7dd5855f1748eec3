"""Every call of a kernel in real runs gives what its twin in plain NumPy gives."""

import copy
import inspect
import sys
from collections import Counter

import numpy as np
import pytest

from mlviz import NCA
from mlviz.jit import TWINS
from mlviz.metrics.neighbors import nearest, smallest
from mlviz.optim import frank_wolfe
from tests.support.iterates import iterates

QUERIES = [
    *(f"data=iris&method={method}" for method in ("lmnn", "itml", "nca", "sgd", "oasis", "hdsl")),
    "data=blobs&method=eps-svm",
    "data=needle&method=schultz-joachims",
    "data=needle&method=hinge&loss=triplet",
    "data=balance-scale&method=lmnn",  # full of ties, and too large for a plain scan
    "data=wine&method=lmnn",  # enough features to fill a vector
    "data=crossed-stripes&method=isd",
    "data=topics&n=90&method=hdsl&search=exact",
    "data=topics&n=90&method=hdsl",
    "data=topics&n=90&method=diag",
]
SCRATCH = {"work", "cross"}


def same(first, second):
    if isinstance(first, tuple):
        return all(same(a, b) for a, b in zip(first, second, strict=True))
    if first is None:
        return second is None
    single = np.asarray(first).dtype == np.float32
    scale = np.abs(np.asarray(first, float)[np.isfinite(first)]).max(initial=1e-3)
    return np.allclose(first, second, rtol=0, atol=(1e-5 if single else 1e-9) * scale)


def checked(kernel, calls):
    def call(*given):
        own = copy.deepcopy(given)
        result, plain = kernel(*given), TWINS[kernel](*own)
        names = list(inspect.signature(kernel.py_func).parameters)
        arrays = dict(zip(names, zip(given, own, strict=True), strict=True))
        if "found" in arrays and "starts" in arrays:  # the rest is never read
            arrays["found"] = tuple(found[: arrays["starts"][0][-1]] for found in arrays["found"])
        if kernel.__name__ == "_best_pair":  # rounding decides which of the two is named first
            result, plain = ((*sorted(found[:2]), found[2]) for found in (result, plain))
        if kernel.__name__ == "_positive_part":  # eigenvectors come in any order, of either sign
            arrays["L"] = tuple(L[:result].T @ L[:result] for L in arrays["L"])
        assert same(result, plain), kernel
        assert [name for name in arrays if name not in SCRATCH and not same(*arrays[name])] == []
        calls[kernel] += 1
        return result

    return call


def test_kernels_and_twins_agree(monkeypatch):
    for query in QUERIES:  # a kernel cannot be compiled with another one wrapped
        iterates(query, 3)
    calls, kernels = Counter(), {id(kernel) for kernel in TWINS}
    for name, module in list(sys.modules.items()):
        for key, value in list(vars(module).items()) if name.startswith("mlviz.") else ():
            if id(value) in kernels:
                monkeypatch.setattr(module, key, checked(value, calls))
    for query in QUERIES:
        iterates(query, 3)
    rng = np.random.default_rng(0)
    frank_wolfe.line_search.py_func(rng.normal(size=30), rng.normal(1, size=30), 50.0)
    list(NCA(max_iter=2).steps(rng.normal(size=(2100, 2)), np.arange(2100) % 2))  # skips pairs
    assert [kernel for kernel in TWINS if not calls[kernel]] == []


@pytest.mark.parametrize("seed", range(20))
def test_plain_neighbours_break_ties_alike(seed, monkeypatch):
    from mlviz.metrics import neighbors

    rng = np.random.default_rng(seed)
    n, p, k = rng.choice([2, 5, 200]), rng.integers(1, 5), rng.integers(1, 8)
    X = 0.1 * rng.integers(0, 4, (n, p)) + 100 * (seed % 2)
    signs, table = rng.choice([1.0, 1.0, -1.0], p), rng.integers(0, 3, (n, n)) * 0.1

    def found():
        skip = np.arange(n)
        return [
            nearest(X, X, k, skip),
            nearest(X, X[::2], k, None, signs),
            smallest(table, k, skip),
        ]

    compiled = found()
    for name in ("_select_nearest", "_select_largest"):
        monkeypatch.setattr(neighbors, name, TWINS[getattr(neighbors, name)])
    for own, other in zip(found(), compiled, strict=True):
        np.testing.assert_array_equal(own, other)
