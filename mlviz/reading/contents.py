"""The rows' own texts and images: to show, or to embed."""

from collections.abc import Sequence

import numpy as np

from mlviz.errors import InputError
from mlviz.reading.column_roles import ColumnRoles
from mlviz.reading.embed.task import Inputs
from mlviz.reading.table import Column, Table


def joined_texts(columns: Sequence[Column]) -> list[str]:
    """Each row's cells, one below the other."""
    cells = (np.array([*c.levels.names, ""], dtype=object)[c.levels.of] for c in columns)
    return ["\n".join(filter(None, row)) for row in zip(*cells, strict=True)]


def shown_texts(found: ColumnRoles) -> list[str] | None:
    columns = found.having("show", "text")
    return joined_texts(columns) if columns else None


def embeddable(table: Table, found: ColumnRoles) -> str | None:
    """The kind of model that could embed the rows."""
    if table.pictures:
        return "image"
    return "text" if table.block is None and found.having("text") else None


def to_embed(table: Table, found: ColumnRoles, folder: str | None) -> Inputs:
    if (kind := embeddable(table, found)) is None:
        if table.block is not None:
            raise InputError(f"{table.name} holds vectors already, so there is nothing to embed.")
        raise InputError(f"{table.name} has no text to embed. Give a column the role text.")
    rows = table.pictures or joined_texts(found.having("text"))
    usable = [None if at in table.faults else row or None for at, row in enumerate(rows)]
    return Inputs(kind, usable, folder)
