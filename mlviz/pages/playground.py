"""The Playground: one control for each knob of the Experiment, beside the player."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mlviz.classroom.course_data import served_data
from mlviz.datasets import DATASETS
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import copied, starter
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.figures.tasks import TASKS
from mlviz.knobs import Value, in_effect
from mlviz.methods import METHODS
from mlviz.pages import elements as el
from mlviz.pages.method_menu import method_menu
from mlviz.pages.page import Outcome, SavedFile, predicting, setting
from mlviz.pages.player_page import PlayerPage, edit_between
from mlviz.pages.visitor import PLAYGROUND, Visitor
from mlviz.player.state import SceneSpec
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.goals import idle_knobs
from mlviz.runs.limits import alternatives, is_playable
from mlviz.runs.link import not_followed, read_link
from mlviz.runs.view import TASK

# Steps that are long enough to see, and follow the printed rule. They suit the streaks, while other
# data can need thousands of them.
TEXTBOOK_STEPS: dict[str, Value] = {"solver": "textbook", "step_size": 0.1, "max_iter": 40}
FRONT_PAGE = Experiment("streaks", "lmnn").with_settings(TEXTBOOK_STEPS)
HEADLINE = (
    "**Metric learning** finds the distance under which a point's nearest neighbours vote rightly."
)
FAST_AGAIN = "Solver is now Fast, as Textbook can need thousands of steps on other data."
EXPORT, EMBED = "export", "embed"


class Playground(PlayerPage):
    path = PLAYGROUND

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        self.plays = not query  # a first visit
        query = query or FRONT_PAGE.spelled() | {"step": "0"}
        self.link = read_link(query, visitor.upload, served_data())
        self.experiment, self.notices = self.link.experiment, not_followed(self.link.notices)

    def scene_spec(self) -> SceneSpec:
        return SceneSpec(self.experiment, self.link.view, self.link.pinned, shared=(FRONT_PAGE,))

    def remember(self) -> None:
        super().remember()
        if isinstance(self.experiment.own, Drawing):
            self.visitor.drawing = self.experiment.own

    def main(self) -> list[Json]:
        start = el.link("Start here: the idea in two minutes", el.url("start"))
        headline = el.box("headline", [el.text(HEADLINE, "lead"), start])
        return [
            *(predicting(self.experiment) or [headline]),
            self.show_player(),
            *self._check_replay(),
        ]

    def _check_replay(self) -> list[Json]:
        """Once a saved run has been replayed to its step, say if that gave another result."""
        saved, spec = self.visitor.saved, self.spec
        if saved is None or spec is None or saved.experiment != self.experiment:
            return []
        with self.player.held(spec):
            run = self.player.run(spec)
            step = run.kept(min(saved.step, run.latest.iteration) if run.stop else saved.step)
        if step is None:
            self.refresh_seconds = 1 if self.link.step == saved.step else None
            return []
        return [el.text(words, "warning") for words in [saved.differs(step)] if words]

    def alternatives(self) -> dict[str, Experiment]:
        return alternatives(self.experiment)

    def ways_out(self) -> list[Json]:
        labels = self.alternatives()
        return [el.button(label, action=el.action("alternative", label)) for label in labels]

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        experiment, setup = self.experiment, self.experiment.setup_knobs
        data = [
            *experiment.data_knobs.values(),
            *(setup[n] for n in setup if n not in ("seed", "k", "goal", *idle_knobs(experiment))),
        ]
        data = [] if isinstance(experiment.own, Drawing) else data
        scoring = (el.knob_control(setup[name], experiment[name]) for name in ("seed", "k"))
        method = experiment.method_knobs.values()
        sidebar = [
            self._data_menu(),
            *el.knob_controls(data, experiment.__getitem__, "More data settings"),
            el.text("Method", "strong", METHODS[experiment.method].about.summary),
            method_menu(experiment.method),
            *self._showcase_buttons(),
            *el.knob_controls(method, experiment.__getitem__, "More method settings"),
            el.fold("Seed and scoring", scoring),
            self._actions(dialog),
        ]
        return {"sidebar": sidebar}

    def _data_names(self) -> dict[str, str]:
        names = {Drawing.id: Drawing.name, Upload.id: Upload.name + "…" * (not self.visitor.upload)}
        names |= {key: data.name for key, data in served_data().items()}
        return names | {key: source.name for key, source in DATASETS.items()}

    def _data_menu(self) -> Json:
        names, summary = self._data_names(), self.experiment.source().summary
        return el.menu(
            "Dataset", names, self.experiment.data, el.action("data"), help=summary, strong=True
        )

    def _showcases(self) -> dict[str, tuple[str, Experiment]]:
        """Of the method and of the task: its name, and its showcase if it has one."""
        about, task = ENTRIES[self.experiment.entry], self.link.view.task
        offers = {"method": (about.name, Experiment.showcase(about.id))}
        if (showcase := TASKS[task].showcase) is not None:
            offers["task"] = dict(TASK.choices)[task], showcase
        return offers

    def _showcase_buttons(self) -> list[Json]:
        help = "Opens a dataset and settings that show well what it is good at."
        return [
            el.button(
                f"Showcase: {name}", action=el.action("showcase", of), look="quiet", help=help
            )
            for of, (name, _) in self._showcases().items()
        ]

    def _actions(self, dialog: str) -> Json:
        draw = el.button(
            "Draw", action=el.action("draw"), disabled=isinstance(self.experiment.own, Drawing),
            help="Edit these points, if they lie in a plane, or else draw your own.",
        )  # fmt: skip
        pinned = self.link.pinned is not None
        pin = el.button(
            "Unpin" if pinned else "Pin", action=el.action("pin", value=not pinned),
            help="Keep this run on the left. Then change anything, and play both on one timeline.",
        )  # fmt: skip
        export = el.dialog(
            "Export", "Export", self._exports() if dialog == EXPORT else [], name=EXPORT
        )
        embed = el.dialog(
            "Embed", "Embed a figure", self._embedding() * (dialog == EMBED), name=EMBED
        )
        return el.box("footer", [draw, pin, export, embed])

    def _exports(self) -> list[Json]:
        from mlviz.pages import export_dialog  # the front page need not wait for it

        return export_dialog.contents(self)

    def _embedding(self) -> list[Json]:
        experiment, pinned = self.experiment, self.link.pinned
        if Upload.id in (experiment.data, (pinned or experiment).data):
            return [
                el.text(
                    "Your file is private, so no link can show it. Export an animation.", "info"
                )
            ]
        knobs = in_effect(experiment.knobs.values(), experiment.__getitem__)
        idle = {"goal", *idle_knobs(experiment)}
        return [{
            "type": "embed", "href": el.url("figure", self.link.query()),
            "knobs": [(knob.name, knob.label) for knob in knobs if knob.name not in idle],
        }]  # fmt: skip

    def command(self, name: str) -> None:
        if name.startswith(("refit ", "mislabelled ")):
            from mlviz.pages import export_dialog

            export_dialog.obey(self, name)

    def download(self, name: str) -> SavedFile:
        from mlviz.pages import export_dialog

        return export_dialog.download(self, name)

    def _show(self, experiment: Experiment) -> Outcome:
        return Outcome(self.link.showing(experiment).query())

    def on_set(self, name: str, value: Any) -> Outcome:
        return self._show(
            self.experiment.with_settings(setting(self.experiment.knobs, name, value))
        )

    def on_data(self, _: str, data: Any) -> Outcome:
        data = str(data)
        own = {**served_data(), Drawing.id: self.visitor.drawing, Upload.id: self.visitor.upload}
        if (source := data if data in DATASETS else own.get(data)) is None:
            return Outcome({}, path="upload")
        experiment, settings = self.experiment.with_data(source), dict(self.experiment.settings)
        if experiment.knobs["scaling"].default == "unit" and not is_playable(experiment):
            notice = "Method is now Contrastive, which can play embeddings of this size."
            return self._show(experiment.with_method("contrastive"))._replace(notices=[notice])
        if self.experiment.data != FRONT_PAGE.data or settings.get("solver") != "textbook":
            return self._show(experiment)
        kept = (name for name, value in TEXTBOOK_STEPS.items() if settings.get(name) == value)
        usual = experiment.with_settings({name: experiment.knobs[name].default for name in kept})
        return self._show(usual)._replace(notices=[FAST_AGAIN])

    def on_method(self, entry: str, _: Any) -> Outcome:
        return self._show(
            self.experiment.with_entry(entry) if entry in ENTRIES else self.experiment
        )

    def on_showcase(self, of: str, _: Any) -> Outcome:
        showcases = self._showcases()
        return self._show(showcases[of][1] if of in showcases else self.experiment)

    def on_alternative(self, label: str, _: Any) -> Outcome:
        return self._show(self.alternatives().get(label, self.experiment))

    def on_pin(self, _: str, pinning: Any) -> Outcome:
        link = self.link.showing(self.experiment)
        view = replace(link.view, slow=False, why=False)
        return Outcome(
            link._replace(view=view, pinned=self.experiment if pinning else None).query()
        )

    def on_draw(self, _: str, __: Any) -> Outcome:
        """Listed data in a plane are copied. An upload is not: a drawing goes into the link."""
        earlier = drawing = self.visitor.drawing
        notices = []
        with suppress(InputError):
            if not self.experiment.own and self.experiment.dataset().X.shape[1] == 2:
                split = self.experiment.split()
                train, validation = split.train, split.validation
                X, y = np.vstack([train.X, validation.X]), np.r_[train.y, validation.y]
                if not split.dataset.groups:
                    drawing = copied(X, y, np.arange(len(y)) >= len(train.y))
                    if len(drawing.points) < len(y):
                        notices.append(
                            f"{len(drawing.points)} of the {len(y):,} points were copied."
                        )
        edit = edit_between({Drawing.id: earlier.key}, {Drawing.id: drawing.key})
        edit = None if earlier == starter() else edit  # Undo leads only to the visitor's own work
        return self._show(self.experiment.with_data(drawing))._replace(notices=notices, edit=edit)
