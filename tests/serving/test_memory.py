"""All uploads share one budget."""

import gzip
import io
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mlviz import InputError
from mlviz.export.container import pack
from mlviz.pages.visitor import Visitor
from mlviz.paths import DATA
from mlviz.reading import File
from mlviz.serving import memory
from mlviz.serving.footprint import held_bytes
from mlviz.ui.upload.state import UploadState

MB = 10**6


@pytest.fixture
def set_budget(monkeypatch):
    def set_budget(megabytes):
        monkeypatch.setenv(memory.BUDGET_VARIABLE, str(megabytes))
        memory.budget.cache_clear()
        return memory.budget()

    yield set_budget
    memory.budget.cache_clear()


def archive(rows):
    """Its matrix takes 400 bytes a row."""
    X, file = np.random.default_rng(0).integers(9, size=(rows, 50), dtype=np.uint8), io.BytesIO()
    np.savez_compressed(file, X=X, y=np.arange(rows) % 3)
    return File("rows.npz", file.getvalue())


def visit(file):
    state, visitor = UploadState(), Visitor()
    state.open(file)
    state.apply(visitor)
    return state, visitor


def test_visitors_who_come_at_once_are_admitted_until_the_budget_is_full(set_budget):
    budget = set_budget(20)
    with ThreadPoolExecutor(10) as pool:
        visits = list(pool.map(visit, [archive(2000)] * 10))
    refused = [state for state, visitor in visits if visitor.upload is None]
    assert 0 < len(refused) < 10 and budget.used <= budget.n_bytes
    assert all(state.file is None and "try again later" in state.refusal for state in refused)


def test_a_share_ends_when_the_file_is_removed_or_replaced_or_its_visitor_is_freed(set_budget):
    budget = set_budget(10)
    state, visitor = visit(archive(2000))
    used = budget.used
    state.open(archive(2000))
    state.apply(visitor)
    assert visitor.upload and budget.used == pytest.approx(used, rel=0.01)
    state.open(None)
    state.apply(visitor)
    assert budget.used == 0 and visitor.upload is None
    for _ in range(6):
        cycle = [*visit(archive(2000))]
        assert cycle[1].upload
        cycle.append(cycle)
        del cycle


@pytest.mark.parametrize(
    "make",
    [
        lambda: archive(100_000).data,
        lambda: b"1,2,3,4,5,6,7,8,a\n" * 200_000,
        lambda: gzip.compress(b"1,2,3,4,5,6,7,8,a\n" * 200_000),
        lambda: pack({"version": 1}, {"M": np.zeros((2000, 2000))}),
    ],
    ids=["npz", "csv", "gzip", "saved run"],
)
def test_a_file_that_is_too_large_is_refused_before_it_is_read(set_budget, make, monkeypatch):
    monkeypatch.setattr("mlviz.reading.limits.MAX_UNPACKED", 80 * MB)
    budget, file = set_budget(40), File("large", make())
    visit(File.at(DATA / "penguins.csv"))  # imports take memory too
    tracemalloc.start()
    try:
        state, visitor = visit(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert state.refusal.startswith("Reading large needs") and peak < budget.n_bytes
    assert state.file is visitor.upload is None and budget.used < 1000


@pytest.mark.parametrize("second", ["open_labels", "open_pairs"])
def test_a_refused_second_file_leaves_the_first_as_it_was(set_budget, second):
    set_budget(10)
    state, visitor = visit(File.at(DATA / "penguins.csv"))
    upload = visitor.upload
    getattr(state, second)(File("more.csv", b"1,2,similar\n" * 200_000))
    state.apply(visitor)
    assert state.refusal and state.labels is state.pairs is None
    assert visitor.upload is upload is not None and not state.stale


def test_a_large_upload_holds_little_more_than_its_matrix(set_budget):
    set_budget(500)
    state, visitor = visit(archive(50_000))
    assert held_bytes(state, visitor.upload) < 1.2 * visitor.upload.dataset.X.nbytes
    state.give_role("feature 1", "ignore")
    state.apply(visitor)
    assert visitor.upload.dataset.X.shape == (50_000, 49)


@pytest.mark.parametrize(
    ("group", "limit"),
    [("0::/a/b", "a/memory.max"), ("4:memory:/a", "memory/a/memory.limit_in_bytes")],
)
def test_the_default_respects_a_control_group(set_budget, monkeypatch, tmp_path, group, limit):
    (tmp_path / limit).parent.mkdir(parents=True)
    (tmp_path / limit).write_text(f"{1600 * MB}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"{group}\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    assert set_budget("").n_bytes == 300 * MB


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit")
def test_the_default_respects_a_limit_on_the_address_space(set_budget, monkeypatch):
    monkeypatch.setattr("resource.getrlimit", lambda _: (1000 * MB, 1000 * MB))
    assert set_budget("").n_bytes == memory.MIN_BUDGET


def test_a_budget_that_is_no_number_is_refused(set_budget):
    with pytest.raises(InputError, match="whole number of megabytes"):
        set_budget("2 GB")
