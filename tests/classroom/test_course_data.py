"""A course's own data files, and its own method."""

import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from mlviz.classroom import lessons, story
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.course_bundle import course_files
from mlviz.classroom.course_data import LESSONS, read_data
from mlviz.errors import InputError
from mlviz.export.saved import read_run, write_run
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import final
from tests.support.app_driver import MLVIZ
from tests.support.own_method import own_method_source
from tests.support.tab import Tab

LISTING = "data/datasets.toml"
STORY = """version = 1
title = "Beans"
[[scenes]]
title = "M"
text = "<<run.rows>> beans"
run = "run"
show = ["matrix", "timeline"]
[[runs]]
name = "run"
link = "data=beans&method=nca"
"""


@pytest.fixture
def served(mine, monkeypatch):
    monkeypatch.setenv(LESSONS, str(mine / "lessons"))
    for cached in (lessons._course, story.stories):
        cached.cache_clear()
    yield mine
    for cached in (lessons._course, story.stories):
        cached.cache_clear()


def test_the_rows_are_those_of_the_file_however_it_was_saved(mine, edit):
    with (path := mine / "data/beans.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    for _ in range(2):
        dataset = read_data(mine)["beans"].dataset
        assert dataset.X.tolist() == [[float(cell) for cell in row[1:5]] for row in rows[1:]]
        assert [dataset.class_names[y] for y in dataset.y] == [row[5] for row in rows[1:]]
        text = "\r\n".join(";".join(row).replace(".", ",") for row in rows[:99])
        path.write_bytes(text.encode("utf-16"))
        rows = rows[:99]
    edit(LISTING, '"ignore"', '"group"')
    split = Experiment.on(read_data(mine)["beans"], "lmnn").split()
    bags = [{rows[1 + row][0] for row in part.rows} for part in (split.train, split.validation)]
    assert bags[1] and not bags[0] & bags[1]


def test_a_lesson_leads_to_the_playground_and_a_figure_and_shares_its_run(served):
    tab, other = (Tab("lessons", "lesson=beans&run=lmnn") for _ in range(2))
    runs = [each.page.player.run(each.page.scene_spec()) for each in (tab, other)]
    assert runs[0] is runs[1] and len(runs[0].split.dataset.y) == 180
    tab.act("set", "k", "5").press("Open in the Playground")
    assert (tab.path, tab.keys["data"], tab.keys["k"], tab.notices) == ("", "beans", "5", [])
    assert tab.act("method", "nca").frames(first=1)["frames"]
    (embed,) = tab.view(dialog="embed").elements("embed")
    figure = Tab("figure", embed["href"].partition("?")[2])
    assert not figure.notices and figure.page.link.experiment == tab.page.experiment
    assert tab.act("data", value="iris").act("data", value="beans").keys["data"] == "beans"


def test_a_story_runs_on_the_data(served, edit):
    edit(
        LISTING, 'bag = "ignore"', 'bag = "ignore", moisture_pct = "ignore", days_stored = "ignore"'
    )
    (served / "lessons/stories").mkdir()
    (served / "lessons/stories/beans.toml").write_text(STORY)
    assert list(story.stories()["beans"].faults()) == []
    tab = Tab("start", "story=beans")
    assert not tab.notices and "108 beans" in str(tab.reply) and tab.frames(first=1)["frames"]


def test_a_saved_run_on_the_data_opens_anywhere(mine):
    experiment = Experiment.on(read_data(mine)["beans"], "lmnn")
    step = final(PreparedExperiment(experiment).start(2)[0])
    curves = {"iteration": np.array([2.0]), "objective": np.array([step.objective])}
    saved = read_run(write_run(experiment, step, curves))
    assert np.array_equal(saved.experiment.split().train.X, experiment.split().train.X)


def test_a_link_opens_only_what_is_listed(served):
    (unlisted := served / "data/roster.csv").write_bytes((served / "data/beans.csv").read_bytes())
    for name in ("roster", "roster.csv", "beans.csv", "../data/beans.csv", str(unlisted)):
        tab = Tab("", {"data": name, "method": "lmnn"})
        assert tab.page.experiment.own is None and "data must be one of beans" in tab.notices[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"beans.csv"', '"../beans.toml"', r"\.file: .* leads out of"),
        ('"beans.csv"', '"peas.csv"', r"\.file: There is no 'peas.csv'"),
        ('"beans.csv"', '"beans.csv"\npairs = "../beans.toml"', r"\.pairs: .* leads out of"),
        ('id = "beans"', 'id = "iris"', r"\.id: Another dataset"),
        ('"variety"', '"kind"', ": There is no column 'kind'"),
        ('"ignore"', '"drop"', r"\.roles: The role of 'bag' must be"),
        ("name =", 'read = { decimal = "dot" }\nname =', r"\.read: decimal must be"),
    ],
)
def test_a_mistake_in_the_listing_names_its_field(mine, edit, old, new, message):
    edit(LISTING, old, new)
    with pytest.raises(InputError, match=rf"^datasets\.toml, field datasets no\. 1{message}"):
        lessons.read_course(mine / "lessons")


@pytest.mark.skipif(os.name == "nt", reason="Links need rights there")
def test_a_symbolic_link_does_not_lead_out_of_the_folder(mine, tmp_path):
    inside = mine / "data/beans.csv"
    inside.symlink_to(inside.rename(tmp_path / "elsewhere.csv"))
    with pytest.raises(InputError, match="leads out of"):
        read_data(mine)["beans"]


WITHOUT_READERS = """
import json, sys
sys.modules.update(dict.fromkeys(["pandas", "pyarrow", "sqlite3"]))
from mlviz.site import stand_ins
stand_ins.install()
from mlviz.classroom.assignment import read_assignment
beans = read_assignment(sys.argv[1])
print(json.dumps([beans.variant(task, 4).exercise.question for task in beans.exercises]))
"""


def test_a_bundled_course_gives_the_same_runs_with_numpy_alone(mine, tmp_path):
    (mine / "data/roster.csv").write_text("private")
    files, copy = course_files(mine, mine / "lessons"), tmp_path / "copy"
    assert [name for name in files if name.startswith("data")] == ["data/parsed/beans.mlviz"]
    for name, data in files.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(data)
    links = [lessons.read_course(f / "lessons")["beans"].links["lmnn"] for f in (mine, copy)]
    first, second = (final(PreparedExperiment(link.experiment).start()[0]) for link in links)
    assert np.array_equal(first.metric.M, second.metric.M)
    beans = read_assignment(mine)
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_READERS, copy])
    assert json.loads(printed) == [beans.variant(t, 4).exercise.question for t in beans.exercises]


def test_an_own_method_is_used_only_if_it_is_named(mine, edit):
    (own := mine / "own.py").write_text(own_method_source(), "utf-8")
    edit("exercises/beans-number.toml", "method=lmnn", "method=subgradient")
    with pytest.raises(InputError, match="--own-method"):
        read_assignment(mine)
    command = [*MLVIZ, "class", "check", mine, "--students", "2", "--own-method", own]
    assert b"beans-number 2 of 2 fair" in subprocess.check_output(command)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import numpy as np", "import numpy as", r"own\.py, line 10: SyntaxError"),
        ("log=True", "log=yes", r"own\.py, line \d+: NameError: name 'yes'"),
        ('id="subgradient"', 'id="lmnn"', "Another method has the id 'lmnn'"),
        ("def pose", "def posed", "class Subgradient: It lacks pose"),
        ("Subgradient.about =", "about =", "defines no method"),
    ],
)
def test_a_mistake_in_an_own_method_is_a_message(tmp_path, monkeypatch, old, new, message):
    from mlviz.methods.own_file import MODULE, OWN_METHOD, own_methods

    (own := tmp_path / "own.py").write_text(own_method_source().replace(old, new), "utf-8")
    monkeypatch.setenv(OWN_METHOD, str(own))
    monkeypatch.setitem(sys.modules, MODULE, None)  # so that it is removed afterwards
    with pytest.raises(InputError, match=message):
        own_methods(["lmnn"])
