"""One visitor's state on a page of studies: which is open, its settings, and its results so far."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import streamlit as st

from mlviz.errors import InputError
from mlviz.knobs import Knob, Value, knobs_of, spell
from mlviz.runs.link import TIMELINE, not_followed
from mlviz.serving.jobs import Job
from mlviz.serving.worker import WORKER
from mlviz.studies.base import Study
from mlviz.ui.arrival import opened_a_link
from mlviz.ui.widgets import UNSEEN_CHANGE

MAX_JOBS = 8
PLACE = ("step", "test")  # the keys that a player writes into the URL by itself


class Desk:
    """Studies that share a knob's name share its value."""

    def __init__(self, studies: Sequence[type[Study]]) -> None:
        self.studies = {study.id: study for study in studies}
        self.part = studies[0].id
        self.values: dict[str, Value] = {}
        self.place: dict[str, Any] | None = None  # from a link, until a player takes it
        self.notices: list[str] = []
        self.address: dict[str, str] = {}  # as last written to the URL
        self.edited = False
        self._jobs: OrderedDict[Study, Job] = OrderedDict()

    @property
    def knobs(self) -> Mapping[str, Knob]:
        return knobs_of(self.studies[self.part])

    def value(self, name: str) -> Value:
        knob = self.knobs[name]
        chosen = self.values.get(name, knob.default)
        return chosen if knob.allows(chosen, widget=True) else knob.default

    def study(self) -> Any:
        return self.studies[self.part](**{name: self.value(name) for name in self.knobs})

    def open(self, part: str) -> None:
        self.part, self.notices, self.edited = part, [], True

    def change(self, knob: Knob, value: Value) -> None:
        # What was revealed of the old results is hidden again for new ones.
        for field in fields(self.study()):
            if not field.compare:
                self.values.pop(field.name, None)
        self.values[knob.name], self.notices, self.edited = value, [], True

    def query(self) -> dict[str, str]:
        changed = [name for name, knob in self.knobs.items() if self.value(name) != knob.default]
        return {"part": self.part} | {name: spell(self.value(name)) for name in changed}

    def follow(self, query: Mapping[str, str]) -> None:
        """Whatever cannot be used gives a notice, and its default."""
        notices, self.values, self.place = [], {}, {}
        self.part = query.get("part", first := next(iter(self.studies))).lower()
        if self.part not in self.studies:
            notices.append(
                f"part must be one of {', '.join(self.studies)}, not {self.part[:40]!r}."
            )
            self.part = first
        for name, text in query.items():
            try:
                if name in self.knobs:
                    self.values[name] = self.knobs[name].parse(text, widget=True)
                elif name in PLACE:
                    self.place[name] = TIMELINE["step"].parse(text)
                elif name != "part":
                    known = ", ".join(self.knobs)
                    notices.append(
                        f"There is no setting {name[:40]!r} here. The settings are {known}."
                    )
            except InputError as error:
                notices.append(str(error))
        self.notices = not_followed(notices)

    def rest(self) -> None:
        """Let every job wait, until it is watched again."""
        for job in self._jobs.values():
            job.leave()

    def job(self, study: Study) -> Job:
        if study not in self._jobs:
            self._jobs[study] = Job(WORKER.updates(study.run))
            if len(self._jobs) > MAX_JOBS:
                self._jobs.popitem(last=False)
        self._jobs.move_to_end(study)
        return self._jobs[study]

    def forget(self, study: Study) -> None:
        self._jobs.pop(study, None)


def current_desk(page: str, studies: Sequence[type[Study]]) -> Desk:
    """The visitor's desk, following the URL if they opened another one."""
    st.session_state[UNSEEN_CHANGE] = False
    query = st.query_params.to_dict()
    settings = {name: text for name, text in query.items() if name not in PLACE}
    if new := page not in st.session_state:
        st.session_state[page] = Desk(studies)
    desk: Desk = st.session_state[page]
    another = opened_a_link() and settings != desk.address
    # Leaving the Playground or Compare while it works can bring its query along.
    if query and "method" not in query and (new or (another and not desk.edited)):
        desk.follow(query)
    edited, desk.edited, desk.address = desk.edited, False, desk.query()
    if edited or settings != desk.address:
        st.query_params.from_dict(desk.address)
    return desk
