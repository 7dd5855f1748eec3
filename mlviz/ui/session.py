"""One visitor's state. The Experiment here is the truth; widgets and the URL follow it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import starter
from mlviz.errors import InputError
from mlviz.export.saved import SavedRun
from mlviz.player.blank_scene import BlankScene
from mlviz.player.playable import Playable
from mlviz.player.scene import Scene, possible_view
from mlviz.player.shared_runs import common_run, holding
from mlviz.player.side_by_side import SideBySideScene
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_playable
from mlviz.runs.link import Link, experiment_part, not_followed, read_link, write_link, write_runs
from mlviz.runs.recording import Recording
from mlviz.runs.run import Run
from mlviz.runs.view import View
from mlviz.ui.arrival import opened_a_link
from mlviz.ui.edits import History
from mlviz.ui.widgets import UNSEEN_CHANGE

SESSION = "session"


class Session:
    def __init__(self, link: Link) -> None:
        # An interrupted script goes on for a moment beside its successor.
        self.lock = threading.RLock()
        self.address: dict[str, str] = {}  # the runs, as last written to the URL
        self.edited = False
        self.drawn = False  # whether the player has been heard from
        self.formula = ""
        self.weighed = "", False  # a run's key, and whether it is a heavy one
        self.upload: Upload | None = None
        self.saved: SavedRun | None = None  # until its replay has been checked against it
        self.drawing = starter()  # the latest, which waits here while other data are shown
        self.history = History()
        self._run: Recording[Any] | None = None
        self._pinned_run: Run | None = None
        self._scene: Playable | None = None
        self.follow(link)

    def follow(self, link: Link) -> None:
        self.experiment, self.view, self.step, self.phase, notices, self.pinned = link
        self.notices = not_followed(notices)
        self._scene = self.saved = None
        self._keep_own_data()

    def edit(self, experiment: Experiment) -> None:
        """Change the experiment, keeping as much of the view as still makes sense."""
        with self.lock:
            view = replace(self.view, test=None)
            if experiment.own != self.experiment.own:
                view = replace(view, point=None, x=None, y=None)
            if experiment.data != self.experiment.data:
                view = View(regions=view.regions, slow=view.slow, task=view.task)
            if experiment.method != self.experiment.method:
                view = replace(view, chart=0)
            self.experiment, self.view, self.step, self.phase = experiment, view, None, None
            self.notices, self.edited, self._scene, self.saved = [], True, None, None
            self._keep_own_data()

    def _keep_own_data(self) -> None:
        own = self.experiment.own
        self.drawing = own if isinstance(own, Drawing) else self.drawing
        if isinstance(own, Upload):
            self.set_upload(own)

    def set_upload(self, upload: Upload | None) -> None:
        """Let go of every trace of the earlier one."""
        with self.lock:
            earlier, self.upload = self.upload, upload
            if earlier in (None, upload):
                return
            if self.pinned and self.pinned.own is earlier:
                self.pin(None)
            if self.experiment.own is earlier:
                showcase = Experiment.showcase(self.experiment.method)
                self.edit(self.experiment.with_data(upload) if upload else showcase)
            if self._run and self._run.experiment.own is earlier:
                self.discard_run()

    def with_data(self, data: str) -> Experiment:
        """The experiment on a listed dataset, or on the visitor's drawing or upload."""
        own = {Drawing.id: self.drawing, Upload.id: self.upload}
        return self.experiment.with_data(own.get(data) or data)

    def pin(self, experiment: Experiment | None) -> None:
        with self.lock:
            self.edit(self.experiment)
            self.pinned, self._pinned_run = experiment, None

    @property
    def run_key(self) -> str:
        return urlencode(write_runs(self.experiment, self.pinned))

    @property
    def link(self) -> str:
        return urlencode(write_link(self.experiment, self.view, self.pinned))

    def query(self) -> dict[str, str]:
        step = {} if self.step is None else {"step": str(self.step)}
        return write_link(self.experiment, self.view, self.pinned) | step

    def ensure_run(self) -> Recording[Any]:
        """The run of the current experiment. Raises InputError if there can be none."""
        with self.lock:
            if self._run is None or not self._run.adopt(self.experiment):
                self.discard_run()
                self._run = self._new_run()
            return self._run

    def _new_run(self) -> Recording[Any]:
        return self._playable_run(self.experiment)

    def _playable_run(self, experiment: Experiment) -> Run:
        check_playable(experiment)
        return common_run(experiment) if self._is_common(experiment) else Run(experiment)

    def _is_common(self, experiment: Experiment) -> bool:
        """Whether many visitors are led to it."""
        return experiment == read_link({}).experiment

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other threads from this session, and other visitors from its common runs."""
        with self.lock:
            runs = (run for run in (self.experiment, self.pinned) if run and self._is_common(run))
            with holding(runs):
                yield

    @property
    def has_scene(self) -> bool:
        return self._scene is not None and self._scene.view == self.view

    def discard_run(self) -> None:
        self._run = self._scene = None

    def check_replay(self) -> None:
        """Once a saved run has been replayed to its step, say if that gave another result."""
        saved, run = self.saved, self._run
        if saved is None or not isinstance(run, Run):
            return
        if step := run.kept(min(saved.step, run.latest.iteration) if run.stop else saved.step):
            self.saved = None
            self.notices += filter(None, [saved.differs(step)])

    def scene(self) -> Playable:
        """Raises InputError if there is nothing to show. A drawing always has its canvas."""
        with self.lock:
            if self._scene is None or self._scene.view != self.view:
                try:
                    with self.held():
                        self._scene = self._new_scene(self.ensure_run())
                except InputError as error:
                    if not isinstance(self.experiment.own, Drawing):
                        raise
                    self._scene = BlankScene(self.experiment.own, self.view, str(error))
            return self._scene

    def _new_scene(self, run: Recording[Any]) -> Playable:
        assert isinstance(run, Run)
        self.view, notices = possible_view(run, self.view)
        self.notices += notices
        scene = Scene(run, self.view)
        if self.pinned is None:
            return scene
        try:
            if self._pinned_run is None or self._pinned_run.experiment != self.pinned:
                self._pinned_run = self._playable_run(self.pinned)
        except InputError as error:
            self.notices.append(f"The pinned run was left out. {error}")
            self.pinned = None
            return scene
        return self._twin(self._pinned_run, scene)

    def _twin(self, pinned: Run, scene: Scene) -> Playable:
        return SideBySideScene(pinned, scene)


def visitor_session() -> Session:
    """For pages other than the Playground, whose URLs say nothing about it."""
    if SESSION not in st.session_state:
        st.session_state[SESSION] = Session(read_link({}))
    return st.session_state[SESSION]


def open_in_playground(
    experiment: Experiment, saved: SavedRun | None = None, notice: str = ""
) -> None:
    """Leaves the current page. Not for use in a callback."""
    session = visitor_session()
    session.edit(experiment)
    session.notices += [notice] * bool(notice)
    session.saved, session.step = saved, saved.step if saved else None
    st.switch_page("pages/playground.py")


def current_session() -> Session:
    """The visitor's session, following the URL if they opened another one."""
    st.session_state[UNSEEN_CHANGE] = False
    query = st.query_params.to_dict()
    session: Session | None = st.session_state.get(SESSION)
    opened = opened_a_link()
    if session is None:
        session = st.session_state[SESSION] = Session(read_link(query))
    elif "part" in query:
        pass  # leaving a page of studies while it works can bring its query along
    elif opened and query and not session.edited and experiment_part(query) != session.address:
        with session.lock:
            session.follow(read_link(query, session.upload))
    # Only a new experiment makes a history entry. The player writes the rest of the URL in place.
    # After an edit `query` proves nothing: an earlier write may still be on its way to the browser.
    edited, session.edited = session.edited, False
    session.address = write_runs(session.experiment, session.pinned)
    if edited or experiment_part(query) != session.address:
        st.query_params.from_dict(session.query())
    return session
