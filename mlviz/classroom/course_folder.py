"""A course is a folder: its assignments, and in it `exercises/`, `lessons/` and `data/`."""

from pathlib import Path

from mlviz.classroom.lessons import toml_files
from mlviz.errors import InputError
from mlviz.words import listed

EXERCISES, LESSONS = "exercises", "lessons"


def assignments_in(course: Path) -> list[Path]:
    return [path for path in toml_files(course) if path.name != "pyproject.toml"]


def assignment_in(course: Path) -> Path:
    if not (found := assignments_in(course)):
        raise InputError(f"{course} holds no assignment (a .toml file).")
    if len(found) > 1:
        raise InputError(
            f"{course} holds the assignments {listed([path.name for path in found])}. Name the "
            "file of one, and the folder with --course."
        )
    return found[0]


def exercises_in(course: Path) -> dict[str, Path]:
    """By their ids."""
    return {path.stem: path for path in toml_files(course / EXERCISES)}


def lessons_in(course: Path) -> Path | None:
    return course / LESSONS if toml_files(course / LESSONS) else None
