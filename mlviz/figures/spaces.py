"""The plane of the original space that is drawn, and the two panels of points."""

import numpy as np

from mlviz.arrays import Floats, column_variances, dense
from mlviz.datasets.drawing import REACH, Drawing
from mlviz.figures import style
from mlviz.figures.cloud import Cloud
from mlviz.figures.geometry import Plane
from mlviz.figures.style import Json
from mlviz.runs.view import View

CELLS = 72  # along each side of the grid on which the plane is shaded
MAX_OFFERED_FEATURES = 200


class Spaces:
    def __init__(self, cloud: Cloud, view: View) -> None:
        self.cloud, self.view, self.names = cloud, view, cloud.run.split.feature_names
        seen, self.p = cloud.X[: cloud.n_seen], cloud.X.shape[1]
        self.features = self._choose_features()
        if self.features is None:
            self.plane = Plane.of_principal_axes(seen)
        else:
            self.plane = Plane.of_features(seen, self.features)
        self.P = self.plane.place(cloud.X)
        # The range comes from the training rows, so that one stray held-out row cannot flatten it.
        low, high = (f(self.P[: cloud.n_seen], axis=0) for f in (np.min, np.max))
        self.centre, self.half = (low + high) / 2, 0.55 * float((high - low).max()) or 1.0
        self.halves = np.maximum(0.55 * (high - low), 0.3 * self.half)
        self.is_canvas = isinstance(cloud.run.experiment.own, Drawing)
        if self.is_canvas:  # which holds still
            self.centre, self.half, self.halves = np.zeros(2), REACH, np.full(2, REACH)
        self.sites = (
            self._group_centres() if cloud.run.split.dataset.groups else self._spread_sites()
        )
        # The point from which a metric is shown, if it is not the same from everywhere.
        self.query = self.sites[-1] if cloud.chosen is None else cloud.chosen
        self.group = int(cloud.groups[self.query])
        # A task's points are compared only with each other, so it has the learned space to itself.
        groups = cloud.run.split.dataset.groups
        self.in_view = (cloud.groups == self.group) | (groups is None or groups.voters is not None)

    def _choose_features(self) -> tuple[int, int] | None:
        x, y, run = self.view.x, self.view.y, self.cloud.run
        if self.p == 2:
            return 0, 1
        if self.view.principal:
            return None
        if x is not None and y is not None:
            return x, y
        if run.learner.plane or run.experiment["scaling"] == "pca":
            return run.learner.plane or (0, 1)
        return run.experiment.source().plane

    def _spread_sites(self) -> list[int]:
        """A few training points, central but far apart, to carry the ellipses."""
        P = self.P[: self.cloud.n_train]
        radii = np.hypot(*(P - P.mean(axis=0)).T)
        central = np.flatnonzero(radii <= np.quantile(radii, 0.8))
        sites = [int(radii.argmin())]
        for _ in range(2):
            gaps = np.linalg.norm(P[central, None] - P[sites], axis=2).min(axis=1)
            new_class = ~np.isin(self.cloud.y[central], self.cloud.y[sites])
            gaps *= 1 + new_class
            if gaps.max() > 0.4 * self.half:
                sites.append(int(central[gaps.argmax()]))
        return sites

    def _group_centres(self) -> list[int]:
        """The most central training point of each task, or of the target."""
        groups, sites = self.cloud.groups[: self.cloud.n_seen], []
        for group in np.unique(self.cloud.groups[self.cloud.choosable]):
            members = np.flatnonzero(groups == group)
            offsets = self.P[members] - self.P[members].mean(axis=0)
            sites.append(int(members[np.hypot(*offsets.T).argmin()]))
        return sites

    def group_labels(self) -> list[Json]:
        if (groups := self.cloud.run.split.dataset.groups) is None:
            return []
        parts = [self.P[self.cloud.groups == number] for number in range(len(groups.names))]
        x = np.array([P[:, 0].mean() for P in parts])
        y = np.array([P[:, 1].max() for P in parts]) + 0.07 * self.half
        return [style.labels(x, y, groups.names, style.MUTED, 12)]

    def layout(self) -> Json:
        titles = ["principal axis 1", "principal axis 2"]
        if self.features is not None:
            titles = [self.names[a] for a in self.features]
            # A feature's name may hold a unit, which scaling has removed.
            if (scaling := self.cloud.run.experiment["scaling"]) not in ("none", "pca"):
                how = "standardised" if scaling == "standardise" else "rescaled"
                titles[0] += f" · both axes {how}"
        ranges = [[c - h, c + h] for c, h in zip(self.centre, self.halves, strict=True)]
        return style.plane_layout(titles, ranges, fill=not self.is_canvas)

    def original_panel(self, title: str = "Original space") -> Json:
        return {"title": title, "layout": self.layout(), "bases": self.cloud.bases(self.P)}

    def learned_panel(self, title: str = "Learned space") -> Json:
        hidden = {"range": [-1.12, 1.12], "visible": False}
        drawn, total = len(self.cloud.drawn), len(self.cloud.y)
        return {
            "title": title,
            "remark": f"Both plots: {drawn} of {total:,} points" if drawn < total else "",
            "layout": style.layout((4, 4, 4, 4), xaxis=hidden, yaxis=hidden | {"scaleanchor": "x"}),
            "bases": self.cloud.bases(),
        }

    def offered_features(self) -> list[int]:
        """All features, or the most variable of very many."""
        variances = column_variances(self.cloud.run.split.train.X)
        offered = np.argsort(-variances, kind="stable")[:MAX_OFFERED_FEATURES].tolist()
        return sorted({*offered, *(self.features or ())})

    def block(self, M: Floats) -> Floats:
        """The part of M that acts in the plane."""
        return self.plane.basis @ M @ self.plane.basis.T

    def lifted(self, points: Floats, through: int | None = None) -> Floats:
        """Points of the plane in all dimensions; or of the parallel plane through a point."""
        if through is None:
            return self.plane.origin + points @ self.plane.basis
        return dense(self.cloud.X[[through]]) + (points - self.P[through]) @ self.plane.basis

    def cells(self, count: int = CELLS) -> tuple[Floats, Floats, Floats]:
        """The two axes of a fine grid on the plane, and its points."""
        x, y = (c + 1.4 * self.half * np.linspace(-1, 1, count) for c in self.centre)
        return x, y, np.column_stack([grid.ravel() for grid in np.meshgrid(x, y)])

    def affordable(self, count: int) -> int:
        """At most `count` points along a side, and fewer if lifting a grid of them is costly."""
        return int(np.clip(np.sqrt(400_000 / self.p), 8, count))

    def slice_words(self) -> str:
        if self.p == 2:
            return ""
        return f" This slice of {self.p:,} dimensions has {self.plane.kept:.0%} of the variance."
