import re
import shutil

import pytest

from mlviz.classroom.course_file import BLANK
from mlviz.classroom.exercises import EXERCISES
from mlviz.classroom.facts import FACTS
from mlviz.classroom.figures.lesson import bars, cover
from mlviz.classroom.lessons import course, read_course
from mlviz.errors import InputError
from mlviz.paths import DATA, SITE
from mlviz.player.wire import encode
from tests.support.tab import Tab


@pytest.mark.parametrize("id", course())
def test_every_claim_holds_over_five_seeds_and_every_picture_draws(id):
    lesson = course()[id]
    assert lesson.spec.claims and lesson.spec.formula and list(lesson.faults()) == []
    for run in lesson.shown:
        tab = Tab("lessons", {"lesson": id, "run": run})
        assert tab.frames()["frames"] and not tab.notices
    reports = cover(lesson.links[run]), lesson.spec.chart and bars(lesson, lesson.spec.chart)
    assert all(encode(report.charts[0].traces) for report in reports if report)


@pytest.mark.parametrize("id", course())
def test_no_measured_number_is_typed_in(id):
    """What is left are constants of the mathematics, such as a margin of 1, and one angle."""
    spec = course()[id].spec
    prose = re.sub(r"\$.*?\$|L2,1", "", BLANK.sub("", spec.question + spec.explanation), flags=re.S)
    assert set(re.findall(r"\d+(?:\.\d+)?%?", prose)) <= {"0", "1", "4", "45"}


def test_the_course_uses_every_fact_and_prepares_every_exercise():
    used = " ".join(text for lesson in course().values() for _, text in lesson.expressions())
    assert len(course()) == 17 and all(f".{name}" in used for name in FACTS)
    assert {exercise.lesson for exercise in EXERCISES.values()} <= set(course())


def edited(folder, old, new):
    text = (DATA / "lessons" / "07-lmnn.toml").read_text("utf-8")
    assert old in text
    (folder / "mine.toml").write_text(text.replace(old, new, 1), "utf-8")
    return read_course(folder)["mine"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "field version: 2 is the format of a later"),
        ("title =", "titel =", "unknown field `titel`"),
        ("title =", "title", r"not valid TOML.*line 2"),
        ("answer = 3", "answer = 4", "field answer: It must be from 1 to 3"),
        ("answer = 3", 'answer = "3"', "field answer: Expected `int`"),
        ("mu=0", "mu=7", "field runs no. 1.link: mu must be"),
        ('["mu"', '["nu"', "field runs no. 1.controls: 'nu' is not among"),
        ("controls =", 'panels = ["plot"]\ncontrols =', "field runs no. 1.panels no. 1"),
        ("controls =", 'pin = "x"\ncontrols =', "field runs no. 1.pin"),
        ('name = "pull"', 'name = "full"', "field runs: Two runs"),
        ("<<pull.size>>", "<<pull.sise>>", "field explanation: There is no sise"),
        ('"pull.size <', '"push.size <', "field claims no. 1: There is no push"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_field(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"^mine.toml.*{message}"):
        edited(tmp_path, old, new)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pull.size < 1e-9", "full.size < 1e-9", "claims no. 1: full.size < 1e-9 fails on 5 of 5"),
        ("<<pull.size>>", "<<pull.variety>>", "explanation: The method lmnn has no variety"),
    ],
)
def test_what_only_a_run_shows_is_a_fault(tmp_path, old, new, message):
    (fault,) = edited(tmp_path, old, new).faults()
    assert message in fault


def test_the_example_in_the_docs(tmp_path):
    page = (SITE / "docs" / "lessons.md").read_text("utf-8")
    (tmp_path / "turn.toml").write_text(re.search(r"```toml(.*?)```", page, re.S)[1], "utf-8")
    lesson = read_course(tmp_path)["turn"]
    assert not list(lesson.faults()) and "by 30°" in lesson.filled("", lesson.spec.question)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lesson_saved_on_windows(tmp_path, encoding):
    shutil.copytree(DATA / "lessons", tmp_path, dirs_exist_ok=True)
    path = tmp_path / "10-penalties.toml"
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert read_course(tmp_path)["penalties"].spec == course()["penalties"].spec
