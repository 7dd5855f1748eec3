"""The metric itself: the original space, the learned space, and the matrix or a method's chart."""

from mlviz.figures import charts, contours, overlays
from mlviz.figures.canvas import mark_lines
from mlviz.figures.handles import handles, has_handles
from mlviz.figures.matrix import Matrix
from mlviz.figures.mosaic import Mosaic
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import INK, WARNING, Json, rings
from mlviz.figures.tasks.base import Moment, Task, Three
from mlviz.methods import HandSet
from mlviz.metrics import LocalMatrices, Metric, MultiTask, Warped, unwarp
from mlviz.step import Step
from mlviz.step.exhibits import Chart, Exhibit


class TheMetric(Task):
    summary = "The metric's contours, the space that it makes, and its matrix."

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces)
        example = self.run.latest.metric
        names = getattr(example.warp, "names", ()) if isinstance(example, Warped) else spaces.names
        self.matrix: Matrix | Mosaic | None = None
        if isinstance(inner := unwarp(example), LocalMatrices | MultiTask):
            self.matrix = Mosaic(inner)
        elif hasattr(inner, "M"):
            indefinite = spaces.view.slow or not self.run.latest.problem.optimised
            self.matrix = Matrix(names, inner, indefinite, with_spectrum=spaces.view.details)
        own = self._charts(self._exhibits(self.run.latest))
        # The third panel's choices: the number of a chart, or None for the matrix.
        self.choices: list[int | None] = [c for c, chart in enumerate(own) if chart.first]
        self.choices += [None] * bool(self.matrix) + [
            c for c, chart in enumerate(own) if not chart.first
        ]
        self.specs = [
            self.matrix.panel()  # type: ignore[union-attr]
            if c is None
            else {"title": own[c].title, "layout": charts.layout(own[c], spaces), "bases": {}}
            for c in self.choices
        ]
        self.place = min(spaces.view.chart, len(self.choices) - 1)

    def _exhibits(self, step: Step) -> list[Exhibit]:
        return self.run.learner.exhibits(step, self.spaces.names)

    @staticmethod
    def _charts(exhibits: list[Exhibit]) -> list[Chart]:
        return [shown for shown in exhibits if isinstance(shown, Chart)]

    def panels(self) -> Three:
        return self.spaces.original_panel(), self.spaces.learned_panel(), self.specs[self.place]

    @property
    def third_is_small(self) -> bool:  # type: ignore[override]
        plain = isinstance(self.matrix, Matrix) and not self.matrix.as_pattern
        return plain and self.choices[self.place] is None and not self.spaces.view.details

    def controls(self) -> list[Json]:
        options = [{"label": s["title"], "change": {"chart": c}} for c, s in enumerate(self.specs)]
        menu = {"place": "matrix", "label": "Third panel", "options": options, "chosen": self.place}
        return [menu] * (len(options) > 1)

    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        spaces, cloud = self.spaces, self.cloud
        step, metric, near = moment.step, moment.metric, moment.near
        exhibits, (P, under, learned_caption, _) = self._exhibits(step), moment.learned
        # What a method shows of a step's result would be wrong on a phase before it.
        laid_on = exhibits if metric is step.metric and near is None else []
        curves, caption = contours.draw(spaces, metric, near)
        marks, keys = overlays.on_rows(laid_on, spaces.P, cloud.marker_size)
        lines, more_keys = overlays.in_plane(laid_on, spaces, metric)
        shading = [trace for trace in curves if trace["type"] == "heatmap"]
        curves = [trace for trace in curves if trace["type"] != "heatmap"]
        if spaces.view.regions and spaces.p == 2:
            shading = [contours.regions(spaces, metric)]
            caption = caption.partition(" Shading:")[0]
        # Few points go on top of the curves; many would hide them.
        layers = [*cloud.points(), *curves] if cloud.many_points else [*curves, *cloud.points()]
        original = [*shading, *marks, *layers, *lines, *spaces.group_labels()]
        moved = [*under, *overlays.on_rows(laid_on, P, cloud.marker_size)[0], *cloud.points(P)]
        if cloud.marks:
            moved += mark_lines(P, cloud.marks)[0]
        if isinstance(hand := self.run.learner, HandSet) and step.stop and has_handles(spaces):
            original += handles(spaces, hand)
            keys.append(
                Key(
                    f"drag to {'turn and ' * (hand.form != 'weights')}stretch", INK, symbol="square"
                )
            )
        # A method's own red rings would be mistaken for these.
        ringed = any(key.symbol == "circle-open" for key in keys)
        if near is None and cloud.shows_votes and not ringed:
            wrong = cloud.voted_wrong(metric)
            for traces, places in ((original, spaces.P), (moved, P)):
                traces.append(rings(places[wrong], WARNING, cloud.marker_size + 8))
            keys.append(Key("kNN gets it wrong", WARNING, symbol="circle-open"))
        return (
            {"traces": original + cloud.highlights(spaces.P, step, near), "caption": caption},
            {"traces": moved + cloud.highlights(P, step, near), "caption": learned_caption},
            self.third(step, metric, exhibits),
        ), keys + more_keys

    def third(self, step: Step, metric: Metric, exhibits: list[Exhibit]) -> Json:
        if (choice := self.choices[self.place]) is None:
            assert self.matrix is not None
            return self.matrix.frame(step, unwarp(metric))
        chart = self._charts(exhibits)[choice]
        ahead = "" if metric is step.metric else "At the end of this step. "
        return {"traces": charts.traces(chart, self.spaces), "caption": ahead + chart.caption}
