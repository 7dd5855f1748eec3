"""The page Lessons: the index; a question with a cover on; and then the player."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

from mlviz.classroom.course_data import served_data
from mlviz.classroom.figures.lesson import cover
from mlviz.classroom.lessons import course, numbered_titles
from mlviz.figures.style import Json
from mlviz.knobs import spell
from mlviz.pages import elements as el
from mlviz.pages.course_index import course_index, thumbnails_due
from mlviz.pages.page import Outcome, Query
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.visitor import PLAYGROUND, Visitor
from mlviz.player.reports import report_element
from mlviz.player.state import SceneSpec
from mlviz.runs.link import Link, not_followed, read_link

KEYS = ("lesson", "run", "present", "text")  # the others are the Playground's


class Lessons(PlayerPage):
    path = "lessons"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        wanted = query.get("lesson", "")
        self.at_index, self.presenting = wanted not in course(), query.get("present") == "true"
        self.with_text = self.presenting and query.get("text") == "true"
        if self.at_index:
            self.notices += [f"There is no lesson {wanted[:40]!r}. Here are all."] * bool(wanted)
            wanted, query = next(iter(course())), {}
        self.lesson = course()[wanted]
        self.run = query["run"] if query.get("run") in self.lesson.shown else None  # None: covered
        rest = {key: text for key, text in query.items() if key not in KEYS}
        self.link = self.lesson.link(self.run or next(iter(self.lesson.shown)))
        if self.run and "method" in rest:
            details = {"details": spell(self.link.view.details)}
            self.link = read_link(details | rest, course=served_data())
            self.notices += not_followed(self.link.notices)

    @property
    def changed(self) -> bool:
        """Whether the picture is of other settings than the lesson's numbers."""
        return bool(self.run and self.link.experiment != self.lesson.links[self.run].experiment)

    def final_error(self) -> float | None:
        """The validation error at the end of the run on screen, if that is at hand."""
        if (spec := self.scene_spec()) is None:
            return None
        with self.player.held(spec):
            run = self.player.shown_run(spec.experiment)
            error = run.curve[-1].validation_error if run and run.stop else math.nan
        return None if math.isnan(error) else error

    def _place(self, lesson: str = "", run: str | None = None) -> Query:
        switches = {"present": self.presenting, "text": self.with_text and bool(run)}
        place = {"lesson": lesson, "run": run} | {k: "true" * on for k, on in switches.items()}
        return {key: text for key, text in place.items() if text}

    def query_for(self, link: Link) -> Query:
        if self.run is None:
            return self._place("" if self.at_index else self.lesson.id)
        # Left out, it would be read as the lesson's own choice.
        details = {"details": "false"} if self.lesson.link(self.run).view.details else {}
        return self._place(self.lesson.id, self.run) | details | link.query()

    def remember(self) -> None:
        """The navigation always leads to the index."""

    def scene_spec(self) -> SceneSpec | None:
        return self.lesson.scene_spec(self.run, self.link) if self.run else None

    def _record(self) -> str:
        """Each person who signs in has their own, since they may share a browser."""
        if (signed_in := self.visitor.signed_in()) is None:
            return ""
        who = signed_in.student.id if signed_in.student else "teacher"
        return hashlib.sha256(who.encode()).hexdigest()[:16]

    def main(self) -> list[Json]:
        if self.at_index:
            return self._index()
        if self.run:
            still = "still " * (not self.lesson.runs[self.run].timeline)
            return [el.box(f"{still}lesson-player", [self.show_player()])]
        picture = cover(self.link)
        return [el.box("cover", [report_element(picture, self.lesson.id)])] if picture else []

    def _index(self) -> list[Json]:
        self.refresh_seconds = 0.4 if thumbnails_due() else None
        return course_index(self._url, self._record())

    def _url(self, lesson: str) -> str:
        return el.url(self.path, self._place(lesson))

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        lesson, revealed = "" if self.at_index else self.lesson.id, bool(self.run)
        place = {"type": "place", "lesson": lesson, "run": self.run, "record": self._record()}
        if self.at_index:
            return {"top": [el.box("at-index heading", [place])]}
        looks = {"presenting": self.presenting, "with-text": self.with_text, "uncovered": revealed}
        look = " ".join([*(name for name, on in looks.items() if on), "heading"])
        title = el.text(numbered_titles()[lesson], "title")
        slots = {"top": [el.box(look, [place, title])], "turn": [self._turn()]}
        if self.run:
            return slots | {
                "controls": [self._controls(self.run)],
                "onward": self._onward(self.run),
            }
        reveal = el.button(
            "Reveal the answer", action=el.action("run"), look="primary", shortcut="a"
        )
        return slots | {"reveal": [el.box("row", [reveal])]}

    def _turn(self) -> Json:
        def turn(label: str, offset: int, key: str) -> Json:
            at_end = self._beside(offset) is None
            return el.button(label, action=el.action("turn", label), disabled=at_end, shortcut=key)

        def switch(label: str, name: str, on: bool, key: str, **more: Any) -> Json:
            return el.button(label, action=el.action("switch", name, not on), shortcut=key, **more)

        text = switch("Text", "text", self.with_text, "t", pressed=self.with_text)
        present = "Stop presenting" if self.presenting else "Present"
        return el.box("turn", [
            el.button("All lessons", action=el.action("index")),
            turn("Previous", -1, "PageUp"),
            turn("Next", 1, "PageDown"),
            *[text] * bool(self.presenting and self.run),
            switch(present, "present", self.presenting, "f", look="present"),
        ])  # fmt: skip

    def _controls(self, run: str) -> Json:
        shown, experiment = self.lesson.shown, self.link.experiment
        names = (name for name in self.lesson.runs[run].controls if name in experiment.knobs)
        return el.box("lesson-controls", [
            *[el.tabs("Show", shown, run, "run")] * (len(shown) > 1),
            *(el.knob_control(experiment.knobs[name], experiment[name]) for name in names),
        ])  # fmt: skip

    def _onward(self, run: str) -> list[Json]:
        """To the lesson's next picture, and from its last to the next lesson."""
        runs, ids = list(self.lesson.shown), list(course())
        later_runs, later = runs[runs.index(run) + 1 :], ids[ids.index(self.lesson.id) + 1 :]
        label, action = "Back to all lessons", el.action("index")
        if later_runs:
            label = f"Now see: {self.lesson.shown[later_runs[0]]}"
            action = el.action("run", value=later_runs[0])
        elif later and course()[later[0]].spec.further == self.lesson.spec.further:
            label, action = "On to the next lesson", el.action("turn", "Next")
        onward = el.button(label, action=action, look="primary")
        leave = el.button("Open in the Playground", action=el.action("playground"), look="quiet")
        return [el.box("row", [onward, leave])]

    def on_index(self, _: str, __: Any) -> Outcome:
        return Outcome(self._place())

    def on_turn(self, way: str, _: Any) -> Outcome:
        return Outcome(self._beside(1 if way == "Next" else -1) or self.query(), seeks=True)

    def _beside(self, offset: int) -> Query | None:
        """Another lesson, with its cover on. In Present, first this one's other pictures."""
        runs, ids = [None, *self.lesson.shown], list(course())
        if self.presenting and 0 <= (at := runs.index(self.run) + offset) < len(runs):
            return self._place(self.lesson.id, runs[at])
        at = ids.index(self.lesson.id) + offset
        return self._place(ids[at]) if 0 <= at < len(ids) else None

    def on_run(self, _: str, run: Any) -> Outcome:
        shown = self.lesson.shown
        place = self._place(self.lesson.id, run if run in shown else next(iter(shown)))
        return Outcome(place, seeks=True)

    def on_switch(self, name: str, on: Any) -> Outcome:
        return Outcome(self.query() | {"text" if name == "text" else "present": "true" * bool(on)})

    def on_set(self, name: str, value: Any) -> Outcome:
        return self.set_for_both(name, value)

    def on_playground(self, _: str, __: Any) -> Outcome:
        return Outcome(self.link.query(), path=PLAYGROUND)
