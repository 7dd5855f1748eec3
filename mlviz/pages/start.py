"""The page Start: a story, one scene at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mlviz.classroom.course_data import served_data
from mlviz.classroom.story import START, stories
from mlviz.figures.style import Json
from mlviz.knobs import spell
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Query
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.playground import FRONT_PAGE
from mlviz.pages.visitor import PLAYGROUND, Visitor
from mlviz.player.state import SceneSpec
from mlviz.player.story_scene import Elements
from mlviz.runs.link import Link, not_followed, read_link

KEYS = ("story", "scene")  # the others are the Playground's


class Start(PlayerPage):
    """A scene's address has only what the reader has changed of its run."""

    path = "start"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        if (wanted := query.get("story", START)) not in stories():
            self.notices.append(f"There is no story {wanted[:40]!r}. This is Start here.")
            wanted, query = START, {}
        self.story = stories()[wanted]
        numbers = [str(at + 1) for at in range(len(self.story.spec.scenes))]
        if (number := query.get("scene", "1")) not in numbers:
            self.notices.append(f"The scenes are numbered from 1 to {len(numbers)}.")
            number, query = "1", {}
        self.place = numbers.index(number)
        self.scene = self.story.spec.scenes[self.place]
        self.own = self.story.links[self.scene.run]
        changes = {key: text for key, text in query.items() if key not in KEYS}
        self.still = "timeline" not in self.scene.show
        self.plays = not self.still and "step" not in changes
        fixed = {"data": self.own.experiment.data, "method": self.own.experiment.method}
        self.link = read_link(
            self.own.query() | changes | fixed | ({"step": "0"} if self.plays else {}),
            course=served_data(),
        )
        self.notices += not_followed(self.link.notices)

    def _address(self, place: int) -> Query:
        return ({} if self.story.id == START else {"story": self.story.id}) | {
            "scene": f"{place + 1}"
        }

    def query_for(self, link: Link) -> Query:
        own, experiment = self.own.query(), link.experiment
        # A knob that is back at its default must say so, or the run's own value would return.
        defaults = {name: spell(experiment[name]) for name in own if name in experiment.knobs}
        changed = {
            key: text for key, text in (defaults | link.query()).items() if own.get(key) != text
        }
        step = {} if link.step is None else {"step": str(link.step)}  # the player reads it there
        return self._address(self.place) | changed | step

    def scene_spec(self) -> SceneSpec:
        shared, show = tuple(link.experiment for link in self.story.links.values()), self.scene.show
        return SceneSpec(
            self.link.experiment, replace(self.link.view, why=False), shared=shared,
            new_scene=Elements(frozenset(show)), variant=",".join(show),
        )  # fmt: skip

    def main(self) -> list[Json]:
        place = {"type": "place", "scene": self.place}
        return [el.box("story-page", [place, self._words(), self.show_player()])]

    def ways_out(self) -> list[Json]:
        return self._buttons()

    def _words(self) -> Json:
        count = len(self.story.spec.scenes)
        return el.box("story-words", [
            el.text(f"{self.story.title} · {self.place + 1} of {count}", "caption"),
            el.text(self.scene.title, "title"),
            el.prose(self.story.text(self.place)),
            el.box("story-buttons", self._buttons()),
        ])  # fmt: skip

    def _buttons(self) -> list[Json]:
        last = self.place == len(self.story.spec.scenes) - 1
        back = el.button(
            "Back", action=el.action("turn", "back"), disabled=not self.place, shortcut="PageUp"
        )
        onward = el.button(
            self.scene.button, action=el.action("turn", "on"), look="primary", shortcut="PageDown"
        )
        helper = el.button("Show me", action=el.action("solution"))
        lessons = el.link("Go on with the lessons", el.url("lessons"))
        solution = self.story.links.get(self.scene.solution, self.link)
        return [
            back,
            *[helper] * (solution.experiment != self.link.experiment),
            onward,
            *[lessons] * last,
        ]

    def on_turn(self, way: str, _: Any) -> Outcome:
        """What the reader has set stays, for as long as the scenes share a run."""
        scenes, place = self.story.spec.scenes, max(self.place + (1 if way == "on" else -1), 0)
        if place == len(scenes):
            return Outcome(FRONT_PAGE.spelled() | {"step": "0"}, path=PLAYGROUND)
        link = self.link
        if way == "on" and link.experiment == self.own.experiment:  # what follows builds on it
            link = self.story.links.get(self.scene.solution, link)
        kept = self.query_for(link._replace(step=self.own.step))
        if scenes[place].run != self.scene.run:
            return Outcome(self._address(place))
        if not self.still:  # the run has been played, and is not played again
            kept["step"] = str(
                self.own.experiment.limit if self.own.step is None else self.own.step
            )
        return Outcome(kept | self._address(place))

    def on_solution(self, _: str, __: Any) -> Outcome:
        return Outcome(self.query_for(self.story.links.get(self.scene.solution, self.link)))
