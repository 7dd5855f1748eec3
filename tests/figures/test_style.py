from itertools import combinations

import numpy as np
import pytest

from mlviz.figures import style
from mlviz.figures.report import Chart, Look, axes, curve, fine_log_axis, log_axis

TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
TO_OKLAB = np.array([[0.2105, 0.7936, -0.004], [1.978, -2.4286, 0.4506], [0.026, 0.7828, -0.8087]])


def oklab(colour):
    """Coordinates in which distance is about the difference that one sees."""
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    return TO_OKLAB @ np.cbrt(TO_CONES @ linear)


@pytest.mark.parametrize("swaps", [{}, style.DARK], ids=["light", "dark"])
def test_the_later_digits_differ_from_every_other_and_from_the_paper(swaps):
    colours = [oklab(swaps.get(c, c)) for c in (style.PAPER, *map(style.class_colour, range(10)))]
    for (_, a), (later, b) in combinations(enumerate(colours), 2):
        assert np.linalg.norm(a - b) > (0.13 if later > 6 else 0.07)


def test_sixty_classes_have_sixty_markers():
    assert len({(style.class_colour(c), style.class_symbol(c)) for c in range(60)}) == 60


@pytest.mark.parametrize("make", [log_axis, fine_log_axis])
@pytest.mark.parametrize(("values", "dtick"), [([0.22, 0.48], None), ([55, 990], "D2")])
def test_a_short_logarithmic_axis_gets_finer_ticks(make, values, dtick):
    trace = curve([1, 1000], values, Look("", style.INK))
    layout = Chart("", "", [trace], axes(log_axis(""), make(""))).with_ticks().layout
    assert layout["xaxis"]["dtick"] == 1 and layout["yaxis"].get("dtick") == dtick
