"""A file in memory, and how to speak of one that cannot be read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mlviz.errors import InputError
from mlviz.reading import limits

FORMATS = "CSV, TSV, Excel, Parquet, JSON Lines, ARFF, svmlight, .npz or .mat"


@dataclass(frozen=True)
class File:
    name: str
    data: bytes = field(repr=False)
    on_disk: bool = False

    @classmethod
    def at(cls, path: Path | str) -> "File":
        path = Path(path)
        try:
            limits.check_bytes(path.name, path.stat().st_size, on_disk=True)
            with path.open("rb") as stream:  # a pipe has no size, and may have no end
                on_disk = path.is_file() and path.stat().st_size > 0
                return cls(path.name, stream.read(-1 if on_disk else limits.MAX_BYTES + 1), on_disk)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@dataclass(frozen=True)
class Member:
    """A file in a folder or zip, which is read only when it is needed."""

    path: str
    read: Callable[[], bytes] = field(compare=False, repr=False)


class SheetError(InputError):
    """One sheet or array cannot be read, but another of `sheets` might."""

    def __init__(self, message: str, sheets: Sequence[str] = (), sheet: str | None = None) -> None:
        super().__init__(message)
        self.sheets, self.sheet = tuple(sheets), sheet


@contextmanager
def among(sheets: Sequence[str], sheet: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise SheetError(str(error), sheets, sheet) from None


@contextmanager
def reading_as(name: str, kind: str) -> Iterator[None]:
    """No library has one kind of error for a bad file."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"Out of memory while reading {name}. Save a part of it.") from None
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:120].rstrip(".") or "it cannot be opened"
        raise InputError(f"{name} is damaged, or is not {kind}: {reason}. Save it again.") from None
