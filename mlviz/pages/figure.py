"""The page /figure: some panels and knobs of one run, and nothing else."""

from collections.abc import Collection, Mapping
from typing import Any

from mlviz.classroom.course_data import served_data
from mlviz.figures.style import Json
from mlviz.knobs import in_effect
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Query
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.playground import FRONT_PAGE
from mlviz.pages.visitor import Visitor
from mlviz.player.scene import PANELS, TOP_PANELS
from mlviz.player.state import SceneSpec
from mlviz.runs.link import Link, not_followed, read_link
from mlviz.words import listed

KEYS = ("panels", "controls")  # the others are the Playground's
MAX_PANELS = 4


class Figure(PlayerPage):
    path = "figure"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        rest = {key: text for key, text in query.items() if key not in KEYS}
        named = "data" in rest or "method" in rest
        self.link = read_link(rest if named else FRONT_PAGE.spelled() | rest, course=served_data())
        faults = list(self.link.notices)
        self.panels = _names(query, "panels", PANELS, faults) or TOP_PANELS[:2]
        self.controls = _names(query, "controls", self.link.experiment.knobs, faults)
        if len(self.panels) > MAX_PANELS:
            faults.append(f"A figure has at most {MAX_PANELS} panels.")
            self.panels = self.panels[:MAX_PANELS]
        self.notices = not_followed(faults)

    def query_for(self, link: Link) -> Query:
        chosen = {"panels": ",".join(self.panels), "controls": ",".join(self.controls)}
        return {key: names for key, names in chosen.items() if names} | link.query()

    def remember(self) -> None:
        """Nothing leads back to a figure."""

    def scene_spec(self) -> SceneSpec:
        link = self.link
        return SceneSpec(link.experiment, link.view, link.pinned, self.panels, (FRONT_PAGE,))

    def main(self) -> list[Json]:
        return [el.box("figure", [self._knobs(), self.show_player()])]

    def ways_out(self) -> list[Json]:
        return [el.box("figure", [self._knobs()])]

    def _knobs(self) -> Json:
        experiment = self.link.experiment
        active = {
            knob.name: knob for knob in in_effect(experiment.knobs.values(), experiment.__getitem__)
        }
        controls = (el.knob_control(active[n], experiment[n]) for n in self.controls if n in active)
        return el.box("figure-knobs", controls)

    def on_set(self, name: str, value: Any) -> Outcome:
        return self.set_for_both(name, value)


def _names(
    query: Mapping[str, str], key: str, known: Collection[str], faults: list[str]
) -> tuple[str, ...]:
    """Those of a list with commas that are known, once each."""
    given = dict.fromkeys(filter(None, map(str.strip, query.get(key, "").split(","))))
    if unknown := [name for name in given if name not in known]:
        faults.append(f"{key} must be among {', '.join(known)}, not {listed(unknown, 2)}.")
    return tuple(name for name in given if name in known)
