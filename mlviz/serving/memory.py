"""The memory that all visitors' files share, and how large it may be on this machine."""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from weakref import WeakSet

import psutil

from mlviz.errors import InputError
from mlviz.words import size

BUDGET_VARIABLE = "MLVIZ_UPLOAD_MEMORY_MB"
SERVER_BYTES = 1_000_000_000  # what the server and its worker take without any upload
MIN_BUDGET = 200_000_000
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


class OverBudget(InputError):
    pass


class Budget:
    def __init__(self, n_bytes: int) -> None:
        self.n_bytes = n_bytes
        # Weak, so that a share ends with its owner, and garbage collection needs no lock.
        self._shares: WeakSet[Share] = WeakSet()
        self._lock = threading.Lock()

    @property
    def used(self) -> int:
        with self._lock:
            return sum(share.n_bytes for share in self._shares)

    def grant(self, share: "Share", n_bytes: int) -> int:
        """Resizes the share if there is room. Returns the bytes that the others leave."""
        with self._lock:
            room = self.n_bytes - sum(other.n_bytes for other in self._shares if other is not share)
            if n_bytes <= room:
                share.n_bytes = n_bytes
                self._shares.add(share)
            return room


class Share:
    """One owner's part of the budget."""

    def __init__(self) -> None:
        self.n_bytes = 0

    def resize(self, n_bytes: int, what: str) -> None:
        """Raises OverBudget, with `what` as its subject, and then stays as it was."""
        shared = budget()
        needs = f"{what} needs {size(n_bytes)} of memory or more"
        if n_bytes > shared.n_bytes:
            raise OverBudget(
                f"{needs}, and this server has {size(shared.n_bytes)} for all uploads. Use fewer "
                f"rows, or ask whoever runs mlviz to raise {BUDGET_VARIABLE}."
            )
        if n_bytes > shared.grant(self, n_bytes):
            free_unused()  # some owners may be garbage by now
            if n_bytes > (room := shared.grant(self, n_bytes)):
                raise OverBudget(
                    f"{needs}, and only {size(room)} of the {size(shared.n_bytes)} for all "
                    "uploads is free. Use fewer rows, or try again later."
                )

    def shrink(self, n_bytes: int) -> None:
        """It takes no lock, so it is safe during garbage collection."""
        self.n_bytes = min(self.n_bytes, n_bytes)


def free_unused() -> None:
    """Give back to the system what Python and the C allocator would keep for later."""
    gc.collect()
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc has it
            ctypes.CDLL(None).malloc_trim(0)


@cache
def budget() -> Budget:
    """As the host has set it, or else half of what the server leaves of the machine's memory."""
    if (chosen := chosen_budget()) is not None:
        return Budget(chosen)
    return Budget(max((min(_memory_limits()) - SERVER_BYTES) // 2, MIN_BUDGET))


def chosen_budget() -> int | None:
    text = os.environ.get(BUDGET_VARIABLE, "").strip()
    if text and not text.isdecimal():
        raise InputError(f"{BUDGET_VARIABLE} must be a whole number of megabytes, not {text!r}.")
    return int(text) * 10**6 if text else None


def _memory_limits() -> Iterator[int]:
    yield psutil.virtual_memory().total
    for path in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # "max" means no limit
            yield int(path.read_text("ascii"))
    if sys.platform != "win32":
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            yield limit - psutil.Process().memory_info().vms  # libraries reserve much of it


def _cgroup_limit_files() -> Iterator[Path]:
    """Of this process's control group and of those above it, in both versions of cgroups."""
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text("utf-8").splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            for folder in (group, *group.parents):
                yield CGROUPS / folder / "memory.max"
                yield CGROUPS / "memory" / folder / "memory.limit_in_bytes"
