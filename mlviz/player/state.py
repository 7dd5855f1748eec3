"""What a player is to show, and the runs behind it."""

import math
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.player.blank_scene import BlankScene
from mlviz.player.excerpt import Excerpt
from mlviz.player.playable import Playable
from mlviz.player.scene import Scene, possible_view
from mlviz.player.shared_runs import holding, shared_run
from mlviz.player.side_by_side import SHOWN, SideBySideScene
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_playable
from mlviz.runs.link import write_link, write_runs
from mlviz.runs.recording import Recording
from mlviz.runs.run import Run
from mlviz.runs.view import View


def playable_run(experiment: Experiment) -> Run:
    check_playable(experiment)
    return Run(experiment)


@dataclass(frozen=True)
class SceneSpec:
    experiment: Experiment
    view: View = View()  # noqa: RUF009 (it is frozen)
    pinned: Experiment | None = None
    panels: tuple[str, ...] = ()  # if only some are shown
    shared: Collection[Experiment] = ()  # those that many visitors open, and one run serves
    new_run: Callable[[Experiment], Recording[Any]] = playable_run
    new_scene: Callable[[Any, View], Playable] | None = None  # if not the Playground's
    variant: str = ""  # tells apart the scenes that `new_scene` makes of one view

    @property
    def experiments(self) -> list[Experiment]:
        return [self.experiment, *filter(None, [self.pinned])]

    @property
    def is_shared(self) -> bool:
        return all(experiment in self.shared for experiment in self.experiments)

    @cached_property
    def run_key(self) -> str:
        return urlencode(write_runs(self.experiment, self.pinned))

    @cached_property
    def scene_key(self) -> str:
        link = urlencode(write_link(self.experiment, self.view, self.pinned))
        return " ".join([link, *self.panels, self.variant]).strip()


class PlayerState:
    """A cache: emptied at any moment, it gives the same pictures again."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # take it before a queue's slot, so that none is held idle
        self.clear()

    def clear(self) -> None:
        with self.lock:
            self.spec: SceneSpec | None = None  # of the scene at hand
            self._runs: list[Recording[Any]] = []
            self._scene: Playable | None = None
            self._shown_up_to = 0  # by another process

    @contextmanager
    def held(self, spec: SceneSpec) -> Iterator[None]:
        """Keeps other threads from this player's runs, the shared ones among them."""
        with self.lock, holding(e for e in spec.experiments if e in spec.shared):
            if self.is_behind and self._scene and self.spec and self.spec.run_key == spec.run_key:
                self._scene.advance(self._shown_up_to, math.inf)
                self._shown_up_to = 0
            yield

    @property
    def is_behind(self) -> bool:
        """Whether another process has taken the run further. `held` then catches up with it."""
        return self._shown_up_to > 0

    def note_progress_elsewhere(self, spec: SceneSpec, latest: int) -> None:
        with self.lock:
            if spec == self.spec and self._scene and latest > self._scene.progress().latest:
                self._shown_up_to = latest

    def possible(self, spec: SceneSpec) -> tuple[SceneSpec, list[str]]:
        """Without what cannot be shown, and a notice for each such thing.

        Raises InputError if there is nothing to show. A drawing always has its canvas.
        """
        if spec == self.spec:
            return spec, []
        with self.held(spec):
            notices: list[str] = []
            try:
                spec, scene = self._build(spec, notices)
            except InputError as error:
                if not isinstance(drawing := spec.experiment.own, Drawing):
                    raise
                self._runs, scene = [], BlankScene(drawing, spec.view, str(error))
            self.spec, self._scene = spec, scene
            return spec, notices

    def scene(self, spec: SceneSpec) -> Playable:
        """Use it only while `held`."""
        self.possible(spec)
        assert self._scene is not None
        return self._scene

    def run(self, spec: SceneSpec) -> Recording[Any]:
        """Likewise. Raises InputError if there can be none."""
        self.possible(spec)
        return self._runs[0] if self._runs else spec.new_run(spec.experiment)

    def shown_run(self, experiment: Experiment) -> Recording[Any] | None:
        """The experiment's, if it is at hand."""
        return next((run for run in self._runs if run.experiment == experiment), None)

    def runs_at_hand(self, spec: SceneSpec) -> list[Recording[Any]]:
        """The scene's, or none if it is not the one at hand. It waits for no lock."""
        runs = list(self._runs)
        return runs if spec == self.spec else []

    def _build(self, spec: SceneSpec, notices: list[str]) -> tuple[SceneSpec, Playable]:
        earlier, self._runs, self.spec, self._scene = self._runs, [], None, None
        self._shown_up_to = 0
        run = self._take_run(spec, spec.experiment, earlier)
        view = spec.view
        if isinstance(run, Run):
            view, notices[:] = possible_view(run, view)
        spec = replace(spec, view=view)
        if spec.new_scene is not None:
            return spec, spec.new_scene(run, view)
        assert isinstance(run, Run)
        scene: Playable = (alone := Scene(run, view, spec.panels))
        if spec.pinned is not None:
            try:
                pinned = self._take_run(spec, spec.pinned, earlier)
                assert isinstance(pinned, Run)
                scene = SideBySideScene(pinned, alone, spec.panels or SHOWN)
            except InputError as error:
                notices.append(f"The pinned run was left out. {error}")
                spec = replace(spec, pinned=None)
        return spec, Excerpt(scene) if spec.panels else scene

    def _take_run(
        self, spec: SceneSpec, experiment: Experiment, earlier: list[Recording[Any]]
    ) -> Recording[Any]:
        """An earlier one if it can go on as this experiment, and otherwise a new one."""
        free = (
            run for run in earlier if run.experiment != spec.pinned or experiment == spec.pinned
        )
        run = shared_run(experiment) if experiment in spec.shared else None
        adopted = run or next((other for other in free if other.adopt(experiment)), None)
        taken = adopted or spec.new_run(experiment)
        earlier[:] = [other for other in earlier if other is not taken]
        self._runs.append(taken)
        return taken
