"""The exercises that an assignment can set. A new one is a file here and a line in this list."""

from pkgutil import resolve_name

from mlviz.classroom.exercises.base import Exercise

_CLASSES = (
    "distances:Nearest",
    "lines:SquaredDistance",
    "metrics:Ellipse",
    "distances:Matrices",
    "lines:Projection",
    "metrics:Pairs",
    "steps:Impostors",
    "steps:BregmanStep",
    "penalty:Penalty",
    "ship:Ship",
    "budget:Budget",
    "stopping:Stopping",
    "negatives:Mining",
    "negatives:Temperature",
)
EXERCISES: dict[str, type[Exercise]] = {
    exercise.id: exercise for exercise in (resolve_name(f"{__name__}.{name}") for name in _CLASSES)
}
