"""Parquet, which says what each column holds."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlviz.reading import limits, vectors
from mlviz.reading.file import File
from mlviz.reading.table import Column, Table, distinct_names


def read_parquet(file: File, sheet: str | None) -> Table:
    from pyarrow import parquet

    about = parquet.read_metadata(pa.BufferReader(file.data))
    n, p = about.num_rows, about.num_columns
    limits.check_size(file.name, rows=n, columns=p, cells=n * p)
    groups = [about.row_group(g) for g in range(about.num_row_groups)]
    chunks = [group.column(a) for group in groups for a in range(p)]
    limits.check_size(file.name, cells=sum(chunk.num_values for chunk in chunks))
    limits.check_unpacked(file.name, sum(chunk.total_uncompressed_size for chunk in chunks))
    # As dictionaries, or a long text that many rows share would be copied for each.
    paths = [about.schema.column(a).path for a in range(p)]
    stored = parquet.ParquetFile(pa.BufferReader(file.data), read_dictionary=paths).read()
    stored.validate(full=True)
    notes: list[str] = []
    names = distinct_names([name.strip() for name in stored.column_names], notes)
    table = Table(file.name, "Parquet", stored.num_rows, [], notes=tuple(notes))
    found: list[Column | vectors.Lists] = []
    for name, chunked in zip(names, stored.columns, strict=True):
        cells = chunked.combine_chunks()
        found.append(_lists(name, cells) or _column(name, cells))
    return vectors.with_columns(table, found, sheet)


def _lists(name: str, cells: Any) -> vectors.Lists | None:
    types = pa.types
    kinds = types.is_list, types.is_large_list, types.is_fixed_size_list
    if not (len(cells) and any(is_kind(cells.type) for is_kind in kinds)):
        return None
    lengths, values = np.asarray(pc.list_value_length(cells).fill_null(0)), cells.flatten()
    if types.is_floating(values.type) or types.is_integer(values.type):
        return vectors.Lists(name, np.asarray(values), lengths)
    return _lists(name, values) if (lengths == 1).all() else None  # a model's batch of one


def _column(name: str, cells: Any) -> Column:
    kind, types = cells.type, pa.types
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return Column.of_numbers(name, cells.cast(pa.float64(), safe=False))
    try:
        if types.is_dictionary(kind):
            return Column.of_words(name, cells)
        declared = "date" if types.is_temporal(kind) else None
        return Column.of_words(name, cells.cast(pa.large_string()), declared)
    except pa.ArrowException:
        return Column.of_numbers(name, np.full(len(cells), np.nan), "other")
