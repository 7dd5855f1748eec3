"""The page Lessons: a question with a cover on, and then the player."""

from collections.abc import Mapping
from typing import Any

from mlviz.classroom.figures.lesson import cover
from mlviz.classroom.lessons import course
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Query, setting
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.visitor import PLAYGROUND, Visitor
from mlviz.player.reports import report_element
from mlviz.player.state import SceneSpec
from mlviz.runs.link import Link, not_followed, read_link

KEYS = ("lesson", "run", "present")  # the others are the Playground's


class Lessons(PlayerPage):
    path = "lessons"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        first = next(iter(course()))
        if (wanted := query.get("lesson", first)) not in course():
            self.notices.append(f"There is no lesson {wanted[:40]!r}. This is the first.")
            wanted, query = first, {"present": query.get("present", "")}
        self.lesson, self.presenting = course()[wanted], query.get("present") == "true"
        self.run = query["run"] if query.get("run") in self.lesson.shown else None  # None: covered
        rest = {key: text for key, text in query.items() if key not in KEYS}
        self.link = self.lesson.link(self.run or next(iter(self.lesson.shown)))
        if self.run and "method" in rest:
            self.link = read_link(rest)
            self.notices += not_followed(self.link.notices)

    def _place(self, lesson: str, run: str | None = None) -> Query:
        return (
            {"lesson": lesson}
            | ({"run": run} if run else {})
            | ({"present": "true"} if self.presenting else {})
        )

    def query_for(self, link: Link) -> Query:
        return self._place(self.lesson.id, self.run) | (link.query() if self.run else {})

    def scene_spec(self) -> SceneSpec | None:
        if self.run is None:
            return None
        link, lesson = self.link, self.lesson
        panels = lesson.runs[self.run].panels or lesson.spec.panels
        shared = tuple(each.experiment for each in lesson.links.values())
        return SceneSpec(link.experiment, link.view, link.pinned, panels, shared)

    def main(self) -> list[Json]:
        return [el.box("lesson-player", [self.show_player()])] if self.run else []

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        if self.run:
            return {"top": [self._heading(), self._controls(self.run)]}
        picture = cover(self.link)
        reveal = el.button(
            "Reveal the answer", action=el.action("run"), look="primary", shortcut="a"
        )
        return {
            "top": [self._heading()],
            "reveal": [el.box("row", [reveal])],
            "cover": [report_element(picture, self.lesson.id)] if picture else [],
        }

    def _heading(self) -> Json:
        titles = {
            id: f"{at}. {lesson.title}" for at, (id, lesson) in enumerate(course().items(), 1)
        }
        place = list(titles).index(self.lesson.id)
        buttons = (el.button(title, action=el.action("lesson", id)) for id, title in titles.items())
        present = "Stop presenting" if self.presenting else "Present"

        def turn(label: str, offset: int, key: str) -> Json:
            at_end = not 0 <= place + offset < len(titles)
            return el.button(label, action=el.action("turn", label), disabled=at_end, shortcut=key)

        return el.box("presenting heading" if self.presenting else "heading", [
            el.text(titles[self.lesson.id], "title"),
            el.dialog("All lessons", "All lessons", [el.box("family", buttons)]),
            turn("Previous", -1, "PageUp"),
            turn("Next", 1, "PageDown"),
            el.button(present, action=el.action("present", "", not self.presenting), shortcut="f"),
        ])  # fmt: skip

    def _controls(self, run: str) -> Json:
        shown, experiment = self.lesson.shown, self.link.experiment
        names = (name for name in self.lesson.runs[run].controls if name in experiment.knobs)
        return el.box("lesson-controls", [
            *[el.tabs("Show", shown, run, "run")] * (len(shown) > 1),
            *(el.knob_control(experiment.knobs[name], experiment[name]) for name in names),
            el.button("Open in the Playground", action=el.action("playground"), look="quiet"),
        ])  # fmt: skip

    def on_lesson(self, lesson: str, _: Any) -> Outcome:
        """With its cover on, so that it can be asked again."""
        return Outcome(self._place(lesson))

    def on_turn(self, way: str, _: Any) -> Outcome:
        ids = list(course())
        place = ids.index(self.lesson.id) + (1 if way == "Next" else -1)
        return Outcome(self._place(ids[place]) if 0 <= place < len(ids) else self.query())

    def on_run(self, _: str, run: Any) -> Outcome:
        shown = self.lesson.shown
        return Outcome(self._place(self.lesson.id, run if run in shown else next(iter(shown))))

    def on_present(self, _: str, presenting: Any) -> Outcome:
        return Outcome(self.query() | {"present": "true" * bool(presenting)})

    def on_set(self, name: str, value: Any) -> Outcome:
        """A pinned run follows a change of the data, so that the two stay comparable."""
        change, pinned = setting(self.link.experiment.knobs, name, value), self.link.pinned
        if pinned and name in pinned.knobs.keys() - pinned.method_knobs:
            pinned = pinned.with_settings(change)
        link = self.link.showing(self.link.experiment.with_settings(change))
        return Outcome(self.query_for(link._replace(pinned=pinned)))

    def on_playground(self, _: str, __: Any) -> Outcome:
        return Outcome(self.link.query(), path=PLAYGROUND)
