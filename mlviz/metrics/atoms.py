"""The building blocks of a sparse similarity, and the log of how they were mixed."""

from array import array
from typing import NamedTuple

import numpy as np


class Atom(NamedTuple):
    """The matrix (e_a + sign·e_b)(e_a + sign·e_b)ᵀ, with a < b."""

    a: int
    b: int
    sign: int


class Move(NamedTuple):
    """M ← (1 − share)·M + share·atom. A negative share moves away; `drop` removes the atom."""

    atom: Atom
    share: float
    drop: bool = False


class MoveLog:
    """A list of moves that only grows, at 13 bytes a move."""

    def __init__(self) -> None:
        self._numbers: dict[Atom, int] = {}
        self._moved, self._shares, self._drops = array("i"), array("d"), array("b")

    def __len__(self) -> int:
        return len(self._moved)

    def append(self, move: Move) -> None:
        self._moved.append(self._numbers.setdefault(move.atom, len(self._numbers)))
        self._shares.append(move.share)
        self._drops.append(move.drop)

    def drops(self, length: int) -> int:
        """How many of the first `length` moves removed an atom."""
        return self._drops[:length].count(1)

    def weights(self, length: int) -> dict[Atom, float]:
        """The atoms in use after the first `length` moves, and their weights, which sum to 1."""
        moved, shares = np.array(self._moved[:length]), np.array(self._shares[:length])
        # A move's share is diluted by every later move, and wiped out by a later drop of its atom.
        diluted = shares * np.r_[np.cumprod(1 - shares[:0:-1])[::-1], 1]
        drops = np.flatnonzero(self._drops[:length])
        last_drop = np.full(moved.max() + 1, -1)
        np.maximum.at(last_drop, moved[drops], drops)
        weights = np.bincount(moved, diluted * (np.arange(length) > last_drop[moved]))
        return {atom: w for atom, w in zip(self._numbers, weights.tolist(), strict=False) if w > 0}
