"""A course's files, ready to be copied to where no table can be parsed, such as a browser."""

from pathlib import Path

from mlviz.classroom import course_data, course_folder, story
from mlviz.classroom.assignment import OwnTask, assignment_file, read_assignment
from mlviz.classroom.datafile import as_text, read_bytes
from mlviz.classroom.lessons import toml_files

ASSIGNMENT_FILE = "assignment.toml"


def course_files(assignment: Path | str | None, lessons: Path | str | None) -> dict[str, bytes]:
    """By their names in a new folder, whose `assignment.toml` and `lessons` read as these do.

    Texts are in UTF-8, and data are parsed. Exercises that are not set stay behind.
    """
    paths: dict[str, Path] = {}
    if assignment is not None:
        paths[ASSIGNMENT_FILE] = assignment = assignment_file(assignment)
        for task in read_assignment(assignment).exercises:
            if isinstance(task, OwnTask):
                paths[f"{course_folder.EXERCISES}/{task.id}.toml"] = Path(task.file)
    if lessons is not None:
        for path in (*toml_files(Path(lessons)), *toml_files(Path(lessons) / story.FOLDER)):
            paths[f"{course_folder.LESSONS}/{path.relative_to(lessons).as_posix()}"] = path
    files = {name: as_text(path.name, read_bytes(path)).encode() for name, path in paths.items()}
    for id, data in course_data.data_beside(lessons, assignment).items():
        files[f"{course_data.FOLDER}/{course_data.PARSED}/{id}.mlviz"] = course_data.parsed(data)
    return files
