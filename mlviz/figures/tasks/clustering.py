"""Clustering: k-means under the plain metric and under the learned one."""

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.figures import style
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import CountTable, Moment, Task, Three
from mlviz.metrics import Euclidean, Local, Metric, Similarity, unwarp
from mlviz.runs.experiment import Experiment
from mlviz.runs.task_scores import clusters

MAX_POINTS = 400


class Clustering(Task):
    summary = "k-means finds groups without labels. The metric decides which groups it finds."
    showcase = Experiment("blobs", "mmc")
    coloured_classes = False

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces)
        self.places = self.members(MAX_POINTS)
        self.true, self.held_out = self.cloud.y[self.places], self.places >= self.cloud.n_seen
        self.markers = self.cloud.markers(self.places)
        self.before = self._clusters(Euclidean())
        names = self.run.split.dataset.class_names
        self.table = CountTable(np.unique(self.true), names, "Clusters and classes", "cluster now")

    def _clusters(self, metric: Metric) -> Ints:
        return clusters(metric.within(self.spaces.group), self.cloud.X[self.places], self.true)

    def panels(self) -> Three:
        numbers = [str(number + 1) for number in range(len(self.table.classes))]
        bases = {"bases": {"cloud": self.markers}}
        now = self.spaces.learned_panel("Now") | bases | {"remark": ""}
        return self.spaces.original_panel("Before") | bases, now, self.table.panel(numbers)

    def _points(self, P: Floats, found: Ints) -> Json:
        trace = {"base": "cloud", "x": P[self.places, 0], "y": P[self.places, 1]}
        colours = [style.class_colour(cluster) for cluster in found.tolist()]
        return trace | {"marker": self.markers["marker"] | {"color": colours}}

    def _agreement(self, found: Ints) -> str:
        from sklearn.metrics import adjusted_rand_score  # slow to import

        index = adjusted_rand_score(self.true[self.held_out], found[self.held_out])
        shown = f"{round(index, 2) + 0:.2f}".replace("-", "−")
        return f"Match with the classes (adjusted Rand index): {shown}"

    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        metric, found, (P, under, _, warning) = (
            moment.metric,
            self._clusters(moment.metric),
            moment.learned,
        )
        space = "in the learned space"
        if isinstance(metric, Local):
            space = "on each pair's distance, averaged over both directions"
        elif isinstance(unwarp(metric), Similarity):
            space = "on the mapped points, since it needs coordinates"
        scale = "Perfect is 1, and chance is 0."
        before = (
            f"Euclidean k-means on {len(found)} points. Colour: the cluster. Shape: the true "
            f"class. {self._agreement(self.before)} on the validation rows."
        )
        return (
            {"traces": [self._points(self.spaces.P, self.before)], "caption": before},
            {
                "traces": [*under[:1], self._points(P, found)],
                "caption": f"k-means {space}. {self._agreement(found)}. {warning or scale}",
            },
            {
                "traces": self.table.traces(self.true, found),
                "caption": "k-means never sees a label. Afterwards each cluster is put beside, and "
                "coloured like, the class that it matches best.",
            },
        ), [Key("colour: cluster", style.class_colour(0), symbol="circle")]
