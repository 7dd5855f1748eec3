import shutil

import pytest

from mlviz.paths import DATA


@pytest.fixture
def mine(tmp_path):
    """A copy of the example course, to edit."""
    return shutil.copytree(DATA / "example-course", tmp_path / "mine")


@pytest.fixture
def edit(mine):
    def edit(name, old, new):
        text = (mine / name).read_text("utf-8")
        assert old in text
        (mine / name).write_text(text.replace(old, new, 1), "utf-8")

    return edit
