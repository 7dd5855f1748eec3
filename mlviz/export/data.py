"""`load_data`: a dataset, a file or a drawing, split and scaled exactly as the app does it."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import Rows
from mlviz.datasets import DATASETS
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.methods.base import Learner
from mlviz.reading import Choices
from mlviz.reading.upload import Upload
from mlviz.runs.documents import scorer_type
from mlviz.runs.experiment import Experiment
from mlviz.words import listed

ANY_METHOD = "euclidean"  # an Experiment needs one, but its split does not depend on it


class Data:
    """Raw rows `X`, and the scaled parts `train`, `validation` and `test` cut from them."""

    def __init__(self, experiment: Experiment) -> None:
        self._split = split = experiment.split()
        self._scaling = experiment["scaling"]
        self.X, self.y = split.dataset.X, split.dataset.y
        self.columns, self.class_names = split.dataset.feature_names, split.dataset.class_names
        self.texts, self.thumbnails = split.dataset.texts, split.dataset.thumbnails
        self.feature_names = split.feature_names
        self.train, self.validation, self.test = split.train, split.validation, split.test

    def for_fit(self, *, marks: bool = True) -> dict[str, Any]:
        """The arguments of `fit`. Pairs and triplets replace the labels, unless `marks` is off."""
        return self._split.for_fit(marks=marks)

    def scale(self, X: Any) -> Rows:
        """Fill the gaps of raw rows and scale them, as was done to the training rows."""
        if hasattr(X, "columns"):
            from mlviz.export.frames import features_of  # slow to import

            X = features_of(X.to_pandas() if hasattr(X, "to_pandas") else X, self.columns)
        try:
            X = sparse.csr_array(X) if sparse.issparse(X) else np.atleast_2d(X)
            X = X.astype(np.float64)
        except (TypeError, ValueError):
            X = None
        if X is None or X.shape[1:] != (len(self.columns),):
            raise InputError(
                f"Each row must hold a number for each of the {len(self.columns):,} columns: "
                f"{listed(self.columns)}."
            )
        return self._split.scale(X)

    def errors(self, model: Learner, k: int = 3) -> dict[str, float]:
        """A fitted model's validation error, as "learned", and then those without learning."""
        if not (isinstance(k, int | np.integer) and k >= 1):
            raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
        if not hasattr(model, "metric_"):
            raise InputError("The model has no metric yet. Call its fit first.")
        kind = scorer_type(self._split.dataset)
        scorer = kind(self._split, k, model.baseline, self._scaling)
        learned = {"learned": scorer.error(model.metric_, scorer.scored_part)}
        return learned | scorer.validation_baselines | scorer.majority(scorer.scored_part)


def load_data(source: str | Path, **settings: Any) -> Data:
    """Split and scale a listed dataset, by its id, or a file, or a folder of images or texts.

    `settings` are `scaling`, `seed` and the other knobs of the data; for a file, also `pairs`,
    `labels` and the choices of how to read it, such as `label` and `embed`.
    `load_data("drawing", drawing=...)` takes a drawing as its link spells it.
    """
    return Data(data_experiment(source, settings))


def data_experiment(source: str | Path | Upload, settings: dict[str, Any]) -> Experiment:
    if isinstance(source, Upload):
        experiment = Experiment.on(source, ANY_METHOD)
    elif source == Drawing.id and "drawing" in settings:
        experiment = Experiment.on(Drawing.from_key(settings.pop("drawing")), ANY_METHOD)
    elif isinstance(source, str) and source in DATASETS:
        experiment = Experiment(source, ANY_METHOD)
    else:
        choices = take_choices(settings)
        others = (settings.pop(name, None) for name in ("pairs", "labels"))
        upload = Upload.read(Path(source), choices, *others)
        experiment = Experiment.on(upload, ANY_METHOD)
    known = [name for name in {**experiment.data_knobs, **experiment.setup_knobs} if name != "k"]
    return with_checked(experiment, settings, known)


def take_choices(settings: dict[str, Any]) -> Choices:
    """Removes those settings that say how to read a table."""
    given = {f.name: settings.pop(f.name) for f in fields(Choices) if f.name in settings}
    given["roles"] = tuple(dict(given.get("roles", ())).items())
    if given.get("embed_model") is not None:
        given["embed_model"] = str(given["embed_model"])  # it may be a Path
    return Choices(**given)


def with_checked(experiment: Experiment, values: Mapping[str, Any], known: list[str]) -> Experiment:
    knobs = experiment.knobs
    for name, value in values.items():
        if name not in known:
            raise InputError(
                f"There is no setting {name[:40]!r} here. The settings are {', '.join(known)}."
            )
        if not knobs[name].allows(value):
            raise InputError(f"{name} must be {knobs[name].accepted()}, not {repr(value)[:40]}.")
    return experiment.with_settings(values)
