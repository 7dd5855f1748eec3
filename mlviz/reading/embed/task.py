"""Embeds rows a batch at a time, so that the work can be watched, stopped and taken up again."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.embed.encoders import encoder
from mlviz.reading.embed.models import MODELS
from mlviz.reading.file import reading_as

BATCH = {"text": 16, "image": 4}
USUAL_WIDTH = 384
LONG_TEXT = 1200  # characters, beyond which a text takes no longer


class Inputs(NamedTuple):
    kind: str  # a key of MODELS
    rows: Sequence[Any]  # texts, or the Members that are images; None where there is neither
    folder: str | None = None  # of the model, if it is not the default

    @property
    def model_name(self) -> str:
        return Path(self.folder).resolve().name if self.folder else MODELS[self.kind].name


Embed = Callable[[Inputs], Floats]


class Embedding:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.done = inputs, 0
        # Equal texts get the very same vector, and texts of like length need little padding.
        self._distinct = [row for row in dict.fromkeys(inputs.rows) if row is not None]
        if inputs.kind == "text":
            self._distinct.sort(key=len, reverse=True)
        self.total = len(self._distinct)
        costs = [min(len(row), LONG_TEXT) if inputs.kind == "text" else 1 for row in self._distinct]
        self._work = np.cumsum([0, *costs])
        self._vectors = self._room(USUAL_WIDTH)  # at once, so that the memory budget counts it

    def _room(self, width: int) -> Any:
        """Its last row is for the rows that have nothing to embed."""
        limits.check_size("The embedding", cells=len(self.inputs.rows) * width)
        return np.zeros((self.total + 1, width), dtype=np.float32)

    @property
    def finished(self) -> bool:
        return self.done == self.total

    @property
    def share(self) -> float:
        """Of the work that is done. The long texts come first."""
        return float(self._work[self.done] / max(self._work[-1], 1))

    def advance(self) -> None:
        """Never downloads anything."""
        kind, _, chosen = self.inputs
        if (folder := Path(chosen) if chosen else MODELS[kind].find()) is None:
            raise InputError(f"The model is not on this machine: mlviz download {MODELS[kind].id}")
        batch = self._distinct[self.done : self.done + BATCH[kind]]
        with reading_as(f"The model {self.inputs.model_name}", f"an ONNX model for {kind}s"):
            Z = encoder(kind, folder.absolute())(batch)
            if not self.done:
                self._vectors = self._room(Z.shape[1])
            lengths = np.linalg.norm(Z, axis=1, keepdims=True)
            if not (np.isfinite(lengths) & (lengths > 0)).all():
                raise ValueError("it gives NaN, or vectors of zeros")
            self._vectors[self.done : self.done + len(batch)] = Z / lengths
        self.done += len(batch)

    def result(self) -> Floats:
        """Rows of unit length."""
        limits.check_size("The embedding", cells=len(self.inputs.rows) * self._vectors.shape[1])
        places = {row: at for at, row in enumerate(self._distinct)}
        return self._vectors[[places.get(row, -1) for row in self.inputs.rows]].astype(np.float64)


def embed_now(inputs: Inputs) -> Floats:
    """Fetches the default model if need be. A terminal shows the progress."""
    from tqdm import tqdm

    task = Embedding(inputs)
    if not inputs.folder:
        MODELS[inputs.kind].fetch()
    with tqdm(
        desc="Embedding", total=task.total, unit=inputs.kind, leave=False, disable=None
    ) as bar:
        while not task.finished:
            task.advance()
            bar.update(task.done - bar.n)
    return task.result()
