"""A link spells an Experiment, a View and a place on the timeline, and perhaps a pinned run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from mlviz.datasets import DATASETS
from mlviz.datasets.base import Source
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import starter
from mlviz.errors import InputError
from mlviz.knobs import Knob, knobs_of, spell
from mlviz.methods import METHODS
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment, KernelSwitch, Setup
from mlviz.runs.view import LAST, View

TIMELINE = {name: Knob(name, 0, LAST, help="", name=name, kind=int) for name in ("step", "phase")}
PIN = "pin"
# Those of a link that are no knobs of its dataset or its method.
OTHER_KEYS = (
    "data",
    "method",
    PIN,
    *TIMELINE,
    *knobs_of(View),
    *knobs_of(Setup),
    *knobs_of(KernelSwitch),
)
UPLOAD_GONE = (
    "It names an uploaded file, and those are private and not kept. Upload the file again under "
    "Your data."
)


class Link(NamedTuple):
    experiment: Experiment
    view: View
    step: int | None  # None: the end of the run
    phase: int | None
    notices: list[str]
    pinned: Experiment | None = None

    def query(self) -> dict[str, str]:
        place = {"step": self.step, "phase": self.phase}
        spelled = {name: str(value) for name, value in place.items() if value is not None}
        return write_link(self.experiment, self.view, self.pinned) | spelled

    def showing(self, experiment: Experiment) -> "Link":
        """Another experiment from its end, with as much of the view as still makes sense."""
        view = replace(self.view, test=None, example=0)
        if experiment.own != self.experiment.own:
            view = replace(view, point=None, x=None, y=None)
        if experiment.data != self.experiment.data:
            kept = "regions", "slow", "task", "why", "details"
            view = View(**{name: getattr(view, name) for name in kept})
        if experiment.method != self.experiment.method:
            view = replace(view, chart=0)
        if isinstance(experiment.own, Drawing) and experiment.data != self.experiment.data:
            view = replace(view, task=View.task)  # not every task shows the canvas
        return Link(experiment, view, None, None, [], self.pinned)


def read_experiment(
    query: Mapping[str, str],
    notices: list[str],
    upload: Upload | None = None,
    course: Mapping[str, Source] = {},
) -> Experiment:
    """Whatever cannot be used adds a notice, and gets its default.

    `upload` is the visitor's, and `course` holds the teacher's datasets by their ids.
    """

    def choose(name: str, ids: Collection[str]) -> str | None:
        text = query.get(name)
        if text is not None and text.lower() not in ids:
            notices.append(f"{name} must be one of {', '.join(ids)}, not {text[:40]!r}.")
            return None
        return text and text.lower()

    method = choose("method", METHODS) or next(iter(METHODS))
    data, spelled = choose("data", [*course, *DATASETS, Drawing.id, Upload.id]), ["data", "method"]
    experiment = Experiment(data, method) if data in DATASETS else Experiment.showcase(method)
    if data and data in course:
        experiment = Experiment.on(course[data], method)
    elif data and data not in DATASETS:
        spelled.append(data)
        try:
            experiment = Experiment.on(_own(data, query.get(data), upload), method)
        except InputError as error:
            notices.append(str(error))
            return experiment  # the settings were meant for other rows
    for name, text in query.items():
        try:
            if name not in spelled:
                experiment = experiment.with_text(name, text, widget=True)
        except InputError as error:
            notices.append(str(error))
    return experiment


def _own(data: str, key: str | None, upload: Upload | None) -> Source:
    if data == Drawing.id:
        return starter() if key is None else Drawing.from_key(key)
    if upload is None or key not in (None, upload.key):
        raise InputError(UPLOAD_GONE)
    return upload


def read_link(
    query: Mapping[str, str], upload: Upload | None = None, course: Mapping[str, Source] = {}
) -> Link:
    notices: list[str] = []
    others, values = {**knobs_of(View), **TIMELINE}, dict[str, Any]()
    settings = {name: text for name, text in query.items() if name not in others}
    pin = settings.pop(PIN, None)
    experiment = read_experiment(settings, notices, upload, course)
    for name in (name for name in query if name in others):
        try:
            values[name] = others[name].parse(query[name], widget=True)
        except InputError as error:
            notices.append(str(error))
    pinned, faults = None, list[str]()
    if pin is not None:
        pinned = read_experiment(dict(parse_qsl(pin)), faults, upload, course)
        notices += [f"The pinned run was left out. {fault}" for fault in faults[:1]]
    step, phase = values.pop("step", None), values.pop("phase", None)
    return Link(experiment, View(**values), step, phase, notices[:8], None if faults else pinned)


def not_followed(notices: Sequence[str]) -> list[str]:
    return [f"The link was not followed in full: {notice}" for notice in notices[:8]]


def write_runs(experiment: Experiment, pinned: Experiment | None) -> dict[str, str]:
    return experiment.spelled() | ({PIN: urlencode(pinned.spelled())} if pinned else {})


def write_link(
    experiment: Experiment, view: View, pinned: Experiment | None = None
) -> dict[str, str]:
    knobs = knobs_of(View)
    chosen = {k: spell(value) for k, value in asdict(view).items() if value != knobs[k].default}
    return write_runs(experiment, pinned) | chosen
