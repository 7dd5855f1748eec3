"""Formats that say what each column holds: Parquet, ARFF and svmlight."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mlviz.datasets import formats
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.file import File
from mlviz.reading.roles import LABEL_NAMES
from mlviz.reading.table import Block, Column, Names, Table, distinct_names

ATTRIBUTE = re.compile(r"""@attribute\s+("[^"]*"|'[^']*'|[^\s{]+)\s*(.*)""", re.IGNORECASE)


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


def read_arff(name: str, text: str, notes: list[str]) -> Table:
    import arff  # type: ignore[import-untyped]

    limits.check_size(name, rows=text.count("\n") - limits.MOST_COLUMNS, cells=text.count(","))
    lines = [line.strip() for line in text.split("\n")]
    start = next((at for at, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None:
        raise InputError(f"{name} has no line @data, which must come before the rows.")
    lines[:start] = map(_plain_declaration, lines[:start])
    places = [at for at in range(start + 1, len(lines)) if lines[at][:1] not in ("", "%")]
    thin = all(lines[at].startswith("{") for at in places)
    n, p = len(places), sum(line.startswith("@attribute") for line in lines[:start])
    limits.check_size(name, rows=n, features=p, columns=0 if thin else p, cells=n * p * (not thin))
    try:
        form = arff.LOD if thin else arff.DENSE
        stored = arff.load(iter(lines), encode_nominal=True, return_type=form)
    except arff.ArffException as error:
        raise InputError(
            f"Line {error.line} of {name} does not follow ARFF, or the file's own @attribute "
            f"lines: {lines[error.line - 1][:60]!r}. Correct it."
        ) from None
    kinds, rows, block = [kind for _, kind in stored["attributes"]], stored["data"], None
    names = distinct_names([key for key, _ in stored["attributes"]], notes)
    if thin:
        block, own = _sparse_block(names, kinds, rows)
        limits.check_size(name, cells=n * len(own))
        cells = {a: [row.get(a, None if kinds[a] == "STRING" else 0) for row in rows] for a in own}
    else:
        cells = dict(enumerate(map(list, zip(*rows, strict=True))))
    columns = [_arff_column(names[a], kinds[a], values) for a, values in cells.items()]
    return Table(name, "ARFF", n, columns, block, tuple(notes), np.array(places) + 1, "Line")


def _plain_declaration(line: str) -> str:
    """liac-arff takes no tabs and no dates, and would round the values of an `integer`."""
    if line.lower().startswith("@relation"):
        return "@relation data"
    if not (found := ATTRIBUTE.match(line)):
        return line
    kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", found[2])
    return f"@attribute {found[1]} {re.sub(r'(?i)^date.*', 'string', kind)}"


def _sparse_block(names: list[str], kinds: list[Any], rows: list[Any]) -> tuple[Block, list[int]]:
    """The numeric and 0/1 attributes, and the places of the others, among which is the label."""
    inside = np.array([kind in ("NUMERIC", ["0", "1"]) for kind in kinds])
    inside &= [name.lower() not in LABEL_NAMES for name in names]
    inside[-1] &= not inside.all()
    entries = [(i, a, x) for i, row in enumerate(rows) for a, x in row.items() if inside[a]]
    i, a, values = np.array(entries, dtype=np.float64).reshape(-1, 3).T
    X = sparse.csr_array((values, (i.astype(int), a.astype(int))), shape=(len(rows), len(names)))
    kept = np.flatnonzero(inside)
    block = Block(X[:, kept], Names([names[a] for a in kept], range(0)))
    return block, np.flatnonzero(~inside).tolist()


def _arff_column(name: str, kind: Any, values: list[Any]) -> Column:
    if kind == "NUMERIC":
        return Column.of_numbers(name, values)
    if kind == "STRING":
        return Column.of_words(name, values)
    cells = pa.DictionaryArray.from_arrays(pa.array(values, pa.int32()), pa.array(kind))
    return Column.of_words(name, cells, "category")


def read_svmlight(name: str, text: str, notes: list[str]) -> Table:
    limits.check_size(name, rows=text.count("\n") - 1, cells=text.count(":"))
    lines = [line.partition("#")[0].strip() for line in text.split("\n")]
    places = [at for at, line in enumerate(lines) if line]
    try:
        X, labels = formats.parse_svmlight("\n".join(lines), zero_based=True)
    except OverflowError:
        limits.check_size(name, features=2**31)
        raise
    except ValueError:
        at = next((at for at in places if not _is_svmlight_row(lines[at])), places[0])
        raise InputError(
            f"Line {at + 1} of {name} starts {lines[at][:40]!r}. In svmlight, each line must be "
            "one numeric label, and then index:number entries with rising indices."
        ) from None
    first = int(X.indices.min(initial=1) > 0)
    limits.check_size(name, features=X.shape[1] - first)
    if "qid:" in text:
        notes.append("The query numbers (qid) were left out.")
    block = Block(sparse.csr_array(X)[:, first:], Names([], range(first, X.shape[1])))
    label = Column.of_numbers("label", labels)
    return Table(
        name, "svmlight", len(places), [label], block, tuple(notes), np.array(places) + 1, "Line"
    )


def _is_svmlight_row(line: str) -> bool:
    label, *entries = (cell.partition(":") for cell in line.split())
    try:
        float("".join(label))
        indices = [int(a) for a, _, value in entries if a != "qid" and float(value) is not None]
    except ValueError:
        return False
    return all(a < b for a, b in pairwise([-1, *indices]))
