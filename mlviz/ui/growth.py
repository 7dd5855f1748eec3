"""The player on the High p page. It follows the page's desk, and not the Playground's session."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mlviz.player.scene import BaseScene
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import Link
from mlviz.runs.recording import Recording
from mlviz.runs.view import View
from mlviz.studies.figures.growth import GrowthScene
from mlviz.studies.figures.high_p import trade_off
from mlviz.studies.growth_run import GrowthRun
from mlviz.studies.high_p import Growth
from mlviz.ui.desk import Desk
from mlviz.ui.playback import show_player
from mlviz.ui.session import Session
from mlviz.ui.study_page import show_report
from mlviz.ui.turns import prepare


class GrowthSession(Session):
    def __init__(self, desk: Desk) -> None:
        self.desk, self.study, self._query = desk, desk.study(), desk.query()
        super().__init__(Link(self.study.experiment(), View(), None, None, []))
        self.notices = desk.notices

    def keep_up(self) -> None:
        """With the desk's settings, and with the place that a link gave."""
        desk = self.desk
        with self.lock:
            if (study := desk.study()) != self.study:
                super().edit(study.experiment())
            self.study, self._query, self.notices = study, desk.query(), desk.notices
            if desk.place is not None:
                self.step, self.view = desk.place.get("step"), View(test=desk.place.get("test"))
                desk.place = None

    def edit(self, experiment: Experiment) -> None:
        """The player changes only the limit."""
        self.desk.change(self.desk.knobs["max_iter"], experiment["max_iter"])
        self.keep_up()

    @property
    def run_key(self) -> str:
        return urlencode(self._query)

    @property
    def link(self) -> str:
        return self.run_key + ("" if self.view.test is None else f"&test={self.view.test}")

    def _new_run(self) -> GrowthRun:
        return GrowthRun(self.experiment)

    def _new_scene(self, run: Recording[Any]) -> BaseScene:
        assert isinstance(run, GrowthRun)
        return GrowthScene(run, self.view)


def show(desk: Desk) -> None:
    study: Growth = desk.study()
    with st.container(key="preparing"), st.spinner("Reading the data…"):
        if "growth" not in st.session_state:
            st.session_state["growth"] = GrowthSession(desk)
        session: GrowthSession = st.session_state["growth"]
        session.keep_up()
        prepare(session)
        n = len(session.ensure_run().split.train.y)
    show_player(session, "growth-player")
    show_report(trade_off(n), study)
