"""Turns msgspec's complaint about a file into words that say what to change."""

import re
from typing import Any

from msgspec import inspect


def explained(cause: str, path: str, schema: Any) -> str:
    """`path` is msgspec's, as in `exercises[2].id`."""
    top = found = _parts(inspect.type_info(schema))
    for key in re.findall(r"[A-Za-z_]\w*", path):
        found = [
            part for field in _fields(found) if field.name == key for part in _parts(field.type)
        ]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause):
        if path and unknown[1] in [field.name for field in _fields(top)]:
            return f"Move `{unknown[1]}` up, above the first [table]. Here it is a part of one"
    elif "matching regex" in cause:
        for part in found:
            if isinstance(part, inspect.Metadata) and part.extra_json_schema:
                return str(part.extra_json_schema["description"])
    elif cause.startswith("Invalid enum value"):
        options = [
            v for part in found if isinstance(part, inspect.LiteralType) for v in part.values
        ]
        given = cause.removeprefix("Invalid enum value ")[:40]
        return f"It must be one of {', '.join(map(str, dict.fromkeys(options)))}, not {given}"
    cause = cause.replace("Object contains", "There is an").replace("Object missing", "Missing")
    return cause[:200]


def _parts(kind: inspect.Type) -> list[inspect.Type]:
    """A type, and those within its unions, lists and annotations."""
    inner: tuple[inspect.Type, ...] = ()
    if isinstance(kind, inspect.UnionType):
        inner = kind.types
    elif isinstance(kind, inspect.CollectionType):
        inner = (kind.item_type,)
    elif isinstance(kind, inspect.Metadata):
        inner = (kind.type,)
    return [kind, *(part for each in inner for part in _parts(each))]


def _fields(kinds: list[inspect.Type]) -> list[inspect.Field]:
    return [f for kind in kinds if isinstance(kind, inspect.StructType) for f in kind.fields]
