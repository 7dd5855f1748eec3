"""Adam (Kingma and Ba 2015), which moves each entry by its gradient's running means."""

import numpy as np

from mlviz.arrays import Floats

DECAY, SQUARE_DECAY = 0.9, 0.99


class Adam:
    """It keeps running sums, in place, since it can cost as much as the gradient does."""

    def __init__(self, like: Floats) -> None:
        self._sum, self._squares = np.zeros_like(like), np.zeros_like(like)
        self._weight = self._square_weight = 0.0

    def move(self, G: Floats, rate: float) -> Floats:
        """rate × mean(G) / √mean(G²). It is written over G."""
        self._sum *= DECAY
        self._sum += G
        self._squares *= SQUARE_DECAY
        self._squares += np.square(G, out=G)
        self._weight = DECAY * self._weight + 1
        self._square_weight = SQUARE_DECAY * self._square_weight + 1
        np.sqrt(self._squares, out=G)
        G += 1e-10
        np.divide(self._sum, G, out=G)
        G *= rate * self._square_weight**0.5 / self._weight
        return G
