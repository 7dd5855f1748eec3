"""The exercises that an assignment can set. A new one is a file here and a line in this list."""

from pkgutil import resolve_name

from mlviz.classroom.exercises.base import Exercise
from mlviz.classroom.exercises.from_toml import read_exercise
from mlviz.paths import DATA

_SOURCES = (  # a class in this folder, or a file in data/exercises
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
    "stopping.toml",
    "negatives:Mining",
    "negatives:Temperature",
)


def _load(source: str) -> type[Exercise]:
    if source.endswith(".toml"):
        return read_exercise(DATA / "exercises" / source, {}, built_in=True)
    exercise: type[Exercise] = resolve_name(f"{__name__}.{source}")
    return exercise


EXERCISES = {exercise.id: exercise for exercise in map(_load, _SOURCES)}
