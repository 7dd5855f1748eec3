"""An experiment in a notebook, with a control for each knob."""

import math
import traceback
from typing import Any

import msgspec

from mlviz.errors import InputError
from mlviz.export.data import Data
from mlviz.figures.style import Json
from mlviz.knobs import in_effect
from mlviz.methods.base import Learner
from mlviz.metrics import Metric
from mlviz.notebook.host import Host
from mlviz.pages.elements import knob_control
from mlviz.pages.page import setting
from mlviz.player import actions
from mlviz.player.protocol import Request, handle_request
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.link import Link
from mlviz.step import Step


class PlayerWidget(Host):
    def __init__(self, link: Link) -> None:
        """Raises InputError if there is nothing to show."""
        self._player, self._gesture = PlayerState(), 0
        spec, notices = self._player.possible(SceneSpec(link.experiment, link.view))
        super().__init__(step=link.step)
        self._publish(spec, notices)

    @property
    def iterate(self) -> Step:
        """The Step on screen."""
        with self._player.held(self._spec):
            run = self._player.run(self._spec)
            run.advance(math.inf if self.step is None else self.step)
            return (None if self.step is None else run.step(self.step)) or run.latest

    @property
    def metric(self) -> Metric:
        """That of the step on screen. It measures rows as `data.scale` gives them."""
        return self.iterate.metric

    @property
    def estimator(self) -> Learner:
        """A new, unfitted one, with the knobs as they are now set."""
        return self._spec.experiment.estimator()

    @property
    def data(self) -> Data:
        return Data(self._spec.experiment)

    def _publish(self, spec: SceneSpec, notices: list[str]) -> None:
        self._spec, experiment = spec, spec.experiment
        knobs = in_effect(experiment.method_knobs.values(), experiment.__getitem__)
        controls = [knob_control(k, experiment[k.name]) | {"folded": k.advanced} for k in knobs]
        self._shown = {
            "run": spec.run_key, "scene": spec.scene_key, "notices": notices, "controls": controls,
            "answers": self._shown.get("answers", 0) + 1,  # so that even a refusal is a change
            "gesture": self._gesture,
        }  # fmt: skip

    def _answer(self, message: Json) -> None:
        if message["kind"] == "frames":
            self._send_frames(message)
        else:
            self._act(message["kind"], message.get("name", ""), message["value"])

    def _send_frames(self, message: Json) -> None:
        reply, buffers = {"id": message["id"]}, []
        try:
            if message["scene"] == self._spec.scene_key:
                request = msgspec.convert(message["request"], Request)
                buffers = [handle_request(self._player, self._spec, request)]
        except Exception as error:
            self._player.clear()  # a solver that has raised cannot go on
            reply["failure"] = _described(error)
        self.send(reply, buffers)

    def _act(self, kind: str, name: str, value: Any) -> None:
        link = Link(self._spec.experiment, self._spec.view, self.step, None, [])
        try:
            if kind == "set":
                changes = setting(link.experiment.method_knobs, name, value)
                link = link.showing(link.experiment.with_settings(changes))
            elif kind == "view":
                link = actions.with_view(link, value)
            elif kind == "continue":
                link = actions.continued(link)
            elif kind == "gesture":
                self._gesture = value["id"]
                link = actions.with_gesture(link, msgspec.convert(value, actions.Gesture))
            spec, notices = self._player.possible(SceneSpec(link.experiment, link.view))
        except Exception as error:
            self._publish(self._spec, [_described(error)])
            return
        with self.hold_sync():
            if spec.run_key != self._spec.run_key:
                self.step = link.step
            self._publish(spec, notices)


def _described(error: Exception) -> str:
    """A kernel hides what a widget's handler raises, and it may be in the user's own method."""
    if isinstance(error, InputError):
        return str(error)
    return "".join(traceback.format_exception(error, limit=-2))
