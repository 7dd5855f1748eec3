"""What a method declares about itself: its words, its place in the field, and its cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from mlviz.knobs import Value


class Family(StrEnum):
    """In the order of the picker."""

    CLASSIC = "Classics"
    MAHALANOBIS = "More Mahalanobis distances"
    OWN = "Build your own"
    SIMILARITY = "Similarities"
    NONLINEAR = "Nonlinear"
    LOCAL = "Local"
    SETTING = "Other settings"
    FIXED = "No learning"


class Traits(NamedTuple):
    """One row of the overview."""

    supervision: Literal[
        "none", "labels", "pairs", "triplets", "pairs or triplets", "as the method",
        "labels, unlabelled rows", "pairs, unlabelled rows",
        "labels in several tasks", "labels in two domains", "source labels, unlabelled target",
    ]  # fmt: skip
    form: Literal["linear", "diagonal", "bilinear", "spherical", "nonlinear", "local"]
    scales: Literal["many rows", "many features", "many rows and features", "small data"]
    convex: Literal["yes", "no", "online", "no objective", "as the method"]
    reduces: Literal["yes", "optional", "no"]  # whether it lowers the dimension on purpose
    cost: str  # of a step: n rows, p features, T constraints, r dimensions kept


@dataclass(frozen=True)
class About:
    """Long texts are Markdown with LaTeX."""

    id: str
    name: str
    family: Family
    line: str  # a few words, for the picker
    traits: Traits
    summary: str
    source: str
    risk: str  # what the risk curve measures
    update: str  # what one step does; with a choice of solvers, the default one
    departures: str  # where this is not the paper's algorithm
    showcase: str  # the id of a dataset on which its point is plain to see
    showcase_settings: Mapping[str, Value] = field(default_factory=dict)

    @property
    def linear(self) -> bool:
        """Whether the kernel trick applies."""
        return self.traits.form not in ("spherical", "nonlinear", "local")


class Effort(NamedTuple):
    """What a fit typically costs, as measured. `runs/cost.py` turns it into seconds.

    Raising `pair` or `search` would make the Playground refuse links that it has played.
    """

    steps: int = 100  # until it stops
    cube: float = 0.3  # nanoseconds, times p³, of a step on a full matrix
    pair: float = 0.0  # nanoseconds for each pair of rows, if a step meets them all
    scan_share: float = 1.0  # of the steps that do meet them all, when nobody watches
    partners: float = math.inf  # the most rows that one row meets in such a step
    square: float = 0.0  # nanoseconds, times p², of a step on a full matrix
    value: float = 100.0  # nanoseconds for each training value, in a step
    search: float = 0.3  # nanoseconds for each pair of rows, in a search for neighbours


SLOW_SEARCH = 1.5  # by a similarity or a local metric

# Settings of the blobs on which several methods show their point.
NOISY_BLOBS: dict[str, Value] = {"noise_features": 6, "noise_scale": 5.0, "rotation": 30.0}
