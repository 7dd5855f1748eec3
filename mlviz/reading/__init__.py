"""Reads a user's file: `parse` turns bytes into a Table, and `understand` that into a Dataset."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlviz.reading.choices import NO_LABEL, ROLES, Choices
from mlviz.reading.file import File, SheetError

if TYPE_CHECKING:
    from mlviz.reading.parsing import parse
    from mlviz.reading.preview import Reading
    from mlviz.reading.table import Table
    from mlviz.reading.understanding import read, understand

__all__ = [
    "NO_LABEL",
    "ROLES",
    "Choices",
    "File",
    "Reading",
    "SheetError",
    "Table",
    "parse",
    "read",
    "understand",
]


def __getattr__(name: str) -> Any:
    # Only those who read a file should wait for Arrow and pandas to be imported.
    if name in __all__:
        for home in ("table", "parsing", "understanding"):
            module = import_module(f"mlviz.reading.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'mlviz.reading' has no attribute {name!r}")
