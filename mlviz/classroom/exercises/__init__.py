"""The exercises, in the order of the built-in lab."""

from mlviz.classroom.exercises.base import Exercise
from mlviz.classroom.exercises.budget import Budget
from mlviz.classroom.exercises.choices import Penalty, Ship, Stopping
from mlviz.classroom.exercises.distances import Matrices, Nearest
from mlviz.classroom.exercises.lines import Projection, SquaredDistance
from mlviz.classroom.exercises.metrics import Ellipse, Pairs
from mlviz.classroom.exercises.steps import BregmanStep, Impostors

_ALL: tuple[type[Exercise], ...] = (
    Nearest, SquaredDistance, Ellipse, Matrices, Projection, Pairs,
    Impostors, BregmanStep, Penalty, Ship, Budget, Stopping,
)  # fmt: skip
EXERCISES = {exercise.id: exercise for exercise in _ALL}
