"""Parquet, which says what each column holds."""

from dataclasses import replace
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
    columns, embeddings = [], []
    for name, chunked in zip(names, stored.columns, strict=True):
        lists = _lists(name, cells := chunked.combine_chunks())
        if lists and vectors.is_embedding(lists):
            embeddings.append(lists)
        elif lists and lists.lengths.min() == lists.lengths.max() > 0:
            columns += vectors.columns_of(table, lists)
        else:
            columns.append(_column(name, cells))
    return vectors.with_vectors(replace(table, columns=columns), embeddings, sheet)


def _lists(name: str, cells: Any) -> vectors.Lists | None:
    kind, types = cells.type, pa.types
    if not (types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)):
        return None
    if not (
        len(cells) and (types.is_floating(kind.value_type) or types.is_integer(kind.value_type))
    ):
        return None
    lengths = np.asarray(pc.list_value_length(cells).fill_null(0))
    return vectors.Lists(name, np.asarray(cells.flatten()), lengths)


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
