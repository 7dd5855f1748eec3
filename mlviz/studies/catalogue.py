"""The studies of each page, in the order of its tabs."""

from mlviz.studies.base import Study
from mlviz.studies.high_p import Cost, Growth, Race
from mlviz.studies.large_n import Bounds, Descents, Draws, OneDraw, Variance
from mlviz.studies.polytope import Polytope
from mlviz.studies.sparse_table import SparseTable

PAGES: dict[str, tuple[type[Study], ...]] = {
    "large-n": (Draws, Variance, OneDraw, Descents, Bounds),
    "high-p": (Growth, Polytope, Cost, Race, SparseTable),
}
