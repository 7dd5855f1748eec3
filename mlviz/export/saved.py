"""The saved run. docs/export.md describes the format: every release reads all earlier ones."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mlviz.arrays import Floats, Rows, dense
from mlviz.datasets import DATASETS
from mlviz.datasets.drawing import Drawing
from mlviz.errors import DataNote, InputError
from mlviz.export.container import MAX_UNPACKED, Container, is_container, pack, require
from mlviz.export.curves import Curves
from mlviz.export.data import Data, with_checked
from mlviz.export.matrices import map_of, matrix_of, why_no_space
from mlviz.export.migrations import VERSION, migrate
from mlviz.export.uploads import read_upload, write_upload
from mlviz.methods import METHODS
from mlviz.methods.base import Learner
from mlviz.metrics import Spherical, sphere_map_of
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Step, final
from mlviz.words import number

TOLERANCE = 1e-6  # relative; another machine rounds differently


@dataclass(frozen=True, eq=False)
class SavedRun:
    """One step of a run. `M`, `L` and `curves` are as stored; the rest is computed when asked."""

    experiment: Experiment = field(repr=False)
    step: int
    M: Rows | None = field(repr=False)
    L: Rows | None = field(repr=False)
    curves: Curves = field(repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        """The ids of the data and the method, and the value of every knob."""
        experiment = self.experiment
        return {"data": experiment.data, "method": experiment.method} | _knob_values(experiment)

    @cached_property
    def data(self) -> Data:
        return Data(self.experiment)

    @cached_property
    def estimator(self) -> Learner:
        """Fitted again, up to the step. A DataNote says if that gives another result."""
        experiment = self.experiment
        if "max_iter" in experiment.knobs:
            experiment = experiment.with_settings({"max_iter": self.step})
        prepared = PreparedExperiment(experiment)
        model = prepared.learner
        steps = model.steps(**prepared.for_fit())
        if difference := self.differs(final(steps, self.step + 1)):
            warnings.warn(difference, DataNote, stacklevel=3)
        return model

    def transform(self, X: Any) -> Floats:
        """Raw rows in the learned space: by the stored L if there is one, so with no new fit."""
        scaled = self.data.scale(X)
        if self.L is not None:
            if self.L.shape[1] != scaled.shape[1]:
                raise InputError("The saved L does not match the features of the saved data.")
            on_sphere = self.experiment.method_type.about.traits.form == "spherical"
            return Spherical(self.L)(scaled) if on_sphere else dense(scaled @ self.L.T)
        metric = self.estimator.metric_
        if reason := why_no_space(metric):
            raise InputError(f"{reason} Use estimator.metric_.neighbors on data.scale(X).")
        return dense(metric.embed(scaled))

    def differs(self, step: Step) -> str:
        """A sentence if `step`, computed again, is not the stored result; otherwise empty."""
        stored = self.curves["objective"][-1]
        if step.iteration != self.step:
            what = f"it is at step {step.iteration:,}, not {self.step:,}"
        elif not np.isclose(step.objective, stored, TOLERANCE, 1e-12, equal_nan=True):
            what = f"its objective is {number(step.objective, 7)}, not {number(stored, 7)}"
        elif not _close(matrix_of(step.metric), self.M):
            what = "it has another M"
        else:
            return ""
        return (
            f"Computed again, the run is not the one that was saved: {what}. Another version or "
            "machine can cause this. The file still holds the saved result."
        )


def _close(A: Rows | None, B: Rows | None) -> bool:
    if A is None or B is None or A.shape != B.shape:
        return A is B
    return bool(abs(A - B).max() <= TOLERANCE * abs(B).max())


def _knob_values(experiment: Experiment) -> dict[str, Any]:
    return {name: experiment[name] for name in experiment.knobs}


def write_run(experiment: Experiment, step: Step, curves: Curves) -> bytes:
    header = {
        "version": VERSION,
        "written_by": f"mlviz {version('mlviz')}",
        # A course's data go into the file as an upload does, so that it opens without the course.
        "data": Upload.id if isinstance(experiment.own, Upload) else experiment.data,
        "method": experiment.method,
        "settings": _knob_values(experiment),  # all of them, since defaults may change
        "step": step.iteration,
        "curves": list(curves),
    }
    L = sphere_map_of(step.metric)
    arrays = {"M": matrix_of(step.metric), "L": map_of(step.metric) if L is None else L}
    header["matrices"] = [name for name, A in arrays.items() if A is not None]
    arrays["curves"] = np.column_stack(list(curves.values()))
    if isinstance(experiment.own, Upload):
        header["upload"], rows = write_upload(experiment.own)
        arrays |= rows
    elif experiment.own:
        header["drawing"] = experiment.own.key
    return pack(header, arrays)


def is_saved_run(data: bytes) -> bool:
    """Whether it is meant as one. It may still be damaged."""
    return is_container(data)


def load_run(path: str | Path) -> SavedRun:
    """Open a file from the app's Export dialog or from `mlviz fit --out`."""
    try:
        with Path(path).open("rb") as file:
            if Path(path).stat().st_size > MAX_UNPACKED:
                raise InputError(f"{path} is too large to be a saved run.")
            return read_run(file.read(MAX_UNPACKED))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_run(data: bytes) -> SavedRun:
    """Whatever the bytes, this runs no solver and raises nothing but InputError."""
    if not is_saved_run(data):
        raise InputError("This is not a saved run. Export, or `mlviz fit --out`, makes one.")
    try:
        return _read(Container(data))
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, json, NumPy and SciPy each have their own
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        reason = reason.partition("\n")[0][:100].rstrip(".") or "it cannot be opened"
        raise InputError(f"The saved run is damaged or cut short: {reason}.") from None


def _read(file: Container) -> SavedRun:
    header = file.header
    require(type(header["version"]) is int and header["version"] > 0, "it has no version")
    if header["version"] > VERSION:
        raise InputError("This run was saved by a later version of mlviz. Upgrade to open it.")
    migrate(header)
    experiment, step = _experiment(file), header["step"]
    require(type(step) is int and 0 <= step <= experiment.limit, "its step is out of range")
    M, L = (file.matrix(name) if name in header["matrices"] else None for name in "ML")
    require(M is None or (M.ndim in (2, 3) and all(M.shape)), "M is not a matrix")
    if experiment.method_type.about.traits.form == "spherical":  # no M describes it
        require(L is None or (L.ndim == 2 and all(L.shape)), "L is not a matrix")
    else:
        require(L is None or (M is not None and L.shape[1:] == M.shape[-1:]), "L does not match M")
    names, table = header["curves"], file.array("curves", "f")
    require(table.shape[1:] == (len(names),) and len(table), "the curves do not match their names")
    curves = dict(zip(map(str, names), table.T, strict=True))
    require("objective" in curves and curves["iteration"][-1] == step, "the curves miss the step")
    return SavedRun(experiment, step, M, L, curves)


def _experiment(file: Container) -> Experiment:
    data, method = file.header["data"], file.header["method"]
    try:
        if method not in METHODS:
            raise InputError(f"There is no method {str(method)[:40]!r}.")
        if data == Upload.id:
            experiment = Experiment.on(read_upload(file), method)
        elif data == Drawing.id:
            experiment = Experiment.on(Drawing.from_key(file.header["drawing"]), method)
        elif data in DATASETS:
            experiment = Experiment(data, method)
        else:
            raise InputError(f"There is no dataset {str(data)[:40]!r}.")
        return with_checked(experiment, file.header["settings"], list(experiment.knobs))
    except InputError as error:
        raise InputError(
            f"The saved run is damaged, or is from a later version of mlviz. {error}"
        ) from None
