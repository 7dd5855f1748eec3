"""The app's pages as the static site has them: with their words, and within a browser's means."""

import math
import time
from dataclasses import replace
from typing import Any

from mlviz.classroom.course_data import served_data
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages import lesson_words, reference_words
from mlviz.pages.course_index import course_index
from mlviz.pages.figure import Figure
from mlviz.pages.lessons import Lessons
from mlviz.pages.method_menu import method_menu
from mlviz.pages.page import Outcome, Query
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.playground import Playground
from mlviz.pages.reference import MENUS, Reference
from mlviz.pages.start import Start
from mlviz.pages.visitor import Visitor
from mlviz.player.state import SceneSpec
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.limits import alternatives, is_playable
from mlviz.site import words
from mlviz.site.live import LIVE_DATA, check_live, how_to_run, live_run, obstacle

PAGES = {
    "": f"{__name__}:SitePlayground",
    "start": f"{__name__}:SiteStart",
    "figure": f"{__name__}:SiteFigure",
    "lessons": f"{__name__}:SiteLessons",
    "reference": f"{__name__}:SiteReference",
    "code": "mlviz.site.code_page:Code",
}
SCORE_SECONDS = 0.2


class Recorder(Visitor):
    """The builder's visitor. It has numba and all the data, and so can show any run."""


class WithinMeans(PlayerPage):
    """What a browser cannot run is recorded without its controls, or else refused."""

    reason = ""  # why it is only a recording

    def scene_spec(self) -> Any:
        spec: SceneSpec | None = super().scene_spec()
        if spec is None or isinstance(self.visitor, Recorder):
            return spec
        return replace(spec, new_run=live_run)

    def show_player(self) -> Json:
        for experiment in self.scene_spec().experiments:
            try:
                if not isinstance(experiment.own, Drawing) or obstacle(experiment):
                    check_live(experiment)
            except InputError as error:
                if not isinstance(self.visitor, Recorder):
                    if not (obstacle(experiment) or is_playable(experiment)):
                        raise  # the app would refuse it too
                    raise InputError(f"{error} {how_to_run(self.link)}".replace("`", "")) from None
                self.reason, self.fixed = str(error), True
        return super().show_player()

    def main(self) -> list[Json]:
        shown = super().main()
        if not self.fixed:
            return shown
        note = f"**This is a recording.** {self.reason} {how_to_run(self.link)}"
        return [*shown, words.typeset(note, "recording")]


class SiteStart(WithinMeans, Start):
    pass


class SiteFigure(WithinMeans, Figure):
    pass


class SitePlayground(WithinMeans, Playground):
    def main(self) -> list[Json]:
        headline, player, *note = super().main()
        return [*(note or [headline]), player]

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        slots = super().slots(dialog)
        if self.fixed or obstacle(self.experiment):  # no knob would do anything
            data = el.text(f"Dataset: {self.experiment.source().name}", "strong")
            slots["sidebar"] = [
                data if self.experiment.data in LIVE_DATA else self._data_menu(),
                el.text("Method", "strong"),
                method_menu(self.experiment.method),
            ]
        if self.spec and (run := self.player.shown_run(self.experiment)):
            slots["words"] = words.of_playground(self.experiment, run.split)
        return slots

    def alternatives(self) -> dict[str, Experiment]:
        about = ENTRIES[self.experiment.entry]
        showcase = {f"Open {about.name}'s showcase": Experiment.showcase(about.id)}
        return showcase if obstacle(self.experiment) else alternatives(self.experiment, check_live)

    def _data_names(self) -> dict[str, str]:
        offered = (Drawing.id, *LIVE_DATA, *served_data(), self.experiment.data)
        return {key: name for key, name in super()._data_names().items() if key in offered}

    def _exports(self) -> list[Json]:
        more = "The app also exports the matrix, the curves, an animation and code."
        return [el.IMAGE_BUTTONS, words.typeset(f"{more} {how_to_run(self.link)}")]

    def on_showcase(self, of: str, _: Any) -> Outcome:
        """A recording has only its own view."""
        if (offer := self._showcases().get(of)) and obstacle(offer[1]):
            task = {"task": self.link.view.task} if of == "task" else {}
            return Outcome(offer[1].spelled() | task)
        return super().on_showcase(of, _)

    def on_alternative(self, label: str, _: Any) -> Outcome:
        if (other := self.alternatives().get(label)) and obstacle(other):
            return Outcome(other.spelled())
        return super().on_alternative(label, _)


class SiteLessons(WithinMeans, Lessons):
    def _index(self) -> list[Json]:
        return course_index(self._url, self._record(), in_app=False)

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        slots = super().slots(dialog)
        if self.at_index:
            return slots
        if self.run is None:
            return slots | {"words": words.of_question(self.lesson, slots.pop("reveal"))}
        if self.fixed:
            for box, kept in ((slots["controls"][0], "tabs"), (slots["onward"][0], "primary")):
                box["children"] = [item for item in box["children"] if item.get("look") == kept]
        run = self.spec and self.player.shown_run(self.link.experiment)
        if run and lesson_words.needs_score(self, self.run):
            run.advance(math.inf, time.monotonic() + SCORE_SECONDS)
            self.refresh_seconds = None if run.stop else 0.5
        return slots | {"words": words.of_answer(self, self.run, slots.pop("onward"))}


class SiteReference(Reference):
    def query(self) -> Query:
        """Only the open tab's choice, or every combination would need a recording."""
        kept = ("tab", *MENUS.get(self.chosen["tab"], ())[:1])
        return {key: text for key, text in super().query().items() if key in kept}

    def on_tab(self, _: str, tab: Any) -> Outcome:
        return Outcome({"tab": str(tab)})

    def main(self) -> list[Json]:
        text = "\n\n".join(reference_words.paragraphs(self.chosen))
        introduction = words.typeset(f"# Reference\n\n{reference_words.INTRODUCTION}")
        return [introduction, *super().main(), words.typeset(text)]
