"""Parquet, which says what each column holds."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlviz.reading import limits
from mlviz.reading.file import File
from mlviz.reading.table import Column, Table, distinct_names


def read_parquet(file: File) -> Table:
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
    names, columns = distinct_names([name.strip() for name in stored.column_names], notes), []
    for name, cells in zip(names, stored.columns, strict=True):
        columns += _arrow_columns(file.name, name, cells.combine_chunks())
    return Table(file.name, "Parquet", stored.num_rows, columns, notes=tuple(notes))


def _arrow_columns(file_name: str, name: str, cells: Any) -> list[Column]:
    kind, types = cells.type, pa.types
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return [Column.of_numbers(name, cells.cast(pa.float64(), safe=False))]
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        lengths = pc.list_value_length(cells).unique().to_pylist()
        numeric = types.is_floating(kind.value_type) or types.is_integer(kind.value_type)
        if numeric and len(lengths) == 1 and lengths[0]:  # a vector a row, such as an embedding
            limits.check_size(file_name, columns=lengths[0])
            X = np.asarray(cells.flatten()).reshape(len(cells), -1)
            return [Column.of_numbers(f"{name} {a + 1}", x, "number") for a, x in enumerate(X.T)]
    try:
        if types.is_dictionary(kind):
            return [Column.of_words(name, cells)]
        declared = "date" if types.is_temporal(kind) else None
        return [Column.of_words(name, cells.cast(pa.large_string()), declared)]
    except pa.ArrowException:
        return [Column.of_numbers(name, np.full(len(cells), np.nan), "other")]
