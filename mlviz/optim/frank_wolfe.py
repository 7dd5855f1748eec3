"""The parts of Frank-Wolfe that do not depend on what an atom is made of."""

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.jit import kernel
from mlviz.metrics.atoms import Atom, Move


@kernel
def _slope(margins: Floats, direction: Floats, share: float) -> float:
    total = 0.0
    for t in range(len(margins)):
        total -= min(max(1 - margins[t] - share * direction[t], 0.0), 1.0) * direction[t]
    return total


@kernel
def line_search(margins: Floats, direction: Floats, longest: float) -> float:
    """The share in [0, longest] that minimises the smoothed hinge of margins + share·direction."""
    if _slope(margins, direction, 0.0) >= 0:
        return 0.0
    if _slope(margins, direction, longest) <= 0:
        return longest
    low, high = 0.0, longest
    for _ in range(1100):  # enough to reach the smallest float, for data in a huge unit
        middle = (low + high) / 2
        if _slope(margins, direction, middle) < 0:
            low = middle
        else:
            high = middle
        if high - low <= 1e-10 * high:
            break
    return low


class Mixture:
    """The active atoms, one (a, b, sign) a row, and their positive weights that sum to 1."""

    def __init__(self, first: Atom) -> None:
        self.atoms: Ints = np.array([first])
        self.weights: Floats = np.ones(1)

    def atom(self, place: int) -> Atom:
        return Atom(*self.atoms[place].tolist())

    def apply(self, move: Move) -> None:
        place = np.flatnonzero((self.atoms == move.atom).all(axis=1))
        self.weights *= 1 - move.share
        if len(place):
            self.weights[place] = 0 if move.drop else self.weights[place] + move.share
        else:
            self.atoms = np.vstack([self.atoms, move.atom])
            self.weights = np.append(self.weights, move.share)
        if not (active := self.weights > 0).all():
            self.atoms, self.weights = self.atoms[active], self.weights[active]
