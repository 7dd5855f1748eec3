"""How every hot loop is compiled.

Kernels are serial and release the GIL: numba's own threading can abort a server on which two users
compute at once. A kernel calls only kernels of its own file, because numba's disk cache does not
notice edits elsewhere.

Most kernels have a twin in plain NumPy, just above them. Read that one first. It is also what runs
where nothing is compiled: on the static site, and under NUMBA_DISABLE_JIT=1.
"""

import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from mlviz.paths import probe_folder

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILED = not numba.config.DISABLE_JIT
TWINS: dict[Callable[..., Any], Callable[..., Any]] = {}  # by kernel


def kernel_for(plain: Callable[..., Any]) -> Callable[[Function], Function]:
    """Marks a kernel that does what `plain` does, up to rounding."""

    def choose(function: Function) -> Function:
        chosen = kernel(function) if COMPILED else cast(Function, plain)
        TWINS[chosen] = plain
        return chosen

    return choose


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk where possible."""
    if not COMPILED:
        return function
    # Reordering sums lets dot products use vector instructions; NaN and infinity stay exact.
    options = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    chosen = numba.config.CACHE_DIR
    folder = _cache_folder(Path(inspect.getfile(function)).parent, chosen)
    numba.config.CACHE_DIR = folder or ""
    try:
        return cast(Function, numba.njit(cache=folder is not None, **options)(function))
    finally:
        numba.config.CACHE_DIR = chosen


@cache
def _cache_folder(source_folder: Path, chosen: str) -> str | None:
    """A value for numba's CACHE_DIR, where "" means beside the source; None if none is writable.

    numba tries such places itself, but on Windows its probe hangs on a protected folder.
    """
    if chosen and _is_writable(Path(chosen)):
        return chosen
    if _is_writable(source_folder / "__pycache__"):
        return ""
    import pooch

    own = Path(pooch.os_cache("mlviz"), "numba")
    return str(own) if _is_writable(own) else None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe_folder(folder)
    except OSError:
        return False
    return True
