"""What a method can show of a step besides its metric. These are numbers; `figures` draws them.

Overlays go on the points. A chart takes a panel, and keeps its title and ranges through a run.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from mlviz.arrays import Floats, Ints, evenly

SHOWN_ROWS = 90  # in a chart with a cell for each pair of rows


@dataclass(frozen=True, eq=False)
class Links:
    """Lines between training rows, the bolder the nearer their strength is to 1."""

    label: str
    pairs: Ints
    strengths: Floats | None = None


@dataclass(frozen=True, eq=False)
class Marked:
    """Rings around training rows."""

    label: str
    rows: Ints


@dataclass(frozen=True, eq=False)
class Places:
    """Points of the space that are not rows."""

    label: str
    points: Floats


@dataclass(frozen=True, eq=False)
class Directions:
    """Arrows from the centre of the data. The longest has length 1."""

    label: str
    vectors: Floats


@dataclass(frozen=True, eq=False)
class Partition:
    """The borders between the cells of a space that has been cut up."""

    label: str
    cell_of: Callable[[Floats], Ints]


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    caption: str
    first: bool = field(default=True, kw_only=True)  # whether it is shown before the matrix


@dataclass(frozen=True, eq=False)
class Bars(Chart):
    """Values up to 1, each with a name; without names, they are numbered."""

    axis: str
    values: Floats
    names: Sequence[str] = ()
    low: float = 0.0


@dataclass(frozen=True, eq=False)
class Histograms(Chart):
    """Values beyond the range count in its end bins."""

    axis: str
    groups: Mapping[str, Floats]
    marks: Mapping[str, float]
    ends: tuple[float, float]
    log: bool = False


@dataclass(frozen=True, eq=False)
class Cells(Chart):
    """A table of values from −1 to 1, as colours."""

    axes: tuple[str, str]
    values: Floats


@dataclass(frozen=True, eq=False)
class Counts(Chart):
    """Whole numbers up to `maximum`, against the first values of a logarithmic `x`."""

    axis: str
    x: Floats
    series: Mapping[str, Sequence[int]]
    maximum: int


@dataclass(frozen=True, eq=False)
class Gaussians(Chart):
    """Normal distributions around the centre of the data, by their covariances."""

    covariances: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Labelling(Chart):
    """A guessed class for each training row, or −1, over a graph."""

    guesses: Ints
    edges: Ints


Overlay: TypeAlias = Links | Marked | Places | Directions | Partition
Exhibit: TypeAlias = Overlay | Chart
IN_SPACE = (Places, Directions, Partition, Gaussians)  # these need the coordinates of the solver


def by_class(y: Ints) -> Ints:
    """Some labelled rows, evenly picked, in the order of their classes."""
    order = np.argsort(y, kind="stable")
    order = order[y[order] >= 0]
    return order[evenly(len(order), SHOWN_ROWS)]
