"""Files that people edit or hand in, read against a schema. A mistake names its file and field."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mlviz.classroom.schema_advice import explained
from mlviz.decoding import decode
from mlviz.errors import InputError
from mlviz.knobs import AUTO

MAX_BYTES = 2_000_000
NAMES_ITS_FIELD = re.compile(r"[^:\n]+\.toml, field ")
SINGLE_QUOTES = (
    "Within double quotes a backslash starts an escape. Put a text with LaTeX in single quotes: "
    "'...', or '''...''' for several lines."
)


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a schema. A misspelt key is an error, and not a silent default."""


Schema = TypeVar("Schema", bound=Record)


@contextmanager
def in_field(file: str, field: str) -> Iterator[None]:
    """For checks beyond the schema's."""
    try:
        yield
    except InputError as error:
        if file.endswith(".toml") and NAMES_ITS_FIELD.match(str(error)):
            raise  # the teacher's mistake lies deeper, as in the data that a link names
        raise InputError(f"{file}, field {field}: {' '.join(str(error).split())}") from None


class Faults:
    """Gathers mistakes, so that a teacher sees all of them at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def noting(self, file: str = "", field: str = "") -> Iterator[None]:
        """Without a file, the mistakes name their own, one on each line."""
        try:
            with in_field(file, field) if file else nullcontext():
                yield
        except InputError as error:
            self.found += [line for line in str(error).splitlines() if line not in self.found]

    def raise_any(self) -> None:
        if self.found:
            raise InputError("\n".join(self.found))


def suggestion(given: str, known: Iterable[str]) -> str:
    """A sentence to add to a message, if a known name is like the given one."""
    names = {name.casefold(): name for name in sorted(known)}
    close = get_close_matches(given.casefold(), names, 1)
    return f" Did you mean {names[close[0]]!r}?" if close else ""


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_toml(path: Path, schema: type[Schema], version: int) -> Schema:
    try:
        content = tomllib.loads(as_text(path.name, read_bytes(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        escape = re.search("Unescaped|Invalid hex|Escaped character", str(error))
        advice = f" {SINGLE_QUOTES}" * bool(escape)
        raise InputError(f"{path.name} is not valid TOML: {error}.{advice}") from None
    return convert(path.name, content, schema, version)


def as_text(file: str, data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(f"{file} is larger than {MAX_BYTES // 10**6} MB.")
    return decode(file, data, AUTO, [])[0]


def convert(file: str, content: Any, schema: type[Schema], version: int) -> Schema:
    """`version` is the latest that this release knows."""
    given = content.get("version") if isinstance(content, dict) else None
    with in_field(file, "version"):
        if type(given) is not int or given < 1:
            raise InputError(f"It must be given, as {version}.")
        if given > version:
            raise InputError(f"{given} is the format of a later mlviz. Upgrade to open it.")
    try:
        return msgspec.convert(content, schema)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause, _, place = str(error).partition(" - at `$.")
        misplaced = not place and "missing required" in cause and file.endswith(".toml")
        cause = explained(cause, place, schema)
        cause += ". Add it, or if it stands below a [table], move it above the first" * misplaced
        # People count from 1.
        place = re.sub(r"\[(\d+)]", lambda at: f" no. {int(at[1]) + 1}", place.rstrip("`"))
        raise InputError(f"{file}{', field ' * bool(place)}{place}: {cause}.") from None
