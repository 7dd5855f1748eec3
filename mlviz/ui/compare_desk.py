"""One visitor's state on the page Compare. The Plan is the truth; widgets and the URL follow it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from mlviz.compare.comparison import Comparison
from mlviz.compare.leaderboard import Leaderboard
from mlviz.compare.plan import KEYS, MAX_SECONDS, USUAL_SPLITS, Plan
from mlviz.compare.sweep import Sweep
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import not_followed, read_experiment
from mlviz.runs.spread import Row
from mlviz.serving.jobs import Job
from mlviz.serving.worker import WORKER
from mlviz.ui.arrival import opened_a_link
from mlviz.ui.session import SESSION, Session, visitor_session
from mlviz.ui.widgets import UNSEEN_CHANGE

DESK = "compare"  # app.py knows this key too
FALLBACK = Experiment("wine", "lmnn")
MAX_KNOWN = 20_000
ONE_SPLIT = (
    "A drawing has one fixed split, and comparing needs repeated ones, so this shows wine. To "
    "compare two runs on your drawing, use Pin in the Playground."
)


class CompareDesk:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.address: dict[str, str] = {}  # as last written to the URL
        self.leaving_for: tuple[Experiment, str] | None = None  # a callback cannot leave the page
        self._known: dict[object, Row] = {}
        self._jobs: dict[str, tuple[Comparison, Job]] = {}  # the latest of each part
        self._upload = session.upload
        self.change(Plan(FALLBACK))
        self.edited = self.begun = False  # until begun, it would start from the Playground's data

    def change(self, plan: Plan) -> None:
        """What was revealed of the old results is hidden again for new ones."""
        self.plan, self.notices, self.reveal, self.edited = plan, list[str](), False, True
        self.begun = True
        if isinstance(plan.experiment.own, Drawing):
            self.plan, self.notices = Plan(FALLBACK, plan.part), [ONE_SPLIT]

    def start(self, experiment: Experiment) -> None:
        """A leaderboard that is soon done."""
        self.follow_upload()
        self.change(Plan(experiment))
        try:
            self.plan, notices = self.plan.made_quick()
        except InputError:
            return  # the page says why
        self.notices += notices

    def follow(self, query: Mapping[str, str]) -> None:
        notices, settings = list[str](), {k: v for k, v in query.items() if k not in KEYS}
        if "data" not in settings and "method" not in settings:
            settings["data"] = FALLBACK.data
        experiment = read_experiment(settings, notices, self.session.upload)
        self.change(Plan.read(experiment, query, notices))
        self.notices += not_followed(notices)
        self.edited = False

    def follow_upload(self) -> None:
        """Let go of every trace of an upload that was replaced or removed."""
        if (upload := self.session.upload) is self._upload:
            return
        for part in list(self._jobs):
            self.forget(part)
        self._upload, self._known, self.leaving_for = upload, {}, None
        self.change(Plan(FALLBACK))
        self.edited = self.begun = False

    def settle(self) -> None:
        """Spell out the defaults, so that the link and the widgets have them."""
        comparison, plan = self.plan.comparison, self.plan
        if isinstance(comparison, Leaderboard) and not plan.methods:
            self.plan = replace(plan, methods=comparison.methods)
        if isinstance(comparison, Sweep) and not plan.axes:
            self.plan = replace(plan, axes=comparison.axes)

    def job(self) -> Job:
        """That of the plan; any other waits. Raises InputError if it cannot be afforded."""
        self.rest()
        comparison = self.plan.comparison
        if comparison.id not in self._jobs or self._jobs[comparison.id][0] != comparison:
            comparison.check(MAX_SECONDS)
            self._known = self._known if len(self._known) < MAX_KNOWN else {}
            for earlier, job in self._jobs.values():
                self._known |= earlier.measured(job.rows)
            known = {key: self._known[key] for key in comparison.keys if key in self._known}
            self._jobs[comparison.id] = (
                comparison,
                Job(WORKER.updates(partial(comparison.run, known))),
            )
        return self._jobs[comparison.id][1]

    def rest(self) -> None:
        for _, job in self._jobs.values():
            job.leave()

    def forget(self, part: str) -> None:
        if part in self._jobs:
            comparison, job = self._jobs.pop(part)
            job.stop()
            self._known |= comparison.measured(job.rows)

    def open(self, part: str) -> None:
        self.change(self.plan.opened(part))


def visitor_desk() -> CompareDesk:
    if DESK not in st.session_state:
        st.session_state[DESK] = CompareDesk(visitor_session())
    return st.session_state[DESK]


def current_desk() -> CompareDesk:
    """The visitor's desk, following the URL if they opened another one."""
    st.session_state[UNSEEN_CHANGE] = False
    query, cold = st.query_params.to_dict(), SESSION not in st.session_state
    desk, opened = visitor_desk(), opened_a_link()
    desk.follow_upload()
    # Leaving another page while it works can bring its query along.
    ours = query.get("part") in USUAL_SPLITS
    if cold or (ours and opened and query != desk.address and not desk.edited):
        desk.follow(query)
    elif not desk.begun:
        desk.start(desk.session.experiment)
    with suppress(InputError):  # the page says why
        desk.settle()
    edited, desk.edited, desk.address = desk.edited, False, desk.plan.query()
    if edited or query != desk.address:
        st.query_params.from_dict(desk.address)
    return desk
