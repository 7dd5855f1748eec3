"""A comparison's fits through joblib: in local processes, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from mlviz.compare.comparison import Comparison, Entry
from mlviz.compare.measure import measure
from mlviz.errors import InputError
from mlviz.runs.spread import Row

CONNECT_SECONDS = 5.0


def rows(comparison: Comparison, jobs: int = -1, scheduler: str | None = None) -> Iterator[Row]:
    """Those of `comparison.run()`, in the same order. `jobs` = -1 takes every core."""
    with _cluster(scheduler) if scheduler is not None else parallel_config(mmap_mode="c"):
        tasks = (delayed(_row)(entry, split) for entry, split in comparison.fits)
        yield from Parallel(jobs, return_as="generator")(tasks)


def _row(entry: Entry, split: int) -> Row:
    _hold_blas()
    steps = measure(entry.task(split))
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return entry.row(split, end.value)


@cache
def _hold_blas() -> None:
    """Threads change the order of sums. It is never undone, as a worker's tasks may overlap."""
    threadpool_limits(1)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}. {error}") from None
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address!r} has no workers.")
        try:
            client.run(_hold_blas)
        except ImportError as error:
            raise InputError(f"The cluster's workers need mlviz installed: {error}.") from None
        with parallel_config(backend="dask"):
            yield
