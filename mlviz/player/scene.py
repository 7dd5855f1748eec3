"""A Scene is everything that the player shows of one Run under one View."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from mlviz.arrays import turn_to
from mlviz.datasets.drawing import Drawing
from mlviz.figures import canvas, style
from mlviz.figures.cloud import Cloud, choosable_rows
from mlviz.figures.curves import Curves, PlaygroundCurves
from mlviz.figures.handles import has_handles
from mlviz.figures.inspector import inspect
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks import TASKS
from mlviz.figures.tasks.base import Moment, menu
from mlviz.metrics import Metric
from mlviz.player.playable import Playable, Progress
from mlviz.runs.recording import Recording
from mlviz.runs.run import Run, Score
from mlviz.runs.view import REGIONS, SLOW, TASK, View
from mlviz.step import Step
from mlviz.words import percent

TOP_PANELS = ("original", "learned", "matrix")


def possible_view(run: Run, view: View) -> tuple[View, list[str]]:
    """The view without what this run cannot show, and a notice for each such thing."""
    split, notices = run.split, []
    p = len(split.feature_names)
    if (view.x, view.y) != (None, None) and (
        view.x is None or view.y is None or view.x == view.y or max(view.x, view.y) >= p
    ):
        notices.append(f"The axes x and y must be two different features from 0 to {p - 1}.")
        view = replace(view, x=None, y=None)
    if view.point not in (None, *choosable_rows(split)):
        notices.append(
            f"Row {view.point} is not a training or validation row that can be chosen here."
        )
        view = replace(view, point=None)
    if view.task != View.task and not _has_tasks(run):
        notices.append("The tasks are scored on the classes of held-out rows, and there are none.")
        view = replace(view, task=View.task)
    return view if run.scorer.count(split.test) else replace(view, test=None), notices


def _has_tasks(run: Run) -> bool:
    return len(run.split.validation.y) > 0 and not run.split.dataset.scored_by_marks


class BaseScene(Playable):
    """The timeline of one run."""

    def __init__(self, run: Recording[Any], view: View, curves: Curves) -> None:
        self.run, self.view, self.curves = run, view, curves
        self._revealed: str | None = None

    @abstractmethod
    def frame(self, step: Step, previous: Step | None) -> Json:
        """One step's picture; in slow mode, preceded by those of its phases."""

    def progress(self) -> Progress:
        run = self.run
        return Progress(run.latest.iteration, run.stop, run.notes, str(run.curve[-1].iteration))

    def advance(self, iteration: float, deadline: float) -> None:
        self.run.advance(iteration, deadline)

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        previous = self.run.step(iteration - 1, deadline) if iteration else None
        if iteration and previous is None:
            return None  # still replaying forgotten steps
        step = self.run.step(iteration, deadline)
        return self.frame(step, previous) if step else None

    def figures(self) -> dict[str, Json]:
        return self.curves.figures()

    def formula(self, iteration: int) -> str | None:
        if (step := self.run.kept(min(iteration, self.run.latest.iteration))) is None:
            return None
        return rf"\text{{Step {step.iteration}:}} \quad {self.run.learner.formula(step)}"

    def _reveal_control(self) -> list[Json]:
        words = "Choose settings and the stopping step by validation error first, then look once."
        control = {"place": "error", "label": "Reveal test error", "help": words, "stepAs": "test"}
        return [control] * bool(
            self.view.test is None and self.run.scorer.count(self.run.split.test)
        )

    def test_result(self, deadline: float) -> str | None:
        wanted, run = self.view.test, self.run
        if wanted is None:
            return ""
        if self._revealed is None:
            run.advance(wanted, deadline)
            if step := run.step(
                min(wanted, run.latest.iteration) if run.stop else wanted, deadline
            ):
                test = run.split.test
                baselines = ", ".join(f"{n} {percent(e)}" for n, e in run.baselines(test).items())
                error = percent(run.scorer.error(step.metric, test))
                self._revealed = f"Test error at step {step.iteration}: {error} ({baselines})."
        return self._revealed


class Scene(BaseScene):
    """The Playground's."""

    run: Run

    def __init__(self, run: Run, view: View) -> None:
        super().__init__(run, view, PlaygroundCurves(run))
        self.cloud = Cloud(run, view.point)
        self.spaces = Spaces(self.cloud, view)
        self.task = TASKS[view.task](self.spaces)
        # Turns every picture of the learned space so that the first faces like the original one.
        start = run.curve[0].orientation
        if not start.any() and (second := run.step(1)):  # at M = 0 there is no picture yet
            start = run.score(second).orientation
        original = self.spaces.P[: len(start)]
        self._turn = turn_to(start, original - original.mean(axis=0))

    def stage(self) -> Json:
        panels = {
            **dict(zip(TOP_PANELS, self.task.panels(), strict=True)),
            **{name: {"title": text, "curve": True} for name, text in self.curves.titles().items()},
        }
        stage = {"panels": panels, "controls": self._controls(), "dark": style.DARK}
        if isinstance(drawing := self.run.experiment.own, Drawing) and self.task.in_plane:
            del panels["objective"]  # to make room for the canvas
            return stage | {"arrangement": "canvas", "pen": canvas.pen(drawing)}
        dragged = self.view.task == View.task and has_handles(self.spaces)
        return stage | ({"pen": {"tools": [], "points": []}} if dragged else {})

    def _controls(self) -> list[Json]:
        """Each sends a change of View. `place` is a panel's name, the bar or the inspector."""
        view, spaces = self.view, self.spaces

        def switch(place: str, name: str, label: str, help: str, on: bool) -> Json:
            change = {name: not on}
            return {"place": place, "label": label, "help": help, "pressed": on, "change": change}

        controls = [switch("bar", "slow", SLOW.label, SLOW.help, view.slow)]
        controls += [menu("bar", "task", TASK, view.task)] * _has_tasks(self.run)
        controls += self.task.controls()
        if spaces.p == 2 and view.task == View.task:
            controls.append(
                switch("original", "regions", REGIONS.label, REGIONS.help, view.regions)
            )
        elif spaces.p > 2 and self.task.in_plane:
            controls += [self._axis_menu(0), self._axis_menu(1)]
        if len(rows := self.cloud.rows[self.cloud.choosable].tolist()):
            after = rows.index(view.point) + 1 if view.point in rows else 0
            walk = {
                "label": "Another" if after else "Pick one",
                "help": "Choose the next point (N)",
                "shortcut": "n",
            }
            controls.append(
                {"place": "inspector", "change": {"point": rows[after % len(rows)]}, **walk}
            )
        if self.cloud.chosen is not None:
            clear = {"label": "Clear", "help": "Choose no point (Esc)", "shortcut": "Escape"}
            controls.append({"place": "inspector", "change": {"point": None}, **clear})
        return controls + self._reveal_control()

    def _axis_menu(self, which: int) -> Json:
        spaces = self.spaces
        offered = spaces.offered_features()
        options = [{"label": f"principal axis {which + 1}", "change": {"principal": True}}]
        for a in offered:
            pair = list(spaces.features or (a, a))
            pair[which] = a
            if pair[0] == pair[1]:
                other = spaces.features[which] if spaces.features else offered[offered[0] == a]
                pair[1 - which] = other
            change = {"principal": False, "x": pair[0], "y": pair[1]}
            options.append({"label": spaces.names[a], "change": change})
        chosen = 1 + offered.index(spaces.features[which]) if spaces.features else 0
        label = ("Horizontal axis", "Vertical axis")[which]
        return {"place": "original", "label": label, "options": options, "chosen": chosen}

    def frame(self, step: Step, previous: Step | None) -> Json:
        learner, names = self.run.learner, self.run.split.feature_names
        score, phases = self.run.score(step), []
        if self.view.slow and previous is not None:
            earlier = self.run.score(previous)  # a phase has no objective of its own
            phases = [
                self._picture(step, phase.metric, earlier)
                | {"name": phase.name, "sentence": learner.explain_phase(phase, step, names)}
                for phase in step.phases
            ]
        picture = self._picture(step, step.metric, score)
        sentence = learner.explain(step, previous, names)
        if step.stop and self.view.task in (View.task, "knn"):
            sentence += self._verdict(score)
        return picture | {"step": step.iteration, "sentence": sentence, "phases": phases}

    def _verdict(self, score: Score) -> str:
        name, plain = next(iter(self.run.scorer.validation_baselines.items()))
        rows, error = "Validation", score.validation_error
        if self.run.scorer.scored_part is self.run.split.train:
            rows, error = "Training", score.train_error
        return (
            ""
            if np.isnan(error)
            else f" {rows} error: {percent(error)} ({name}: {percent(plain)})."
        )

    def _picture(self, step: Step, metric: Metric, score: Score) -> Json:
        near = self.cloud.neighbourhood(step, metric)
        top, keys = self.task.frames(
            Moment(self.spaces, step, metric, score.orientation @ self._turn, near)
        )
        if self.cloud.marks and self.task.in_plane:
            lines, more_keys = canvas.mark_lines(self.spaces.P, self.cloud.marks)
            top[0]["traces"], keys = [*top[0]["traces"], *lines], keys + more_keys
        panels = dict(zip(TOP_PANELS, top, strict=True)) | self.curves.legends(score)
        own = step if self.view.task == View.task else None
        return {
            "panels": panels,
            "inspector": inspect(self.cloud, own, near, keys, self.task.coloured_classes),
        }
