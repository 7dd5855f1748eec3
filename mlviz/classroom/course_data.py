"""A course's own datasets, which its `data/datasets.toml` lists. See docs/course.md.

A link names one by its id, and never by a path, so only what the teacher listed is ever opened.
"""

import hashlib
import os
import re
import threading
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from mlviz.classroom.datafile import Faults, Record, in_field, read_bytes, read_toml, suggestion
from mlviz.classroom.lookup import Lookup
from mlviz.datasets import DATASETS
from mlviz.datasets.base import Origin
from mlviz.datasets.drawing import Drawing
from mlviz.environment import ASSIGNMENT as ASSIGNMENT
from mlviz.environment import LESSONS as LESSONS
from mlviz.errors import InputError
from mlviz.knobs import spell
from mlviz.reading.choices import Choices, reader_settings
from mlviz.reading.upload import CourseData, Upload

VERSION = 1
FOLDER, LISTING = "data", "datasets.toml"
PARSED = "parsed"  # holds the datasets of a bundled course, which has no listing

Datasets = Mapping[str, CourseData]


class DataSpec(Record, frozen=True):
    id: str
    file: str
    label: str | None = None  # by default it is guessed
    roles: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    read: dict[str, str | int | bool] = {}  # noqa: RUF012
    pairs: str | None = None
    labels: str | None = None
    name: str = ""
    summary: str = "Data of this course."
    credit: str = ""


class Listing(Record, frozen=True):
    version: int
    datasets: tuple[DataSpec, ...] = ()


@dataclass(frozen=True, eq=False)
class ListedData(CourseData):
    reader_notes: tuple[str, ...] = ()  # for the teacher, who alone can act on them


def _read_once(readers: Mapping[str, Callable[[], CourseData]]) -> Datasets:
    """Each is read when first asked for. Runs on it are then shared, as it stays one object."""
    cached, reading = {id: cache(read) for id, read in readers.items()}, threading.Lock()

    def dataset(id: str) -> CourseData:
        with reading:
            return cached[id]()

    return Lookup(cached, dataset)


def course_of(path: Path | str) -> Path:
    """The folder that holds an assignment's file, or a folder of lessons."""
    return Path(os.path.abspath(path)).parent  # noqa: PTH100 (`resolve` would follow a link)


def data_stamp(course: Path) -> str:
    """It changes whenever the course's data do. Empty if there are none."""
    folder = course / FOLDER
    listed = os.path.isfile(folder / LISTING)  # noqa: PTH113 (unlike Path.is_file, it never raises)
    if not (listed or any(folder.glob(f"{PARSED}/*.mlviz"))):
        return ""
    digest = hashlib.sha256(read_bytes(folder / LISTING) if listed else b"")
    for path in sorted(folder.rglob("*")):
        with suppress(OSError):  # a broken link
            digest.update(ascii((path, path.stat().st_size, path.stat().st_mtime_ns)).encode())
    return digest.hexdigest()


_listing = threading.Lock()


def read_data(course: Path) -> Datasets:
    """Those of a course's folder, which need have none."""
    with _listing:
        return _read_data(course / FOLDER, stamp) if (stamp := data_stamp(course)) else {}


@cache
def _read_data(folder: Path, stamp: str) -> Datasets:
    if not (folder / LISTING).exists():
        paths = sorted(folder.glob(f"{PARSED}/*.mlviz"))
        return _read_once({path.stem: partial(_read_parsed, path) for path in paths})
    readers, faults = dict[str, Callable[[], CourseData]](), Faults()
    for place, spec in enumerate(read_toml(folder / LISTING, Listing, VERSION).datasets, 1):
        with faults.noting(LISTING, f"datasets no. {place}.id"):
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", spec.id):
                raise InputError(
                    "Use up to 40 small letters, digits, - and _, with a letter first, as in "
                    "'apples-2'. Spell it the same way in the links."
                )
            if spec.id in (*readers, *DATASETS, Drawing.id, Upload.id):
                raise InputError(f"Another dataset has the id {spec.id!r}.")
            readers[spec.id] = partial(_read_file, folder, spec, f"datasets no. {place}")
    faults.raise_any()
    return _read_once(readers)


def _read_file(folder: Path, spec: DataSpec, field: str) -> CourseData:
    paths = {}
    for key, name in (("file", spec.file), ("pairs", spec.pairs), ("labels", spec.labels)):
        with in_field(LISTING, f"{field}.{key}"):
            paths[key] = None if name is None else _inside(folder, name)
    with in_field(LISTING, f"{field}.read"):
        texts = {key: v if isinstance(v, str) else spell(v) for key, v in spec.read.items()}
        settings = reader_settings(texts, "It")
    with in_field(LISTING, f"{field}.roles"):
        choices = Choices(spec.label, tuple(spec.roles.items()), **settings)
    from mlviz.reading import read  # slow to import

    with in_field(LISTING, field):
        dataset = read(paths["file"] or "", choices, paths["pairs"], paths["labels"])
    # Students can download the rows, so the columns of IDs stay behind.
    notes, origin = dataset.notes, (dataset.origin or Origin())._replace(ids=())
    dataset = replace(dataset, origin=origin, notes=())
    if isinstance(dataset.X, np.ndarray):  # in the order of a parsed copy, which then rounds alike
        dataset = replace(dataset, X=np.ascontiguousarray(dataset.X))
    return ListedData(
        dataset, spec.file, spec.pairs, choices, spec.labels,
        id=spec.id, name=spec.name or spec.id, summary=spec.summary, credit=spec.credit,
        reader_notes=notes,
    )  # fmt: skip


def _inside(folder: Path, name: str) -> Path:
    path = folder / name.replace("\\", "/")  # as it is written on Windows
    if not os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it never raises)
        beside = (each.relative_to(folder).as_posix() for each in folder.rglob("*"))
        raise InputError(f"There is no {name!r} in {folder}.{suggestion(name, beside)}")
    home = folder.resolve()
    for each in (path, *path.rglob("*")):
        if home not in each.resolve().parents:
            raise InputError(f"{name!r} leads out of {folder}. Copy the data into that folder.")
    return path


def parsed(data: CourseData) -> bytes:
    """Plain arrays and JSON, as in a saved run. Opening them takes no reader of tables."""
    from mlviz.export.container import pack
    from mlviz.export.uploads import write_upload

    named = replace(data.dataset, feature_names=list(data.dataset.feature_names))
    header, arrays = write_upload(replace(data, dataset=named))
    words = {"name": data.name, "summary": data.summary, "credit": data.credit}
    return pack({"upload": header, "words": words}, arrays)


def _read_parsed(path: Path) -> CourseData:
    from mlviz.export.container import Container
    from mlviz.export.uploads import read_upload
    from mlviz.reading.file import reading_as

    with reading_as(path.name, "a parsed dataset"):
        upload = read_upload(file := Container(path.read_bytes()))
        return CourseData(**vars(upload) | file.header["words"] | {"id": path.stem})


def served_data() -> Datasets:
    """Those that a visitor's link may name: of the lessons' course, and of the assignment's."""
    return _served(os.environ.get(LESSONS), os.environ.get(ASSIGNMENT))


@cache
def _served(*paths: str | None) -> Datasets:
    return data_beside(*paths)


def data_beside(*paths: Path | str | None) -> Datasets:
    """Those of the courses that hold these assignments or folders of lessons."""
    courses = list(dict.fromkeys(course_of(path) for path in paths if path))
    found = [read_data(course) for course in courses]
    ids = [id for datasets in found for id in datasets]
    if twice := [id for id in ids if ids.count(id) > 1]:
        raise InputError(f"Both {courses[0]} and {courses[1]} have a dataset {twice[0]!r}.")
    return ChainMap(*found)  # type: ignore[arg-type]
