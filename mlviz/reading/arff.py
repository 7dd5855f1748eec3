"""Weka's ARFF, with dense or sparse rows."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.roles import LABEL_NAMES
from mlviz.reading.table import Block, Column, Names, Table, distinct_names

ATTRIBUTE = re.compile(r"""@attribute\s+("[^"]*"|'[^']*'|[^\s{]+)\s*(.*)""", re.IGNORECASE)
QUOTED = r""" "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' """
BEFORE_REMARK = re.compile(rf"""(?: {QUOTED} | [^%"'] )*+ (?=%)""", re.VERBOSE)
VALUE = re.compile(rf"{QUOTED} | , | [^\s,]++", re.VERBOSE)
WEIGHT = re.compile(r"[,\s]\{ ?[\d.eE+-]{1,30} ?\}$")


def read_arff(name: str, text: str, notes: list[str]) -> Table:
    import arff  # type: ignore[import-untyped]

    limits.check_size(name, rows=text.count("\n") - limits.MAX_COLUMNS, cells=text.count(","))
    lines = [_without_remark(line).strip() for line in text.split("\n")]
    start = next((at for at, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None:
        raise InputError(f"{name} has no line @data, which must come before the rows.")
    lines[:start] = map(_plain_declaration, lines[:start])
    places = [at for at in range(start + 1, len(lines)) if lines[at]]
    if any(WEIGHT.search(lines[at]) for at in places):
        notes.append("The rows' weights were left out: every row counts once.")
    for at in places:
        lines[at] = _plain_row(lines[at])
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


def _without_remark(line: str) -> str:
    return found[0] if "%" in line and (found := BEFORE_REMARK.match(line)) else line


def _plain_row(line: str) -> str:
    """liac-arff takes no weight, and only commas between values."""
    line = WEIGHT.sub("", line).rstrip(" \t,") if line.endswith("}") else line
    if line.startswith("{") or not (" " in line or "\t" in line):
        return line
    values = VALUE.findall(line)
    return line if "," in values else ",".join(values)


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
