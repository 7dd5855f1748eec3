"""svmlight: a label, and then index:value for each feature that is not zero."""

import numpy as np
from scipy import sparse

from mlviz.datasets import formats
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.table import Block, Column, Names, Table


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
        at = _first_fault(lines)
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


def _first_fault(lines: list[str]) -> int:
    """scikit-learn's parser does not say which line it refused, so give it half at a time."""
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            formats.parse_svmlight("\n".join(lines[low:middle]), zero_based=True)
            low = middle
        except (ValueError, OverflowError):
            high = middle
    return low
