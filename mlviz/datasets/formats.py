"""Readers for the formats in which the large datasets are published. Each may be compressed."""

import bz2
import gzip
import io
import lzma
import math
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import MAX_FEATURES, Floats, Ints, Rows
from mlviz.decoding import decode
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.words import counted

OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
DAMAGE = OSError, EOFError, ValueError, OverflowError, zlib.error, lzma.LZMAError, tarfile.TarError


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except DAMAGE as error:
        reason = str(error).splitlines()[0][:120].rstrip(".") if str(error) else "it ends too soon"
        raise InputError(f"{path} is damaged, or is not {kind}: {reason}.") from None


def is_packed(data: bytes) -> bool:
    return data.startswith(tuple(OPENERS))


def unpacked(data: bytes, most: int = -1) -> bytes:
    """The first `most` bytes within gzip, bz2 or xz. Other data come back as they are."""
    for start, opener in OPENERS.items():
        if data.startswith(start):
            with opener(io.BytesIO(data)) as stream:
                return bytes(stream.read(most))
    return data


def contents(path: Path) -> bytes:
    """The file's bytes, unpacked. Browsers unpack some downloads, so the name proves nothing."""
    with _reading(path, "a whole file"):
        return unpacked(path.read_bytes())


def _text(path: Path) -> str:
    return decode(str(path), contents(path), AUTO, [])[0]


def read_idx(path: Path, dimensions: int) -> Ints:
    """An array of bytes in MNIST's format."""
    data, start = contents(path), 4 + 4 * dimensions
    with _reading(path, "an IDX file of " + ("labels" if dimensions == 1 else "images")):
        if data[:4] != bytes([0, 0, 8, dimensions]):
            raise ValueError("it does not start like one")
        shape = np.frombuffer(data[4:start], ">u4").tolist()
        if len(shape) < dimensions or math.prod(shape) != len(data) - start:
            raise ValueError(f"its {len(data):,} bytes do not match its header")
        return np.frombuffer(data, np.uint8, offset=start).reshape(shape)


def read_nips(data: Path, labels: Path, n_features: int) -> tuple[Rows, Ints]:
    """The NIPS 2003 format: a line of `index` or `index:value` for each row, and labels ±1."""
    marks = _text(labels).split()
    if wrong := [mark for mark in marks if mark not in ("1", "+1", "-1")]:
        raise InputError(f"{labels} has the label {wrong[0][:20]!r}; labels must be 1 or -1.")
    lines = _text(data).removesuffix("\n").split("\n")
    while len(lines) > len(marks) and not lines[-1].strip():
        lines.pop()
    if len(lines) != len(marks):  # otherwise a blank line is a row of zeros
        lines = [line for line in lines if line.strip()]
    if len(lines) != len(marks) or not marks:
        raise InputError(
            f"{data} has {counted(len(lines), 'row')}, but {labels.name} has "
            f"{counted(len(marks), 'label')}. Is one of them cut short?"
        )
    indices, values, starts = list[int](), list[float](), [0]
    for number, line in enumerate(lines, 1):
        for cell in line.split():
            index, colon, value = cell.partition(":")
            try:
                indices.append(int(index) - 1)
                values.append(float(value) if colon else 1.0)
                if not (0 <= indices[-1] < n_features and math.isfinite(values[-1])):
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"Row {number} of {data} has {cell[:30]!r}. Each entry must be an index from 1 "
                    f"to {n_features:,}, alone or as index:number."
                ) from None
        starts.append(len(indices))
    X = sparse.csr_array((values, indices, starts), shape=(len(lines), n_features))
    X.sum_duplicates()
    return X, np.array([mark != "-1" for mark in marks], dtype=np.int64)


def parse_svmlight(text: str, *, zero_based: bool) -> tuple[Rows, Floats]:
    from sklearn.datasets import load_svmlight_file

    X, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=zero_based)
    return X, labels


def read_svmlight(paths: Sequence[Path], least_features: int = 0) -> list[tuple[Rows, Floats]]:
    """Lines of `label index:value…`, with indices from 1. All parts get the same width."""
    parts = []
    for path in paths:
        text = _text(path)
        with _reading(path, "an svmlight file with indices from 1"):
            parts.append(_checked(*parse_svmlight(text, zero_based=False)))
    width = max(least_features, *(X.shape[1] for X, _ in parts))
    for X, _ in parts:
        X.resize(X.shape[0], width)
    return parts


def read_matlab(path: Path) -> tuple[Rows, Floats]:
    """A MATLAB file with the rows in `fea` and their labels in `gnd`."""
    from scipy.io import loadmat

    data = contents(path)
    with _reading(path, "a MATLAB file, version 7 or earlier, with `fea` and `gnd`"):
        try:
            arrays = loadmat(io.BytesIO(data), variable_names=["fea", "gnd"], spmatrix=False)
            X, labels = sparse.csr_array(arrays["fea"]), np.ravel(arrays["gnd"]).astype(float)
        except KeyError as error:
            raise ValueError(f"it has no {error}") from None
        except Exception as error:  # SciPy's reader has no one kind of error for a bad file
            raise ValueError(str(error)) from None
        return _checked(X, labels)


def _checked(X: Any, labels: Floats) -> tuple[Rows, Floats]:
    if X.shape[0] != len(labels) or not len(labels):
        raise ValueError(f"it has {counted(X.shape[0], 'row')} and {counted(len(labels), 'label')}")
    if X.shape[1] > MAX_FEATURES:
        raise ValueError(f"it names feature {X.shape[1]:,}")
    if not (np.isfinite(X.data).all() and np.isfinite(labels).all()):
        raise ValueError("it holds NaN or infinity")
    return sparse.csr_array(X, dtype=np.float64), labels


def read_posts(path: Path) -> dict[str, list[tuple[str, str]]]:
    """The (group, text) of each post in an archive of `…-train/group/post` and `…-test/…`."""
    posts: dict[str, list[tuple[str, str]]] = {"train": [], "test": []}
    with _reading(path, "the archive of 20 Newsgroups"), tarfile.open(path) as archive:
        for member in archive:
            parts = PurePosixPath(member.name).parts[-3:]
            role = parts[0].rpartition("-")[2] if len(parts) == 3 else ""
            if member.isfile() and role in posts and (file := archive.extractfile(member)):
                # The headers name the group, which would give the answer away.
                posts[role].append((parts[1], file.read().decode("latin-1").partition("\n\n")[2]))
        if not all(posts.values()):
            raise ValueError("it has no training or no test posts")
    return posts
