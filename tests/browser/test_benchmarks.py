import pytest
from PIL import Image

from tests.support.benchmark import IN_A_BROWSER, run_tiny


@pytest.mark.parametrize("name", IN_A_BROWSER)
def test_a_benchmark_still_runs(name):
    run_tiny(name, *IN_A_BROWSER[name])


def test_the_readmes_animation_can_be_recorded(tmp_path):
    run_tiny("animation", [tmp_path / "a.webp"], "")
    assert Image.open(tmp_path / "a.webp").n_frames == 3
