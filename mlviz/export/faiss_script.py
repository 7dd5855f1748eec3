"""Code that searches with a refit's W and b in a FAISS index."""

import textwrap

from mlviz.export.affine import VectorMap
from mlviz.export.script import WIDTH

TEMPLATE = '''\
"""Search with the metric that mlviz learned. Needs numpy and faiss-cpu.

{rule}

    index = build_index(documents)  # raw vectors, one a row
    rows = search(index, queries, k=10)
"""

import faiss
import numpy as np

with np.load({file}) as saved:
    W, b = saved["W"], saved["b"]


def {mapper}(vectors):
{mapping}


def build_index(documents):
{documents}
    index = faiss.{index}(z.shape[1])
    index.add(z)
    return index


def search(index, queries, k=10):
    """For each query, the row numbers of its k best documents, best first."""
    return index.search({mapper}(queries), k)[1]
'''


def faiss_script(folded: VectorMap, file_name: str) -> bytes:
    mapper = "map_queries" if folded.queries_only else "map_vectors"
    mapping = [
        _copy("x", "vectors"),
        *["faiss.normalize_L2(x)"] * folded.normalise_input,
        "z = x @ W.T + b",
        *["faiss.normalize_L2(z)"] * folded.normalise_output,
        "return z",
    ]
    documents = [f"z = {mapper}(documents)"]
    if folded.queries_only:
        normalised = folded.normalise_input or folded.normalise_output
        documents = [_copy("z", "documents"), *["faiss.normalize_L2(z)"] * normalised]
    return TEMPLATE.format(
        rule=textwrap.fill(folded.rule(), WIDTH),
        file=ascii(file_name),
        mapper=mapper,
        mapping=_body(mapping),
        documents=_body(documents),
        index="IndexFlatIP" if folded.inner_product else "IndexFlatL2",
    ).encode()


def _copy(name: str, given: str) -> str:
    """A copy, since FAISS normalises in place."""
    return f'{name} = np.array({given}, dtype=np.float32, order="C", ndmin=2)'


def _body(lines: list[str]) -> str:
    return textwrap.indent("\n".join(lines), "    ")
