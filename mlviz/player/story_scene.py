"""One scene of a story: a run, of which only some elements are shown."""

from dataclasses import dataclass

from mlviz.errors import InputError
from mlviz.figures import neighbour_pictures, rows, style
from mlviz.figures.cloud import Cloud
from mlviz.figures.curves import HELD_OUT, Curves, Series, baseline_series
from mlviz.figures.inspector import key_groups, vote_groups
from mlviz.figures.matrix import Matrix
from mlviz.figures.story import StoryPicture
from mlviz.figures.style import Json
from mlviz.figures.why import formula
from mlviz.methods import HandSet
from mlviz.player.base_scene import BaseScene
from mlviz.runs.reasons import Reasons
from mlviz.runs.run import Run, small_matrix
from mlviz.runs.view import View
from mlviz.step import Step
from mlviz.words import counted, percent

IN_PLANE = {
    "close-up", "neighbours", "handle", "stretched", "targets", "margin", "arrows", "all-pairs",
    "mistakes",
}  # fmt: skip
AROUND_A_POINT = {"close-up", "neighbours", "handle", "targets", "margin", "arrows"}
FROM_WEIGHTS = {"arrows", "all-pairs", "formula"}


class ErrorCurve(Curves):
    """The validation error alone, with the plain distance's to beat."""

    def _series(self) -> dict[str, list[Series]]:
        learned = Series("learned", lambda s: s.validation_error, HELD_OUT, show=percent)
        return {"error": [learned, baseline_series(self.run)[0]._replace(label="ordinary")]}

    def titles(self) -> dict[str, str]:
        return {"error": "Wrong votes"}

    def notes(self) -> dict[str, str]:
        count = counted(len(self.run.split.validation.y), "row")
        return {"error": f"On {count} that learning never saw."}


@dataclass(frozen=True)
class Elements:
    """Makes the scenes that show these."""

    show: frozenset[str]

    def __call__(self, run: Run, view: View) -> "StoryScene":
        return StoryScene(run, view, self.show)


class StoryScene(BaseScene):
    run: Run

    def __init__(self, run: Run, view: View, show: frozenset[str]) -> None:
        """Raises InputError if the run cannot show one of the elements."""
        super().__init__(run, view, ErrorCurve(run))
        self.show, self.cloud, self.reasons = show, Cloud(run, view.point), Reasons(run)
        self._check()
        self.looks_ahead = "all-pairs" in show
        self.picture = None if "pictures" in show else StoryPicture(self.cloud, show)
        self.matrix = None
        if "matrix" in show:
            names = run.split.feature_names
            self.matrix = Matrix(names, run.latest.metric, False, with_spectrum=False)

    def _check(self) -> None:
        run, chosen, step = self.run, self.cloud.chosen, self.run.latest
        training = chosen is not None and chosen < self.cloud.n_train
        images = rows.picture_shape(run.split.dataset)
        planar = small_matrix(step.metric) is not None
        if not planar and "pictures" not in self.show:
            raise InputError("A scene needs a 2 × 2 matrix M, or else the element pictures.")
        needs = [
            (IN_PLANE, "pictures" not in self.show, "a scene without pictures"),
            ({"matrix"}, planar, "a 2 × 2 matrix M"),
            (AROUND_A_POINT, training, "a training row as the link's point"),
            ({"pictures"}, images and chosen is not None, "images and a point"),
            ({"handle"}, isinstance(run.learner, HandSet), "the method hand"),
            ({"targets", "margin"}, step.problem.margin(step.metric, 0), "the method lmnn"),
            ({"all-pairs"}, self.cloud.n_seen == self.cloud.n_train, "a label on every row"),
            ({"margin"}, "targets" in self.show, "the element targets"),
            (FROM_WEIGHTS, not self.reasons.obstacle(step), "a method that can show why"),
        ]  # fmt: skip
        for elements, met, need in needs:
            if not met and (shown := elements & self.show):
                raise InputError(f"The element {min(shown)} needs {need}.")

    def stage(self) -> Json:
        show, picture = self.show, self.picture
        panels = {
            "original": picture.panel("The data")
            if picture
            else neighbour_pictures.panel(self.cloud)
        }
        if picture and "stretched" in show:
            panels["learned"] = picture.panel("The same data, stretched", stretched=True)
        if self.matrix:
            panels["matrix"] = self.matrix.panel()
            self.matrix.hide_scale(panels["matrix"])
        if "error" in show:
            panels["error"] = {"title": self.curves.titles()["error"], "curve": True, "top": True}
        stage: Json = {"panels": panels, "controls": [], "dark": style.DARK, "arrangement": "story"}
        if "formula" in show:
            stage["formula"] = formula.symbols(self.reasons, self.run.latest, rule=False)
        if "handle" in show:
            stage["pen"] = {"tools": [], "points": [], "live": True}
        return stage | {"still": "timeline" not in show}

    def frame(self, step: Step, previous: Step | None) -> Json:
        show, cloud, run = self.show, self.cloud, self.run
        weights = self.reasons.weights(step) if show & FROM_WEIGHTS else {}
        ahead = self.looks_ahead and not self.is_last(step)
        following = run.step(step.iteration + 1) if ahead else None
        near, panels = cloud.neighbourhood(step, step.metric), self.curves.legends(run.score(step))
        legend = []
        if self.picture:
            panels["original"] = {
                "traces": self.picture.original(step, following, weights),
                "caption": "",
            }
            legend = key_groups(self.picture.keys())
            if "stretched" in show:
                panels["learned"] = {"traces": self.picture.stretched(step, weights)}
        elif near:
            panels["original"] = {
                "traces": neighbour_pictures.frame(cloud, near),
                "caption": run.experiment.source().credit,
            }
        if self.matrix:
            panels["matrix"] = {"traces": self.matrix.frame(step, step.metric)["traces"]}
        if near and "neighbours" in show:
            legend = vote_groups(cloud, near) + legend
        sentence = ""
        if following:
            sentence = self.reasons.sentence(weights, step, following, ahead=True)
        if "mistakes" in show or (self.picture and "timeline" in show and not self.looks_ahead):
            wrong = int((cloud.voted_wrong(step.metric) < cloud.n_train).sum())
            sentence = f"{wrong} of {cloud.n_train} points get a wrong vote."
        return {
            "step": step.iteration, "phases": [], "panels": panels, "inspector": legend,
            "sentence": sentence, "values": formula.values(step, None, None),
        } | ({} if sentence and "timeline" in show else {"heading": ""})  # fmt: skip
