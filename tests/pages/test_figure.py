"""The page /figure, and the Playground's way to it."""

import html
import re
from pathlib import Path

import pytest

from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from tests.support.tab import Tab

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_it_shows_only_the_chosen_panels_and_knobs_and_keeps_them():
    tab = Tab("figure", "data=iris&method=itml&panels=error,matrix&controls=gamma,seed")
    assert [item["action"]["name"] for item in tab.elements("control")] == ["gamma", "seed"]
    assert list(tab.frames()["stage"]["panels"]) == ["error", "matrix"]
    tab.act("set", "gamma", "10")
    assert (
        tab.keys.items()
        >= {"panels": "error,matrix", "controls": "gamma,seed", "gamma": "10"}.items()
    )


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("panels=original,<b>", "panels must be among original, learned"),
        ("controls=gamma", "not 'gamma'"),
        ("panels=original,learned,matrix,error,risk", "at most 4"),
        ("data=upload", "uploaded file"),
    ],
)
def test_a_bad_key_gives_a_notice_and_still_a_figure(query, words):
    tab = Tab("figure", query)
    assert words in tab.notices[0] and tab.frames()["frames"]


def test_a_run_that_has_none_of_the_panels_says_so_and_keeps_its_knobs():
    tab = Tab("figure", "data=wine&method=lmnn&panels=cone&controls=mu")
    assert "has no panel 'cone'" in tab.words and len(tab.elements("control")) == 1


def test_an_upload_cannot_be_embedded():
    tab = Tab()
    assert tab.view(dialog="embed").elements("embed")[0]["href"].startswith("./figure?data=streaks")
    tab.visitor.set_upload(Upload(Experiment("iris", "lmnn").dataset()))
    tab = Tab(visitor=tab.visitor).view(dialog="embed")
    assert "is private" in tab.words and not tab.elements("embed")


def test_the_examples_links_open_as_they_are_written():
    text = "".join((EXAMPLES / name).read_text("utf-8") for name in ("deck/index.html", "page.qmd"))
    queries = re.findall(r'/figure\?([^"]+)"', text)
    assert len(queries) == 4
    for tab in (Tab("figure", html.unescape(query)) for query in queries):
        assert not tab.notices and ",".join(tab.frames()["stage"]["panels"]) == tab.keys["panels"]


def test_no_figure_is_blank_and_no_knob_is_idle():
    assert (
        "no panel 'landscape'"
        in Tab("figure", "data=streaks&method=eps-svm&panels=landscape").words
    )
    tab = Tab("figure", "step=0&controls=kernel,kernel_width")
    assert tab.keys["data"] == "streaks" and len(tab.elements("control")) == 1
    assert len(tab.act("set", "kernel", "true").elements("control")) == 2
