"""Two runs side by side on one timeline. The shorter one waits at its last step."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mlviz.datasets.drawing import Drawing
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import switch
from mlviz.knobs import spell
from mlviz.player.playable import Playable, Progress
from mlviz.player.scene import TOP_PANELS, Scene, possible_view
from mlviz.player.wire import encode
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from mlviz.runs.scores import MAJORITY
from mlviz.runs.view import DETAILS

SHOWN = (*TOP_PANELS, "error")  # objectives of different methods cannot be compared
PREFIXES = ("pinned-", "")
MAX_ROW_NAMES = 8  # that fit beside a matrix of half the height
MAX_NAMED = 3  # settings, in a heading


def describe(experiment: Experiment, other: Experiment) -> str:
    """The method, and what sets the experiment apart from the other."""
    words = experiment.estimator().about.name
    if (experiment.data, experiment.own) != (other.data, other.own):
        words += f" on {experiment.source().name}"
    shared = {**other.setup_knobs, **other.data_knobs}
    shared |= other.method_knobs if other.method == experiment.method else {}
    apart = [
        f"{name} = {spell(experiment[name])}"
        for name, knob in experiment.knobs.items()
        if experiment[name] != (other[name] if name in shared else knob.default)
    ]
    return ", ".join([words, *apart[:MAX_NAMED], *["…"] * (len(apart) > MAX_NAMED)])


class SideBySideScene(Playable):
    """The View's controls are those of the current run, and the pinned one follows if it can."""

    def __init__(self, pinned: Run, current: Scene, shown: Sequence[str] = SHOWN) -> None:
        self.has_details = shown is SHOWN  # a lesson that names its panels has decided on that
        # The phases of two methods do not line up, and there is room for one formula only.
        self.view = replace(current.view, slow=False, why=False)
        theirs = replace(self.view, test=None)
        current = Scene(current.run, self.view, shown)
        first, second = pinned.split, current.run.split
        self.same_rows = _rows_of(pinned.experiment) == _rows_of(current.run.experiment)
        if first.feature_names != second.feature_names or not self.same_rows:
            theirs = replace(theirs, x=None, y=None, point=None, listed="none")
        self.scenes = Scene(pinned, possible_view(pinned, theirs)[0], shown), current
        if shown is SHOWN and isinstance(current.run.experiment.own, Drawing):
            shown = [name for name in shown if name != "matrix"]  # to make room for the canvas
        self._wanted = shown
        a, b = pinned.experiment, current.run.experiment
        self.names = f"Pinned: {describe(a, b)}", f"Now: {describe(b, a)}"

    @cached_property
    def shown(self) -> list[str]:
        """The panels that both runs have."""
        stages = [scene.stage()["panels"] for scene in self.scenes]
        return [name for name in self._wanted if all(name in panels for panels in stages)]

    def prepare(self, deadline: float) -> bool:
        return all(scene.prepare(deadline) for scene in self.scenes)

    def stage(self) -> Json:
        stages = [scene.stage() for scene in self.scenes]
        panels = {
            prefix + name: stage["panels"][name]
            for prefix, stage in zip(PREFIXES, stages, strict=True)
            for name in self.shown
        }
        for panel in panels.values():
            axis = panel.get("layout", {}).get("yaxis", {})
            if "labelalias" in axis and len(axis["labelalias"]) > MAX_ROW_NAMES:
                axis.pop("dtick", None)
                axis["nticks"] = MAX_ROW_NAMES
        # The test rows may not choose between two runs.
        controls = [
            control
            for control in stages[1]["controls"]
            if "stepAs" not in control and "slow" not in control.get("change", ())
        ]
        controls[:0] = [switch("bar", "details", DETAILS, self.view.details)] * self.has_details
        if not self.same_rows:  # a row's number would find the other run's picture
            stages[1].pop("thumbnails", None)
        return stages[1] | {"panels": panels, "controls": controls, "arrangement": "twin"}

    def progress(self) -> Progress:
        both = [scene.progress() for scene in self.scenes]
        unfinished = [part for part in both if not part.stop]
        leading = (min if unfinished else max)(unfinished or both[::-1], key=lambda p: p.latest)
        notes = [f"Pinned: {note}" for note in both[0].notes if note not in both[1].notes]
        if not self.same_rows:
            notes.insert(0, "The two runs are scored on different rows, so compare with care.")
        curves = " ".join(part.curves for part in both)
        return leading._replace(notes=[*notes, *both[1].notes], curves=curves)

    def advance(self, iteration: float, deadline: float) -> None:
        """The one that lags goes first, so that a slow one is never starved."""
        for scene in sorted(self.scenes, key=lambda scene: scene.run.latest.iteration):
            scene.advance(iteration, deadline)

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        self.advance(iteration, deadline)
        if iteration > self.progress().latest:
            return None
        frames = []
        for scene in self.scenes:
            if (
                frame := scene.frame_at(min(iteration, scene.run.latest.iteration), deadline)
            ) is None:
                return None
            frames.append(frame)
        panels, sides = dict[str, Json](), []
        for prefix, name, scene, frame in zip(
            PREFIXES, self.names, self.scenes, frames, strict=True
        ):
            panels |= {prefix + panel: frame["panels"][panel] for panel in self.shown}
            ended = scene.run.stop and frame["step"] == scene.run.latest.iteration
            place = f"Step {frame['step']}" + (f" ({scene.run.stop})" if ended else "")
            sides.append({"heading": name, "sentence": f"{place}: {frame['sentence']}"})
        return frames[1] | {
            "step": iteration,
            "panels": panels,
            "sides": sides,
            "phases": [],
            "inspector": _both_legends(*(frame["inspector"] for frame in frames)),
        }

    def figures(self) -> dict[str, Json]:
        """On the same axes, so that heights and lengths can be compared."""
        both, found = [scene.figures() for scene in self.scenes], {}
        for name in (name for name in self.shown if name in both[0]):
            figures = [each[name] for each in both]
            drawn = [t["y"] for f in figures for t in f["traces"] if _sets_scale(t)]
            values = np.concatenate([[], *(y[np.isfinite(y)] for y in drawn)])
            axes = {
                "xaxis": max((f["layout"]["xaxis"] for f in figures), key=lambda a: a["range"][1]),
                "yaxis": self.scenes[1].curves.y_axis(name, [values] if len(values) else []),
            }
            if "range" not in axes["yaxis"]:
                axes["yaxis"]["range"] = [0, 1.05 * values.max(initial=1e-9)]
            for prefix, figure in zip(PREFIXES, figures, strict=True):
                title = figure["layout"]["xaxis"]["title"]
                figure["layout"] |= axes | {"xaxis": axes["xaxis"] | {"title": title}}
                found[prefix + name] = figure
        return found

    def formula(self, iteration: int) -> str | None:
        return self.scenes[1].formula(iteration)


def _sets_scale(trace: Json) -> bool:
    return bool(trace["yaxis"] == "y" and trace["name"] != MAJORITY)


def _both_legends(pinned: list[Json], current: list[Json]) -> list[Json]:
    """The current run's groups, and then whatever the pinned one has that they lack."""
    known = {encode(part) for group in current for part in (group, *group["items"])}
    extra = []
    for group in (group for group in pinned if encode(group) not in known):
        if group["label"]:
            extra.append(group | {"label": "" if group["label"] == "Now" else group["label"]})
        elif "dash" in group or group["items"]:
            extra.append(group | {"items": [i for i in group["items"] if encode(i) not in known]})
    extra = [group for group in extra if group["items"] or "dash" in group]
    first = [group | {"label": f"Pinned run: {group['label']}".strip()} for group in extra[:1]]
    return [*current, *first, *extra[1:]]


def _rows_of(experiment: Experiment) -> object:
    """What decides the validation rows."""
    return experiment.source(), experiment["seed"], experiment["max_rows"]
