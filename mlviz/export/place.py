"""Writes a file whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mlviz.errors import InputError
from mlviz.paths import probe_folder


@contextmanager
def _writing(name: str) -> Iterator[Path]:
    try:
        yield Path(os.path.realpath(name))  # so that a link is followed, and not replaced
    except OSError as error:
        raise InputError(f"Cannot write {name!r}: {error.strerror}.") from None


def check_writable(name: str, inputs: Iterable[str]) -> None:
    """Before the work, so that none is lost."""
    with _writing(name) as path:
        if name.endswith(("/", os.sep)) or (path.exists() and not path.is_file()):
            raise InputError(f"Cannot write {name!r}: give the name of a file.")
        if path.exists():
            if any(map(path.samefile, inputs)):
                raise InputError(f"Writing {name!r} would overwrite the data. Give another name.")
            path.open("ab").close()
        probe_folder(path.parent)


def write_whole(name: str, data: bytes) -> None:
    with _writing(name) as path:
        draft = path.with_name(f".mlviz-{secrets.token_hex(4)}")
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
