"""What `show` is given, as a Link."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.errors import InputError
from mlviz.export.data import data_experiment, take_choices, with_checked
from mlviz.export.saved import SavedRun, load_run
from mlviz.knobs import knobs_of
from mlviz.methods.base import Learner
from mlviz.methods.kernel import Kernelized
from mlviz.reading import Choices, File, parse, understand
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import TIMELINE, Link
from mlviz.runs.view import View


def link_of(what: Any, X: Any, y: Any, settings: dict[str, Any]) -> Link:
    knobs = {**knobs_of(View), "step": TIMELINE["step"]}
    view = {name: settings.pop(name) for name in knobs if name in settings}
    for name, value in view.items():
        knobs[name].check(value)
    step = view.pop("step", None)
    if isinstance(what, Learner):
        k = {"k": settings.pop("k")} if "k" in settings else {}
        if isinstance(seed := what.get_params().get("random_state"), int):
            settings.setdefault("seed", seed)
        experiment = with_checked(_with_learner(_data(X, y, settings), what), k, ["k"])
    elif isinstance(what, SavedRun | str | Path) and X is None and y is None:
        saved = what if isinstance(what, SavedRun) else load_run(what)
        experiment = with_checked(saved.experiment, settings, list(saved.experiment.knobs))
        step = saved.step if step is None and not settings else step
    else:
        raise InputError("show takes an estimator of mlviz with its data, or a saved run alone.")
    return Link(experiment, View(**view), step, None, [])


def _with_learner(data: Experiment, learner: Learner) -> Experiment:
    learner.check_settings()
    switch = {}
    if isinstance(learner, Kernelized):
        switch = {name: getattr(learner, name) for name in ("kernel_width", "kernel_components")}
        switch, learner = switch | {"kernel": True}, learner.estimator
    if not hasattr(method := type(learner), "about"):
        raise InputError(f"{method.__name__} needs an `about`, as in docs/own-method.md.")
    values = {name: getattr(learner, name) for name in knobs_of(method)}
    # A copy, so that later changes to the user's estimator do not reach a run that is replayed.
    template = method(**learner.get_params(deep=False))
    return replace(data, method=method.about.id, template=template).with_settings(values | switch)


def _data(X: Any, y: Any, settings: dict[str, Any]) -> Experiment:
    if isinstance(X, str | Path) and y is None:
        return data_experiment(X, settings)
    if X is None or isinstance(X, str | Path):
        raise InputError("Give the data as X and y, or as a dataset's id or a file without y.")
    # Through the reader of files, so that copies, IDs and gaps are treated as they are there.
    choices = take_choices(settings)
    file, choices = _table(X, y, choices) if hasattr(X, "columns") else (_arrays(X, y), choices)
    reading = understand(parse(file, choices), choices)
    if reading.dataset is None:
        raise InputError(reading.problem)
    return data_experiment(Upload(reading.dataset, file.name), settings)


def _labels(y: Any, n_rows: int) -> Any:
    labels = np.asarray(y)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y must hold one label for each of the {n_rows:,} rows.")
    return labels.ravel()


def _table(X: Any, y: Any, choices: Choices) -> tuple[File, Choices]:
    """y is the labels, or the name of their column."""
    import pandas as pd

    table, label = pd.DataFrame(X, columns=X.columns).rename(columns=str), y
    if y is not None and not isinstance(y, str):
        label = str(getattr(y, "name", None) or "label")
        while label in table.columns:
            label += "_"
        table[label] = _labels(y, len(table))
    if label is None and choices.label is None:
        raise InputError("Give the labels as y, or the name of their column.")
    if table.columns.has_duplicates:
        raise InputError("Two columns of X have the same name.")
    mixed = {name: "string" for name in table.columns if table[name].dtype == object}
    data = table.astype(mixed).to_parquet(index=False)
    return File("the DataFrame", data), replace(choices, label=label or choices.label)


def _arrays(X: Any, y: Any) -> File:
    try:
        X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("X must hold numbers. For text, give a DataFrame.") from None
    if X.ndim != 2:
        raise InputError(f"X must have rows and columns, but its shape is {X.shape}.")
    arrays = {"X": X}
    if sparse.issparse(X):
        arrays = {
            name: getattr(X, name) for name in ("data", "indices", "indptr", "shape", "format")
        }
    labels, stream = _labels(y, X.shape[0]), io.BytesIO()
    if labels.dtype == object:  # which only a pickle could hold
        import pandas as pd

        labels = np.where(pd.isna(labels), "", labels).astype(str)
    np.savez(stream, y=labels, **arrays)
    return File("the arrays", stream.getvalue())
