"""A lesson's small picture in the index, as the JSON that `pages/static/course.js` draws."""

import base64
import math

import numpy as np

from mlviz.arrays import Floats, Ints, dense, evenly
from mlviz.classroom.figures.lesson import mosaic, plane_of, points_in
from mlviz.classroom.lessons import Lesson
from mlviz.classroom.measuring import metric_of
from mlviz.figures import style
from mlviz.figures.geometry import Plane, contour
from mlviz.figures.style import Json
from mlviz.metrics import Local, Mahalanobis, Warped

WIDTH, HEIGHT, MARGIN = 240, 130, 9  # as in course.js
MAX_DOTS, MAX_FEATURES, MAX_PIXELS = 160, 64, 32  # the last along one image's width
REACH = 0.18  # the share of the points inside an ellipse


def thumbnail(lesson: Lesson) -> Json:
    """Only a picture of the data alone costs no run."""
    wanted = lesson.spec.thumbnail
    link = lesson.links[wanted.run or next(iter(lesson.shown))]
    split = link.experiment.split()
    metric = None if wanted.shows == "data" else metric_of(link)
    if wanted.shows == "matrix" and (M := getattr(metric, "M", None)) is not None and M.ndim == 2:
        return _matrix(M)
    if shape := split.dataset.image_shape:
        greys = mosaic(split, shape, 2, 4)
        stride = math.ceil(shape[1] / MAX_PIXELS)
        greys = greys[::stride, ::stride]
        greys = (greys - greys.min()) / (np.ptp(greys) or 1)
        return _pixels(np.dstack([greys, greys, greys, np.ones_like(greys)]))
    X, y = points_in(split)
    features = plane_of(link)
    if wanted.shows == "learned" and isinstance(metric, Mahalanobis | Warped):
        X, features = metric.embed(X), None
        X = np.pad(X, [(0, 0), (0, 1)])  # at rank 1 it would span no plane
    P = (Plane.of_features(X, features) if features else Plane.of_principal_axes(X)).place(X)
    if wanted.shows == "metric" and features == (0, 1) and X.shape[1] == 2:
        return _plane(P, y, _contours(P, metric) if isinstance(metric, Local | Mahalanobis) else [])
    return _plane(P, y, [])


def _pixels(rgba: Floats) -> Json:
    data = np.round(255 * rgba).astype(np.uint8).tobytes()
    return {"width": rgba.shape[1], "rgba": base64.b64encode(data).decode()}


def _matrix(M: Floats) -> Json:
    """Of many features, those with the largest entries."""
    sizes = np.asarray(abs(M).sum(axis=0)).ravel()
    count = (
        len(sizes) if len(sizes) <= MAX_FEATURES else np.clip((sizes > 0).sum(), 1, MAX_FEATURES)
    )
    kept = np.sort(np.argsort(-sizes, kind="stable")[:count])
    entries = dense(M[kept][:, kept])
    ends = np.array([list(bytes.fromhex(c[1:])) for c in (style.NEGATIVE, style.POSITIVE)]) / 255
    strength = np.sqrt(np.abs(entries) / (np.abs(entries).max() or 1))
    return _pixels(np.dstack([ends[(entries > 0).astype(int)], strength])) | {"square": True}


def _plane(P: Floats, y: Ints, curves: list[Floats]) -> Json:
    """Both axes have the same scale."""
    centre, spans = (P.min(axis=0) + P.max(axis=0)) / 2, np.ptp(P, axis=0)
    scale = 1 / (max(spans / (np.array([WIDTH, HEIGHT]) - 2 * MARGIN)) or 1)

    def drawn(points: Floats) -> list[list[float]]:
        return np.round((points - centre) * [scale, -scale] + [WIDTH / 2, HEIGHT / 2], 1).tolist()

    some = evenly(len(y), MAX_DOTS)
    dots = [
        [*place, style.class_colour(label), style.class_symbol(label)]
        for place, label in zip(drawn(P[some]), y[some].tolist(), strict=True)
    ]
    return {"dots": dots, "curves": [drawn(curve) for curve in curves]}


def _contours(P: Floats, metric: Local | Mahalanobis) -> list[Floats]:
    """A curve of equal distance; for a local metric, several."""
    paths = []
    for site in _spread(P, 6 if isinstance(metric, Local) else 1):
        M = dense((metric.at(P[[site]]) if isinstance(metric, Local) else metric).M)
        squared = np.abs(np.einsum("ia,ab,ib->i", P - P[site], M, P - P[site]))
        level = float(np.quantile(squared, REACH / (3 if isinstance(metric, Local) else 1)))
        paths += [P[site] + path for path in contour(M, level, 2 * float(np.ptp(P)))[1]]
    return paths


def _spread(P: Floats, count: int) -> list[int]:
    """Points far from each other, but not on the rim."""
    radii = np.hypot(*(P - P.mean(axis=0)).T)
    inner, sites = np.flatnonzero(radii <= np.quantile(radii, 0.75)), [int(radii.argmin())]
    for _ in range(count - 1):
        gaps = np.linalg.norm(P[inner, None] - P[sites], axis=2).min(axis=1)
        sites.append(int(inner[gaps.argmax()]))
    return sites
