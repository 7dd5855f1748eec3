"""What a method's fit typically costs, as measured. `runs/cost.py` turns it into seconds."""

from typing import NamedTuple


class Effort(NamedTuple):
    steps: int = 100  # until it stops
    cube: float = 0.3  # nanoseconds, times p³, of a step on a full matrix
    pair: float = 0.0  # nanoseconds for each pair of rows, if a step meets them all
    scan_share: float = 1.0  # of the steps that do meet them all, when nobody watches


NO_DECOMPOSITION = Effort(cube=0.02)  # of a p x p matrix, in a step
SEVERAL_MATRICES = Effort(cube=6.0)
