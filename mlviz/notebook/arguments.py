"""What `show` is given, as a Link."""

from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from mlviz.errors import InputError
from mlviz.export.data import data_experiment, take_choices, with_checked
from mlviz.export.saved import SavedRun, load_run
from mlviz.knobs import knobs_of
from mlviz.methods import HandSet
from mlviz.methods.base import Learner
from mlviz.methods.kernel import Kernelized
from mlviz.notebook.tables import as_file
from mlviz.reading import parse, understand
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment, KernelSwitch
from mlviz.runs.link import TIMELINE, Link
from mlviz.runs.view import View

ROW_PARAMETERS = ("landmarks", "clusters")


def link_of(what: Any, X: Any, y: Any, settings: dict[str, Any]) -> Link:
    knobs = {**knobs_of(View), "step": TIMELINE["step"]}
    view = {name: settings.pop(name) for name in knobs if name in settings}
    for name, value in view.items():
        knobs[name].check(value)
    step = view.pop("step", None)
    if isinstance(what, Learner):
        for name in settings.keys() & knobs_of(type(what)).keys():
            raise InputError(
                f"Give {name} to the estimator, as in {type(what).__name__}({name}=…)."
            )
        k = {"k": settings.pop("k")} if "k" in settings else {}
        if isinstance(what.random_state, Integral):
            settings.setdefault("seed", int(what.random_state))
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
        if type(learner).__module__ != Kernelized.__module__:
            raise InputError("show takes Kernelized itself, and no subclass of it.")
        switch = {name: getattr(learner, name) for name in ("kernel_width", "kernel_components")}
        switch, learner = switch | {"kernel": True}, learner.estimator
    _check_playable(learner, {*data.data_knobs, *data.setup_knobs})
    method = type(learner)
    values = {name: getattr(learner, name) for name in knobs_of(method)}
    # A copy, so that later changes to the user's estimator do not reach a run that is replayed.
    template = method(**deepcopy(learner.get_params(deep=False)))
    return replace(data, method=method.about.id, template=template).with_settings(values | switch)


def _check_playable(learner: Learner, taken: set[str]) -> None:
    """`taken` are the names of the other settings."""
    method, given = type(learner), learner.get_params(deep=False)
    name, knobs = method.__name__, knobs_of(method).keys()
    if not hasattr(method, "about") or not {*knobs, "random_state"} <= given.keys():
        raise InputError(
            f"{name} must be a dataclass of its knobs and random_state, with an `about`, as in "
            "docs/own-method.md."
        )
    if clash := knobs & {*taken, *(knobs_of(KernelSwitch) if method.about.linear else ())}:
        raise InputError(f"{name}'s knob {min(clash)} has the name of another setting. Rename it.")
    if isinstance(learner, HandSet) and learner.weights is not None:
        raise InputError(
            'With weights, no knob would act. Use form="weights", with weight_1 and so on.'
        )
    for parameter in (p for p in ROW_PARAMETERS if given.get(p) is not None):
        raise InputError(
            f"{parameter} names rows, but show draws its own training rows. Leave it out."
        )


def _data(X: Any, y: Any, settings: dict[str, Any]) -> Experiment:
    if isinstance(X, str | Path) and y is None:
        return data_experiment(X, settings)
    if X is None or isinstance(X, str | Path):
        raise InputError("Give the data as X and y, or as a dataset's id or a file without y.")
    # Through the reader of files, so that copies, IDs and gaps are treated as they are there.
    file, choices = as_file(X, y, take_choices(settings))
    reading = understand(parse(file, choices), choices)
    if reading.dataset is None:
        raise InputError(reading.problem)
    return data_experiment(Upload(reading.dataset, file.name), settings)
