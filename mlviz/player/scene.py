"""A Scene is everything that the player shows of one Run under one View."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlviz.arrays import turn_to
from mlviz.datasets.base import Marks
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.figures import canvas, style
from mlviz.figures.cloud import Cloud, choosable_rows
from mlviz.figures.curves import PlaygroundCurves
from mlviz.figures.handles import has_handles
from mlviz.figures.inspector import inspect, key_groups
from mlviz.figures.rows import hover_pictures
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks import TASKS
from mlviz.figures.tasks.base import Moment, menu, switch
from mlviz.figures.why.cone import cone_of
from mlviz.metrics import Mahalanobis, Metric
from mlviz.objectives.pairwise import DiagonalSpread, Spread
from mlviz.player.base_scene import BaseScene
from mlviz.player.why_view import WhyView
from mlviz.runs.reasons import MAX_ROWS, Reasons
from mlviz.runs.run import Run, Score
from mlviz.runs.view import DETAILS, REGIONS, SLOW, TASK, WHY, View
from mlviz.step import Step
from mlviz.words import percent

TOP_PANELS = ("original", "learned", "matrix")
CONE_PANELS = ("landscape", "cone")
PANELS = (*TOP_PANELS, "error", "risk", "objective", "loss", *CONE_PANELS)
CLEARLY_WORSE = 0.15  # than the error without learning
MAX_ROWS_FOR_CAUSE = 300  # with more, it would slow a frame that does not show why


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
    n_classes = len(split.dataset.class_names)
    if max(view.true_class or 0, view.voted_class or 0) >= n_classes:
        notices.append(f"The classes are numbered from 0 to {n_classes - 1}.")
        view = replace(view, true_class=None, voted_class=None)
    if view.task != View.task and not _has_tasks(run):
        notices.append("The tasks are scored on the classes of held-out rows, and there are none.")
        view = replace(view, task=View.task)
    if view.why and (obstacle := Reasons(run).obstacle(run.latest)):
        notices.append(obstacle)
        view = replace(view, why=False)
    return view if run.scorer.count(split.test) else replace(view, test=None), notices


def _few_pairs(step: Step) -> Marks | None:
    """Those that MMC drew from the labels, if they are few enough to be told apart."""
    problem = step.problem
    if isinstance(problem, Spread | DiagonalSpread) and len(problem.S) + len(problem.D) <= 40:
        return Marks(problem.S, problem.D)
    return None


def _has_tasks(run: Run) -> bool:
    return len(run.split.validation.y) > 0 and not run.split.dataset.scored_by_marks


class Scene(BaseScene):
    """The Playground's."""

    run: Run

    def __init__(self, run: Run, view: View, wanted: Sequence[str] = ()) -> None:
        """`wanted` names the panels, unless the view is to decide."""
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

        self.reasons = Reasons(run)
        self.can_explain = not self.reasons.obstacle(run.latest)
        self.looks_ahead = explains = self.can_explain and view.why and view.task == View.task
        has_loss = explains or (self.can_explain and "loss" in wanted)
        self.why = WhyView(self.reasons, self.spaces) if has_loss else None
        has_cone = any(name in wanted for name in CONE_PANELS) if wanted else explains
        self.cone = cone_of(run) if has_cone else None
        self.wanted = wanted
        missing = {"loss": self.why is None, "cone": self.cone is None}
        missing["landscape"] = self.cone is None or not self.cone.has_landscape
        if wanted and all(map(missing.get, wanted)):
            raise InputError(f"This run has no panel {wanted[0]!r}.")

    def prepare(self, deadline: float = math.inf) -> bool:
        return self.cone is None or self.cone.prepare(self.run, deadline)

    def stage(self) -> Json:
        self.prepare()
        every = {
            **dict(zip(TOP_PANELS, self.task.panels(), strict=True)),
            **{name: {"title": text, "curve": True} for name, text in self.curves.titles().items()},
            **({"loss": self.why.loss.panel()} if self.why else {}),
            **(self.cone.panels() if self.cone else {}),
        }
        upper, lower = (self.wanted, ()) if self.wanted else self._rows(every)
        panels = {
            name: every[name] | {"top": name in upper} for name in (*upper, *lower) if name in every
        }
        stage = {"panels": panels, "controls": self._controls(), "dark": style.DARK}
        stage |= hover_pictures(self.run.split.dataset, panels)
        if self.why and self.looks_ahead:
            stage |= {"arrangement": "why", "formula": self.why.symbols()}
        if isinstance(drawing := self.run.experiment.own, Drawing) and self.task.in_plane:
            return {"arrangement": "canvas"} | stage | {"pen": canvas.pen(drawing)}
        dragged = self.view.task == View.task and has_handles(self.spaces)
        return stage | ({"pen": {"tools": [], "points": []}} if dragged else {})

    def _rows(self, every: Json) -> tuple[Sequence[str], Sequence[str]]:
        """The large panels, and the small ones below them."""
        if self.looks_ahead:
            middle = [name for name in CONE_PANELS if name in every] or ["matrix"]
            return TOP_PANELS[:2], ("loss", *middle, "error")
        if self._is_canvas:
            return TOP_PANELS, ("objective" if self.view.details else "risk", "error")
        curves = ("error", "risk", *["objective"] * self.view.details)
        if self.task.third_is_small:
            return TOP_PANELS[:2], ("matrix", *curves)
        return TOP_PANELS, curves

    @property
    def _is_canvas(self) -> bool:
        return isinstance(self.run.experiment.own, Drawing) and self.task.in_plane

    def _controls(self) -> list[Json]:
        """Each sends a change of View. `place` is a panel's name, the bar or the inspector."""
        view, spaces = self.view, self.spaces

        controls = []
        # With too many rows, the button leads to a notice that says what to do.
        if (self.can_explain or self.reasons.n_rows > MAX_ROWS) and not self.wanted:
            why = switch("bar", "why", WHY, self.looks_ahead)
            why["change"]["task"] = View.task
            controls.append(why | {"look": "lead"})
        if not (self.wanted or self.looks_ahead):
            controls.append(switch("bar", "details", DETAILS, view.details))
        controls.append(switch("bar", "slow", SLOW, view.slow))
        controls += self.why.loss.controls() if self.why else []
        controls += [menu("bar", "task", TASK, view.task)] * _has_tasks(self.run)
        controls += self.task.controls()
        if spaces.p == 2 and view.task == View.task and not self.looks_ahead:
            controls.append(switch("original", "regions", REGIONS, view.regions))
        elif spaces.p > 2 and self.task.in_plane:
            controls += [self._axis_menu(0), self._axis_menu(1)]
        if self.task.in_plane and len(rows := self.cloud.rows[self.cloud.choosable].tolist()):
            after = rows.index(view.point) + 1 if view.point in rows else 0
            walk = {
                "label": "Next point" if after else "Choose a point",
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
                {"name": phase.name, "sentence": learner.explain_phase(phase, step, names)}
                | self._picture(step, previous, phase.metric, earlier)
                for phase in step.phases
            ]
        picture = self._picture(step, previous, step.metric, score)
        sentence = picture.get("sentence") or self._sentence(step, previous, score)
        return picture | {"step": step.iteration, "sentence": sentence, "phases": phases}

    def _sentence(self, step: Step, previous: Step | None, score: Score) -> str:
        words = self.run.learner.explain(step, previous, self.run.split.feature_names)
        if self.is_last(step):
            return words + self._verdict(score) * (self.view.task in (View.task, "knn"))
        if previous is None:
            return words + self._problem(score) * (self.view.task in (View.task, "knn"))
        if self.reasons.n_rows > MAX_ROWS_FOR_CAUSE or not isinstance(step.metric, Mahalanobis):
            return words
        cause = self.reasons.sentence(self.reasons.weights(previous), previous, step, ahead=False)
        return f"{cause} {words}".strip()

    def _problem(self, score: Score) -> str:
        if np.isnan(score.validation_error) or self.run.split.dataset.scored_by_marks:
            return ""
        return f" kNN gets {percent(score.validation_error)} of the validation points wrong."

    def _verdict(self, score: Score) -> str:
        name, plain = next(iter(self.run.scorer.validation_baselines.items()))
        rows, error = "Validation", score.validation_error
        if self.run.scorer.scored_part is self.run.split.train:
            rows, error = "Training", score.train_error
        if np.isnan(error):
            return ""
        worse = bool(error > plain + CLEARLY_WORSE) and self.run.latest.problem.optimised
        lesson = " A better objective need not mean better votes." * worse
        return f" {rows} error: {percent(error)} ({name}: {percent(plain)}).{lesson}"

    def _picture(self, step: Step, previous: Step | None, metric: Metric, score: Score) -> Json:
        near = self.cloud.neighbourhood(step, metric)
        moment = Moment(self.spaces, step, metric, score.orientation @ self._turn, near)
        top, keys = self.task.frames(moment)
        panels = dict(zip(TOP_PANELS, top, strict=True)) | self.curves.legends(score)
        picture: Json = {}
        own = step if self.view.task == View.task else None
        if self.why:
            panels["loss"] = self.why.loss.frame(step, previous)
        if self.why and self.looks_ahead and metric is step.metric:
            following = None if self.is_last(step) else self.run.step(step.iteration + 1)
            picture, spaces, keys = self.why.picture(moment, following)
            panels, own, near = panels | spaces, None, None
        elif (marks := self.cloud.marks or _few_pairs(step)) and self.task.in_plane:
            lines, more_keys = canvas.mark_lines(self.spaces.P, marks)
            top[0]["traces"], keys = [*top[0]["traces"], *lines], keys + more_keys
        if self.cone and self.prepare():
            panels |= self.cone.frames(self.run, step, previous, metric)
        legend = inspect(self.cloud, own, near, keys, self.task.coloured_classes)
        if near is None:
            legend = self.task.listed(moment) or legend
        if not self.task.in_plane:
            legend = key_groups(keys)
        return picture | {"panels": panels, "inspector": legend}
