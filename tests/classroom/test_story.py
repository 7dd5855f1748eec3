"""Start here, and the stories that teachers write."""

import re

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mlviz.classroom.lessons import LESSONS
from mlviz.classroom.story import read_stories, stories
from mlviz.errors import InputError
from mlviz.pages.playground import FRONT_PAGE
from tests.support.tab import Tab

START = stories()["start"]
OWN = """
version = 1
title = "Mine"

[[scenes]]
title = "<b>One</b>"
text = "There are <<run.rows>> rows. <script>x</script> ![a](http://127.0.0.1:1/a.png)"
run = "run"
show = ["neighbours", "all-pairs", "timeline"]

[[runs]]
name = "run"
link = "data=streaks&method=nca&point=75"
"""


def folder_with(tmp_path, text):
    (tmp_path / "stories").mkdir(exist_ok=True)
    (tmp_path / "stories" / "mine.toml").write_text(text, "utf-8")
    return tmp_path


def vote_of(tab):
    return tab.frames()["frames"][0]["inspector"][1]["remark"]


def test_its_claims_hold_and_its_scenes_can_be_shown():
    assert list(START.faults()) == []


def test_it_takes_two_minutes_to_read_and_gains_an_element_at_a_time():
    scenes = START.spec.scenes
    assert len(" ".join(map(START.text, range(len(scenes)))).split()) <= 400
    seen = set(scenes[0].show)
    for scene in scenes[1:-1]:
        assert len(set(scene.show) - seen - {"timeline"}) <= 1
        seen |= set(scene.show)


@pytest.mark.parametrize(
    ("word", "element"),
    [("target", "targets"), ("margin", "margin"), ("impostor", "margin"), ("pull", "arrows"),
     ("objective", "formula"), ("matrix", "matrix"), ("metric", "stretched")],
)  # fmt: skip
def test_no_term_comes_before_its_picture(word, element):
    first = next(s for s in START.spec.scenes if re.search(word, s.title + s.text, re.IGNORECASE))
    assert element in first.show


@pytest.mark.parametrize(("run", "right"), [("circle", False), ("solved", True), ("learned", True)])
def test_the_ringed_point_s_vote_is_as_the_words_say(run, right):
    experiment, view, *_ = START.links[run]
    X, y, rows, _ = experiment.split().train
    Z, own = experiment.estimator().fit(X, y).transform(X), rows == view.point
    voters = KNeighborsClassifier(3).fit(Z[~own], y[~own])
    assert (voters.predict(Z[own]) == y[own]).item() == right
    assert y[own] == 1  # a square
    if not right:
        assert voters.predict(Z[own]) == 2  # triangles


def test_a_drag_mends_the_vote_and_lasts_into_the_next_scene():
    tab = Tab("start").press("Next")
    assert vote_of(tab) == "✗ wrong vote"
    along = (2 * np.array([3**0.5, 1]) / 2).tolist()
    tab.act("gesture", value={"tool": "first handle", "places": [along]})
    assert vote_of(tab) == "✓ right vote" and tab.keys["angle"] == "30"
    assert vote_of(tab.press("Next")) == "✓ right vote" and tab.keys["scene"] == "3"
    tab.act("gesture", value={"tool": "first handle", "places": [[0, 0.5]]})
    assert vote_of(Tab("start", tab.query)) == vote_of(tab)
    assert tab.press("Let the computer do it").query == "scene=4&step=0"


def test_a_reader_who_does_not_drag_still_sees_space_stretched():
    assert vote_of(Tab("start", "scene=2").press("Next")) == "✓ right vote"


def test_every_scene_draws_and_the_last_leads_to_the_playground():
    tab, played = Tab("start"), []
    for number, scene in enumerate(START.spec.scenes, 1):
        assert tab.keys["scene"] == str(number) and not tab.notices
        reply = tab.frames(first=0)
        assert reply["stage"]["panels"].keys() <= reply["frames"][0]["panels"].keys()
        played += [number] * tab.reply["player"]["play"]
        tab.press(scene.button)
    assert played == [8, 10]
    assert tab.path == "" and tab.page.experiment == FRONT_PAGE


@pytest.mark.parametrize("query", ["scene=0", "scene=x", "story=nothing", "scene=2&angle=999"])
def test_a_bad_address_gives_a_notice(query):
    tab = Tab("start", query)
    assert len(tab.notices) == 1 and tab.frames()["frames"]


def test_a_teacher_s_story_is_served_and_its_html_stays_text(tmp_path, monkeypatch, request):
    monkeypatch.setenv(LESSONS, str(folder_with(tmp_path, OWN)))
    stories.cache_clear()
    request.addfinalizer(stories.cache_clear)
    tab = Tab("start", "story=mine")
    (prose,) = tab.elements("prose")
    assert "54 rows" in prose["html"] and not re.search("<(script|img)", prose["html"])
    assert tab.frames(first=1)["frames"][0]["sentence"].endswith("space that way.")
    assert "start" in stories()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"all-pairs"', '"sparkles"', "scenes no. 1.show no. 2"),
        ('run = "run"', 'run = "walk"', "scenes no. 1.run: There is no run 'walk'"),
        ("run.rows", "run.rws", "scenes no. 1.text"),
        (
            '"all-pairs"',
            '"targets"',
            "scenes no. 1.show: The element targets needs the method lmnn",
        ),
        ("&point=75", "&labeled_fraction=0.9&point=75", "needs a label on every row"),
        ("There are", "$d^2$", "typesets no LaTeX"),
        (
            "[[runs]]",
            'solution = "b"\n[[runs]]\nname = "b"\nlink = "method=mmc"\n[[runs]]',
            "solution",
        ),
        ("&point=75", "", "needs a training row"),
        ("streaks&method=nca&point=75", "wine&method=nca", "needs a 2 × 2 matrix"),
    ],
)
def test_a_mistake_is_named_by_file_and_field(tmp_path, old, new, message):
    try:
        faults = list(read_stories(folder_with(tmp_path, OWN.replace(old, new)))["mine"].faults())
    except InputError as error:
        faults = [str(error)]
    assert len(faults) == 1 and faults[0].startswith("mine.toml") and message in faults[0]
