"""Rows that a user brought. They live in the Experiment, and in no catalogue or cache."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from scipy import sparse

from mlviz.datasets.base import Dataset, Source

if TYPE_CHECKING:
    from mlviz.reading import Choices


@dataclass(frozen=True, eq=False)
class Upload(Source):
    """A file as it was understood, with what a script needs in order to read it the same way."""

    dataset: Dataset
    file_name: str = ""
    pairs_name: str | None = None
    choices: "Choices | None" = None
    labels_name: str | None = None
    restored: bool = False  # from a saved run, so its file may be gone, or read otherwise today
    # Random, so that a link tells nothing about the file.
    key: str = field(default_factory=lambda: secrets.token_hex(4))  # type: ignore[misc]

    id, name = "upload", "Your file"
    summary = "The rows that you uploaded."
    credit = "Only you can see them, and they are not kept after you leave."

    @classmethod
    def read(
        cls, path: Path, choices: "Choices", pairs: Path | None = None, labels: Path | None = None
    ) -> "Upload":
        from mlviz.reading import read  # it builds on this package

        pairs_name, labels_name = (str(other) if other else None for other in (pairs, labels))
        name = str(path.resolve() if path.name in ("", "..") else path)  # "." would tell nothing
        return cls(read(path, choices, pairs, labels), name, pairs_name, choices, labels_name)

    @property
    def scaling(self) -> str:  # type: ignore[override]
        if self.dataset.is_embedding:
            return "unit"
        return "maximum" if sparse.issparse(self.dataset.X) else "standardise"

    def load(self, seed: int) -> Dataset:
        return self.dataset


@dataclass(frozen=True, eq=False)
class CourseData(Upload):
    """A teacher's file. Every visitor may use it, and a link names it by its id."""

    restored: bool = True  # a visitor has no copy of the file
    id: str = ""  # type: ignore[misc]
    name: str = ""  # type: ignore[misc]
    summary: str = ""  # type: ignore[misc]
    credit: str = ""  # type: ignore[misc]

    @property
    def plane(self) -> tuple[int, int] | None:  # type: ignore[override]
        return (0, 1) if self.dataset.X.shape[1] == 2 else None
