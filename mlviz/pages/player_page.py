"""A page whose address holds a Link, and which shows it in the player."""

from typing import Any

import msgspec

from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Page, Query, setting
from mlviz.player import actions
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.link import Link
from mlviz.serving.solver_slots import solver_slot


class PlayerPage(Page):
    link: Link

    def query_for(self, link: Link) -> Query:
        """This page's address, with another link in it."""
        return link.query()

    def query(self) -> Query:
        return self.query_for(self.link)

    def scene_spec(self) -> SceneSpec | None:
        return SceneSpec(self.link.experiment, self.link.view, self.link.pinned)

    @property
    def player(self) -> PlayerState:
        return self.visitor.players[self.path]

    def show_player(self) -> Json:
        """Makes the scene. What the run cannot show leaves the address, with a notice."""
        spec, player = self.scene_spec(), self.player
        assert spec is not None
        if spec != player.spec:
            with solver_slot(player, spec, urgent=True):
                spec, notices = player.possible(spec)
            self.notices += notices
            self.link = self.link._replace(view=spec.view, pinned=spec.pinned)
        self.spec = spec
        return el.PLAYER

    def formula(self) -> str:
        """The objective at the step on screen, in LaTeX; empty unless that step is at hand."""
        if (spec := self.scene_spec()) is None:
            return ""
        with self.player.held(spec):
            if spec != self.player.spec:
                return ""
            scene = self.player.scene(spec)
            latest = scene.progress().latest
            return scene.formula(latest if self.link.step is None else self.link.step) or ""

    def set_for_both(self, name: str, value: Any) -> Outcome:
        """A pinned run follows a change of the data, so that the two stay comparable."""
        change, pinned = setting(self.link.experiment.knobs, name, value), self.link.pinned
        if pinned and name in pinned.knobs.keys() - pinned.method_knobs:
            pinned = pinned.with_settings(change)
        link = self.link.showing(self.link.experiment.with_settings(change))
        return Outcome(self.query_for(link._replace(pinned=pinned)))

    def on_view(self, _: str, changes: Any) -> Outcome:
        return Outcome(self.query_for(actions.with_view(self.link, msgspec.convert(changes, dict))))

    def on_continue(self, _: str, __: Any) -> Outcome:
        return Outcome(self.query_for(actions.continued(self.link)))

    def on_gesture(self, _: str, gesture: Any) -> Outcome:
        try:
            link = actions.with_gesture(self.link, msgspec.convert(gesture, actions.Gesture))
        except InputError as error:
            return Outcome(self.query(), refusal=str(error))
        before, after = self.link.experiment.spelled(), link.experiment.spelled()
        return Outcome(self.query_for(link), edit=edit_between(before, after))


def edit_between(before: Query, after: Query) -> Json | None:
    """Only what changed, so that undoing it leaves the other knobs as they are."""
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    if not keys:
        return None
    keys += ["method"] * ("drawing" not in keys)  # a knob means nothing to another method
    return {"before": {k: before.get(k) for k in keys}, "after": {k: after.get(k) for k in keys}}
