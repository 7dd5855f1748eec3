"""Exercises that are written in TOML, with no Python. docs/course.md describes them."""

from pathlib import Path

from mlviz.classroom.course_data import Datasets
from mlviz.classroom.exercises.base import Mistake
from mlviz.classroom.exercises.from_toml.asking import Choice, Number
from mlviz.classroom.exercises.from_toml.reader import read_definition
from mlviz.classroom.exercises.from_toml.schema import ChoiceFile, NumberFile, TuneFile
from mlviz.classroom.exercises.from_toml.tuning import Tuning
from mlviz.classroom.exercises.from_toml.variant import TomlExercise

KINDS = {ChoiceFile: Choice, NumberFile: Number, TuneFile: Tuning}


def read_exercise(path: Path, data: Datasets, *, built_in: bool = False) -> type[TomlExercise]:
    """A class like those written in Python. Its id is the file's name."""
    file = read_definition(path, data)
    spec = file.spec
    members = {
        "file": file,
        "spec": spec,
        "built_in": built_in,
        "id": path.stem,
        "title": spec.title,
        "minutes": spec.minutes,
        "lesson": spec.lesson,
        "mistakes": {each.id: Mistake(each.name, each.advice.strip()) for each in spec.mistakes},
        "controls": tuple(file.knobs) if len(file.knobs) > 1 else (),
        "max_draws": spec.draws,
    }
    return type(path.stem, (KINDS[type(spec)],), members)
