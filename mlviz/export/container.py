"""The saved run's container: a zip of one JSON header and NumPy arrays, read without trust."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from mlviz.arrays import Ints, Rows
from mlviz.errors import InputError
from mlviz.reading.limits import MAX_FEATURES, expect
from mlviz.words import size

HEADER = "mlviz-run.json"
MAX_UNPACKED = 800_000_000  # room for the largest data that the file reader accepts
MAX_HEADER = 50_000_000
SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def is_container(data: bytes) -> bool:
    if data[:2] != b"PK":
        return False
    if data[30:].startswith(HEADER.encode()):  # the first member: so even if it was cut short
        return True
    try:
        return HEADER in zipfile.ZipFile(io.BytesIO(data)).namelist()
    except Exception:  # zipfile has no one kind of error for a bad file
        return False


def pack(header: Mapping[str, Any], arrays: Mapping[str, Rows | None]) -> bytes:
    """The same contents always give the same bytes."""
    members: dict[str, Any] = {}
    for name, A in arrays.items():
        if sparse.issparse(A):
            A = sparse.csr_array(A)
            members |= {f"{name}.{part}": np.asarray(getattr(A, part)) for part in SPARSE_PARTS}
        elif A is not None:
            members[name] = A
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, indent=1, allow_nan=False).encode())
        for name, A in members.items():
            with archive.open(f"{name}.npy", "w") as member:
                npy.write_array(member, np.ascontiguousarray(A), (1, 0), allow_pickle=False)
        _check_sizes(archive)  # never write what could not be opened again
    return file.getvalue()


def _check_sizes(archive: zipfile.ZipFile) -> None:
    for what, n_bytes, most in (
        ("names and settings", archive.getinfo(HEADER).file_size, MAX_HEADER),
        ("contents", sum(member.file_size for member in archive.infolist()), MAX_UNPACKED),
    ):
        if n_bytes > most:
            raise InputError(
                f"The saved run's {what} take {size(n_bytes)}, and the limit is {size(most)}."
            )


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


class Container:
    """Its methods raise whatever a bad file provokes. `read_run` puts that into words."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        _check_sizes(self._archive)
        members = self._archive.infolist()
        expect("arrays", "byte", sum(member.file_size for member in members))
        expect(HEADER, "JSON byte", self._archive.getinfo(HEADER).file_size)
        self._names = set(self._archive.namelist())
        self.header = json.loads(self._bytes(HEADER))

    def has(self, name: str) -> bool:
        return f"{name}.npy" in self._names or f"{name}.data.npy" in self._names

    def _bytes(self, name: str) -> bytes:
        require(name in self._names, f"{name} is missing")
        member = self._archive.getinfo(name)
        # Only these two stop unpacking at the size that was declared, and checked.
        known = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require(known, f"{name} is not compressed by Deflate")
        with self._archive.open(member) as stream:
            return stream.read(member.file_size)

    def array(self, name: str, kinds: str) -> Any:
        """Of plain numbers, so never a pickle; and no larger than its bytes, whatever it claims."""
        stream = io.BytesIO(data := self._bytes(f"{name}.npy"))
        require(npy.read_magic(stream) == (1, 0), f"{name} is not an array of version 1.0")
        shape, _, dtype = npy.read_array_header_1_0(stream)
        require(dtype.kind in kinds and dtype.itemsize <= 8, f"{name} has the wrong type")
        whole = math.prod(shape) * dtype.itemsize == len(data) - stream.tell()
        require(whole, f"{name} has the wrong size")
        stream.seek(0)
        A = npy.read_array(stream, allow_pickle=False)
        return A.astype(dtype.newbyteorder("="), copy=False)

    def indices(self, name: str, low: int, high: int) -> Ints:
        A = self.array(name, "i")
        require(((low <= A) & (high > A)).all(), f"{name} holds a number out of range")
        return A.astype(np.int64, copy=False)

    def matrix(self, name: str, kinds: str = "f") -> Rows:
        """Dense or sparse, as it was written."""
        if f"{name}.npy" in self._names:
            return self.array(name, kinds)
        rows, columns = self.indices(f"{name}.shape", 0, MAX_FEATURES + 1).tolist()
        values = self.array(f"{name}.data", kinds)
        places = self.indices(f"{name}.indices", 0, columns)
        starts = self.indices(f"{name}.indptr", 0, len(values) + 1)
        # SciPy's compiled code believes these.
        require((np.diff(starts) >= 0).all(), f"the rows of {name} are out of order")
        A = sparse.csr_array((values, places, starts), shape=(rows, columns))
        A.sum_duplicates()
        return A
