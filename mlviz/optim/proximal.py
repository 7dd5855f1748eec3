"""Accelerated proximal gradient descent, with backtracking and restarts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from mlviz.arrays import Floats

GROWTH = 1.2  # of the step size, which every step tries
MAX_HALVINGS = 400


class Smooth(ABC):
    """A differentiable function of an array."""

    def value(self, z: Floats) -> float:
        return self.value_and_gradient(z)[0]

    @abstractmethod
    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]: ...

    def foresee(self, y: Floats, z: Floats, previous: Floats, momentum: float) -> None:
        """Learns that the next gradient is wanted at y = z + momentum·(z − previous)."""
        return  # most functions have nothing to prepare


class Descent:
    """The state of the method: the iterate `z`, a look-ahead point y, momentum, a step size."""

    def __init__(self, start: Floats, first_step: float) -> None:
        """`first_step` is the length of the first trial step, as a share of the start's norm."""
        self.z = self.unprojected = self._y = start
        self._theta, self.value = 1.0, math.inf
        self.backtracked = False  # set whenever a step has to be shortened
        self.growth = GROWTH
        self._first_step = first_step
        self._eta: float | None = None

    def restart(self) -> None:
        """Forget the momentum, as is needed when the function changes."""
        self._y, self._theta = self.z, 1.0

    def shorten(self, factor: float) -> None:
        """Spare the next step its halvings, when the function is known to have become steeper."""
        self._eta = self._eta and self._eta / factor

    def step(self, f: Smooth, prox: Callable[[Floats, float], Floats]) -> bool:
        """Move `z` once; `prox` gets a point and the step size. False if no step size works."""
        y, gradient = self.look_ahead(f)
        for eta in self.step_sizes():
            V = y - eta * gradient
            if self.accept(f, V, prox(V, eta), eta):
                return True
        return False

    def look_ahead(self, f: Smooth) -> tuple[Floats, Floats]:
        """The point to which momentum carries `z`, and the gradient there."""
        self._y_value, self._gradient = f.value_and_gradient(self._y)
        if self._y_value > self.value + 0.05 * abs(self.value) and self._y is not self.z:
            self.restart()  # the momentum overshot
            return self.look_ahead(f)
        return self._y, self._gradient

    def step_sizes(self) -> Iterator[float]:
        """Backtracking: a little more than the last step size, and then its halves."""
        if self._eta is None:
            size, slope = (float(np.linalg.norm(v)) or 1.0 for v in (self._y, self._gradient))
            eta = self._first_step * size / slope
        else:
            eta = self.growth * self._eta
        for _ in range(MAX_HALVINGS):
            yield eta
            eta, self.backtracked = eta / 2, True

    def accept(self, f: Smooth, V: Floats, z: Floats, eta: float) -> bool:
        """Move to z, the prox of the gradient step V, if f there is under its quadratic model."""
        value, change = self._y_value, z - self._y
        model = value + np.vdot(self._gradient, change) + np.vdot(change, change) / (2 * eta)
        if not (reached := f.value(z)) <= model + 1e-12 * abs(value):
            return False
        if np.vdot(change, move := z - self.z) < 0:  # the momentum points uphill
            self._theta = 1.0
        theta = (1 + math.sqrt(1 + 4 * self._theta**2)) / 2
        momentum = (self._theta - 1) / theta
        self._y = z + momentum * move
        f.foresee(self._y, z, self.z, momentum)
        self.z, self.unprojected, self.value = z, V, reached
        self._theta, self._eta = theta, min(eta, 1e100)
        return True
