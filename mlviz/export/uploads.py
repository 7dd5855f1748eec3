"""An upload inside a saved run: its rows as they were understood, not the file that held them."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import UNLABELED, Rows
from mlviz.datasets.base import Dataset, Groups, Marks, Origin
from mlviz.datasets.drawing import WIDTHS
from mlviz.export.container import Container, require
from mlviz.reading import Choices, limits
from mlviz.reading.upload import Upload

ORIGIN_KEYS = ("label", "columns", "group", "copies", "test")
TEXT_CHOICES = ("label", "target", "sheet", "group_part", "embed_model")


def base_name(path: str) -> str:
    """The folders would tell others about the user's machine."""
    return re.split(r"[/\\]", path)[-1]


def choices_to_share(choices: Choices) -> dict[str, Any]:
    folder = choices.embed_model and base_name(str(Path(choices.embed_model).resolve()))
    return asdict(choices) | {"embed_model": folder}


def write_upload(upload: Upload) -> tuple[dict[str, Any], dict[str, Rows]]:
    dataset, groups = upload.dataset, upload.dataset.groups
    origin = dataset.origin or Origin()
    names, numbers = dataset.feature_names, range(0)
    if hasattr(names, "numbers"):  # a million numbered features need not be spelled out
        names, numbers = names.given, names.numbers  # type: ignore[attr-defined]
    header = {
        "file": base_name(upload.file_name),
        "pairs_file": upload.pairs_name and base_name(upload.pairs_name),
        "labels_file": upload.labels_name and base_name(upload.labels_name),
        "origin": {name: getattr(origin, name) for name in ORIGIN_KEYS},
        "choices": upload.choices and choices_to_share(upload.choices),
        "feature_names": list(names),
        "numbered_features": [numbers.start, numbers.stop],
        "class_names": list(dataset.class_names),
        "image_shape": dataset.image_shape,
        "is_embedding": dataset.is_embedding,
        "may_have_queries": dataset.may_have_queries,
        "notes": dataset.notes,
        "groups": groups
        and {"names": list(groups.names), "target": groups.target, "voters": groups.voters},
    }
    arrays = {"X": dataset.X, "y": dataset.y, "groups": groups and groups.of}
    arrays |= {"together": dataset.together, "is_test": dataset.is_test, "file_rows": origin.rows}
    if origin.ids:  # too long for the header
        ids = json.dumps({name: texts.tolist() for name, texts in origin.ids})
        arrays["ids"] = np.frombuffer(ids.encode(), dtype=np.uint8)
    if dataset.texts is not None:
        texts = json.dumps([*map(str, dataset.texts)], ensure_ascii=False)
        arrays["texts"] = np.frombuffer(texts.encode(errors="replace"), dtype=np.uint8)
    arrays["thumbnails"] = dataset.thumbnails
    return header, arrays | (dataset.marks._asdict() if dataset.marks else {})


def read_upload(file: Container) -> Upload:
    header, X = file.header["upload"], file.matrix("X", "fiub")
    require(X.ndim == 2 and X.shape[0] >= 3 and X.shape[1], "X is not a table of 3 rows or more")
    n, p = X.shape
    limits.check_size("The saved run", rows=n, features=p, cells=X.size)
    require(not np.isinf(X.data if sparse.issparse(X) else X).any(), "X holds infinity")
    classes = _texts(header["class_names"])
    y = file.indices("y", UNLABELED, len(classes))
    require(y.shape == (n,) and y.max() >= 0, "y does not label the rows")
    if (shape := header["image_shape"]) is not None:
        height, width = shape = tuple(shape)
        fits = type(height) is type(width) is int and height > 0 and height * width == p
        require(fits and not sparse.issparse(X), "the rows are not images of that shape")
    for key in ("is_embedding", "may_have_queries"):
        require(type(header[key]) is bool, f"{key} is neither true nor false")
    dataset = Dataset(
        X, y, _feature_names(header, p), classes, shape, tuple(_texts(header["notes"])),
        groups=_groups(file, n), marks=_marks(file, n), origin=_origin(file, n),
        together=_per_row(file, "together", "i", n), is_test=_per_row(file, "is_test", "b", n),
        is_embedding=header["is_embedding"], texts=_row_texts(file, n),
        thumbnails=_thumbnails(file, n), may_have_queries=header["may_have_queries"],
    )  # fmt: skip
    given = [header["file"], header["pairs_file"] or "", header["labels_file"] or ""]
    name, pairs, labels = map(base_name, _texts(given))
    choices = _choices(header["choices"])
    return Upload(dataset, name, pairs or None, choices, labels or None, restored=True)


def _per_row(file: Container, name: str, kind: str, n: int) -> Any:
    if not file.has(name):
        return None
    require((values := file.array(name, kind)).shape == (n,), f"{name} does not match the rows")
    return values


def _row_texts(file: Container, n: int) -> list[str] | None:
    if not file.has("texts"):
        return None
    limits.expect("texts", "JSON byte", (stored := file.array("texts", "u")).nbytes)
    require(len(texts := _texts(json.loads(stored.tobytes()))) == n, "the texts miss some rows")
    return texts


def _thumbnails(file: Container, n: int) -> Any:
    if not file.has("thumbnails"):
        return None
    A = file.array("thumbnails", "u")
    fits = A.itemsize == 1 and A.ndim == 3 and len(A) == n and all(A.shape)
    require(fits, "the thumbnails do not match the rows")
    return A


def _origin(file: Container, n: int) -> Origin:
    given = file.header["upload"]["origin"]
    label, group, test = (given[k] and _texts([given[k]])[0] for k in ("label", "group", "test"))
    require(type(given["copies"]) is int, "the copies are not counted")
    stored = json.loads(file.array("ids", "u").tobytes()) if file.has("ids") else {}
    require(all(len(texts) == n for texts in stored.values()), "the IDs do not match the rows")
    ids = (np.array(_texts(texts), dtype=np.dtypes.StringDType()) for texts in stored.values())
    names = _texts([*stored])
    return Origin(
        label, _texts(given["columns"]), group, given["copies"], test,
        rows=_per_row(file, "file_rows", "i", n), ids=tuple(zip(names, ids, strict=True)),
    )  # fmt: skip


def _texts(given: Any) -> list[str]:
    require(
        isinstance(given, list) and all(isinstance(t, str) for t in given), "a name is not text"
    )
    return [text.encode(errors="replace").decode() for text in given]  # JSON allows half characters


def _feature_names(header: dict[str, Any], p: int) -> Sequence[str]:
    names, (start, stop) = _texts(header["feature_names"]), header["numbered_features"]
    require(len(names) + len(range(start, stop)) == p, "the features and their names do not match")
    if len(names) == p:
        return names
    from mlviz.reading.table import Names  # slow to import

    return Names(names, range(start, stop))


def _groups(file: Container, n: int) -> Groups | None:
    if (header := file.header["upload"]["groups"]) is None:
        return None
    names, special = _texts(header["names"]), (header["target"], header["voters"])
    of = file.indices("groups", 0, len(names))
    require(of.shape == (n,), "the groups do not match the rows")
    for group in special:
        require(group is None or (type(group) is int and group in of), "a group has no rows")
    return Groups(of, names, *special)


def _marks(file: Container, n: int) -> Marks | None:
    if not any(map(file.has, WIDTHS)):
        return None
    marks = Marks(*(file.indices(kind, 0, n) for kind in WIDTHS))
    for table, width in zip(marks, WIDTHS.values(), strict=True):
        require(table.shape[1:] == (width,), "a mark has the wrong number of rows")
    return marks


def _choices(given: dict[str, Any] | None) -> Choices | None:
    if given is None:
        return None
    _texts([given[name] for name in TEXT_CHOICES if given.get(name) is not None])
    given["roles"] = tuple(tuple(_texts(role)) for role in given["roles"])
    return Choices(**given)
