"""Where a visitor is in the course. The URL follows it, as in the Playground."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mlviz.classroom.lessons import Lesson, course
from mlviz.player.excerpt import Excerpt
from mlviz.player.playable import Playable
from mlviz.player.scene import Scene
from mlviz.player.side_by_side import SideBySideScene
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import Link, experiment_part, read_link, write_runs
from mlviz.runs.recording import Recording
from mlviz.runs.run import Run
from mlviz.ui.arrival import opened_a_link
from mlviz.ui.session import Session
from mlviz.ui.widgets import UNSEEN_CHANGE

DESK = "lessons"
KEYS = ("lesson", "run", "present")  # the others are the Playground's


class LessonSession(Session):
    def __init__(self, desk: "LessonDesk", run: str, link: Link) -> None:
        self.desk, self.lesson, self.run = desk, desk.lesson, run
        self.spec = desk.lesson.runs[run]
        self.panels = self.spec.panels or desk.lesson.spec.panels
        super().__init__(link)
        self.address = write_runs(self.experiment, self.pinned)

    @property
    def run_key(self) -> str:
        return f"{urlencode(self.desk.place())}&{super().run_key}"

    @property
    def link(self) -> str:
        return f"{urlencode(self.desk.place())}&{super().link}"

    def _is_common(self, experiment: Experiment) -> bool:
        return any(experiment == link.experiment for link in self.lesson.links.values())

    def _new_scene(self, run: Recording[Any]) -> Playable:
        return Excerpt(super()._new_scene(run), self.panels)

    def _twin(self, pinned: Run, scene: Scene) -> Playable:
        return SideBySideScene(pinned, scene, self.panels)


class LessonDesk:
    def __init__(self) -> None:
        self.guesses: dict[str, int | None] = {}  # by lesson, once it is revealed
        self.presenting = False
        self.open(next(iter(course())))
        self.edited = False

    def open(self, lesson: str) -> None:
        """With its cover on, so that it can be asked again."""
        self.lesson: Lesson = course()[lesson]
        self.session: LessonSession | None = None
        self.edited, self.notice = True, ""

    def neighbour(self, offset: int) -> str | None:
        ids = list(course())
        place = ids.index(self.lesson.id) + offset
        return ids[place] if 0 <= place < len(ids) else None

    def reveal(self, guess: int | None) -> None:
        self.guesses[self.lesson.id] = guess
        self.show(next(iter(self.lesson.shown)))

    def show(self, run: str, link: Link | None = None) -> None:
        drawn = self.session is not None and self.session.drawn
        self.session, self.edited = LessonSession(self, run, link or self.lesson.link(run)), True
        self.session.drawn = drawn

    def present(self, on: bool) -> None:
        self.presenting, self.edited = on, True

    def place(self) -> dict[str, str]:
        run = {"run": self.session.run} if self.session else {}
        return {"lesson": self.lesson.id, **run} | ({"present": "true"} if self.presenting else {})

    def address(self) -> dict[str, str]:
        return self.place() | (self.session.address if self.session else {})

    def follow(self, query: dict[str, str]) -> None:
        lesson, run = query["lesson"], query.get("run")
        self.open(lesson if lesson in course() else next(iter(course())))
        self.presenting = query.get("present") == "true"
        if lesson not in course():
            self.notice = f"There is no lesson {lesson[:40]!r}. This is the first."
        elif run in self.lesson.shown:
            rest = {key: text for key, text in query.items() if key not in KEYS}
            self.show(run, read_link(rest) if "method" in rest else None)
        self.edited = False


def current_desk() -> LessonDesk:
    st.session_state[UNSEEN_CHANGE] = False
    query, opened = st.query_params.to_dict(), opened_a_link()
    desk: LessonDesk = st.session_state.get(DESK) or st.session_state.setdefault(DESK, LessonDesk())
    session = desk.session
    edited = desk.edited or (session is not None and session.edited)
    if opened and "lesson" in query and not edited and experiment_part(query) != desk.address():
        desk.follow(query)
    desk.edited, whole = False, desk.place()
    if session := desk.session:
        session.edited, session.address = False, write_runs(session.experiment, session.pinned)
        whole |= session.query()
    if edited or experiment_part(query) != desk.address():
        st.query_params.from_dict(whole)
    return desk
