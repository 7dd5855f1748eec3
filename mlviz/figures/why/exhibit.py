"""The two spaces with pull and push drawn in."""

import numpy as np

from mlviz.figures import contours
from mlviz.figures.overlays import Key
from mlviz.figures.style import INK, Json
from mlviz.figures.tasks.base import Moment
from mlviz.figures.why import forces
from mlviz.metrics import Local, Mahalanobis, MultiTask, Similarity, unwarp
from mlviz.step import Step
from mlviz.why.base import Weights

RADIUS = 0.24  # of the one ellipse when it is a circle, as a share of the picture's half-width


def spaces_with_forces(
    moment: Moment, following: Step | None, weights: Weights, example: dict[str, int]
) -> tuple[Json, Json, list[Key]]:
    """`example` gives the place in the cloud of each letter of the formula."""
    spaces, metric, cloud = moment.spaces, moment.metric, moment.spaces.cloud
    row = cloud.chosen if cloud.chosen is not None and cloud.chosen < cloud.n_seen else None
    lines, keys = forces.pair_lines(spaces.P, weights, row)
    caption = "The bolder a line, the harder its pair is pulled together or pushed apart."
    curves = []
    if isinstance(metric, Mahalanobis) and not isinstance(metric, MultiTask):
        ahead = [following.metric] if following else []
        blocks = [spaces.block(m.M) for m in (metric, *ahead) if isinstance(m, Mahalanobis)]
        level = contours.level_for(blocks[0], RADIUS * spaces.half)
        centre = spaces.centre if cloud.chosen is None else spaces.P[cloud.chosen]
        curves = forces.ellipses(centre, blocks, level, 30 * spaces.half)
        keys += [Key("next ellipse", INK, "dash")] * len(ahead)
        caption += " Where M stretches space, the ellipse narrows." + spaces.slice_words()
    P, under, _, warning = moment.learned
    if isinstance(unwarp(metric), Local | Similarity):  # d² is no plain distance in that picture
        drawn = forces.pair_lines(P, weights, row)[0]
        words = "The same pairs. This kind of metric has no one map of the points to put arrows on."
    else:
        drawn = forces.point_arrows(P, weights)
        words = (
            "Arrows: the sum of a point's pulls, and of its pushes, enlarged to fit. Points cannot "
            "follow them freely, since one map moves them all."
        )
        if (count := int(spaces.in_view[: cloud.n_seen].sum())) > forces.MAX_ARROWS:
            words += f" Only {forces.MAX_ARROWS} of {count:,} have them."
    original = [*lines, *curves, *cloud.points()]
    learned = [*under[:1], *cloud.points(P), *drawn]
    if example:
        places, size = np.array([*example.values()]), cloud.marker_size
        original += forces.lettered(spaces.P[places], [*example], size, 0.08 * spaces.half)
        learned += forces.lettered(P[places], [*example], size, 0.14)
    elif cloud.chosen is not None:
        original.append(cloud.ring(spaces.P, cloud.chosen))
    return (
        {"traces": original, "caption": caption},
        {"traces": learned, "caption": f"{words} {warning}".strip()},
        keys,
    )
