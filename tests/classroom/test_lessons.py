import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from mlviz.classroom.course_file import BLANK, MEAN
from mlviz.classroom.exercises import EXERCISES
from mlviz.classroom.facts import FACTS
from mlviz.classroom.figures.lesson import bars, cover
from mlviz.classroom.figures.thumbnail import HEIGHT, WIDTH, thumbnail
from mlviz.classroom.latex import check_markdown
from mlviz.classroom.lessons import course, read_course, read_lesson
from mlviz.errors import InputError
from mlviz.paths import DATA, SITE
from mlviz.player.wire import encode
from tests.support.tab import Tab

CORE = [id for id, lesson in course().items() if not lesson.spec.further]
VERSION_1 = Path(__file__).parent / "samples" / "v1-lesson.toml"


@pytest.mark.parametrize("id", course())
def test_every_claim_holds_over_five_seeds_and_every_picture_draws(id):
    lesson = course()[id]
    assert lesson.spec.claims and list(lesson.faults()) == []
    for run in lesson.shown:
        tab = Tab("lessons", {"lesson": id, "run": run})
        assert tab.frames()["frames"] and not tab.notices
    reports = cover(lesson.links[run]), lesson.spec.chart and bars(lesson, lesson.spec.chart)
    assert all(report.tables or encode(report.charts[0].traces) for report in reports if report)


@pytest.mark.parametrize("id", course())
def test_no_measured_number_is_typed_in(id):
    """What is left are constants of the mathematics, such as a margin of 1, and one angle."""
    words = BLANK.sub("", " ".join(course()[id].texts().values()))
    prose = re.sub(r"(\$\$?).+?\1|L2,1", "", words, flags=re.S)
    assert set(re.findall(r"\d+(?:\.\d+)?%?", prose)) <= {"0", "1", "4", "45"}


def measured(expression):
    """The runs on which it measures something that differs from one draw to the next."""
    quoted = re.findall(r"([a-z]\w*)\.([a-z]\w*)", expression)
    return {run for run, fact in quoted if fact in FACTS.keys() - {"rows", "columns"}}


@pytest.mark.parametrize("id", course())
def test_a_number_is_that_of_the_picture_beside_it_or_is_called_an_average(id):
    lesson = course()[id]

    def pictured(*runs):
        """Also at another step, which the timeline reaches."""
        links = [lesson.link(run) for run in runs]
        on_screen = [each for link in links for each in (link.experiment, link.pinned)]
        return {name for name, link in lesson.links.items() if link.experiment in on_screen}

    beside = {lesson.text_field(run): pictured(run) for run in lesson.shown}
    for field, text in lesson.texts().items():
        for sentence in re.split(r"(?<=[.?!])\s", text):
            for blank in BLANK.finditer(sentence):
                if blank[1].startswith(MEAN):
                    assert "average" in sentence, sentence
                else:
                    assert measured(blank[1]) <= beside.get(field, set()), sentence
    for bar in lesson.spec.chart.bars if lesson.spec.chart else ():
        if bar.value.startswith(MEAN):
            assert "average" in lesson.spec.chart.title
        else:
            assert measured(bar.value) <= pictured(*lesson.shown)


@pytest.mark.parametrize(
    ("term", "first"),
    [
        ("metric", "neighbours"),
        ("feature", "units"),
        ("matrix", "weights"),
        ("eigenvalue|PSD|rank", "ellipse"),
        ("LMNN|target|impostor|margin|objective", "lmnn"),
        ("gradient|cone|projection", "cone"),
        ("k-means|MMC", "pairs"),
        ("penalty|overfit", "overfitting"),
    ],
)
def test_no_core_lesson_uses_a_term_before_the_one_that_explains_it(term, first):
    def words(lesson):
        labels = [bar.label for bar in lesson.spec.chart.bars] if lesson.spec.chart else []
        texts = [lesson.title, *lesson.texts().values(), *lesson.shown.values(), *labels]
        return BLANK.sub("", " ".join(texts))

    assert next(id for id in CORE if re.search(rf"\b({term})", words(course()[id]), re.I)) == first


def test_links_of_the_first_course_still_open():
    runs = {
        "why": "learned verify", "units": "raw scaled lmnn", "weights": "level turned full",
        "ellipse": "thin band broken", "pairs": "narrow wide own", "cone": "half short",
        "lmnn": "pull full", "targets": "again random", "itml": "firm soft",
        "penalties": "trace frobenius l21", "overfitting": "many none cured",
        "generalisation": "few spread many", "local": "one local kernel",
        "propagation": "loose smooth", "similarity": "bilinear svm",
        "budget": "random_small random random_large", "frank-wolfe": "full early",
    }  # fmt: skip
    assert all(set(names.split()) <= course()[id].shown.keys() for id, names in runs.items())


def test_the_index_leads_from_start_here_through_the_course_to_the_studies():
    tab = Tab("lessons", "lesson=lmnn")
    tab = Tab("lessons", "", tab.visitor)
    cards = tab.elements("card")
    lessons = [f"./lessons?lesson={id}" for id in course()]
    assert [card["href"] for card in cards] == ["./start", *lessons, "./large-n", "./high-p"]
    assert [card["title"][:2] for card in cards[1:10]] == [*(f"{n}." for n in range(1, 9)), "On"]
    assert tab.query == "" and tab.reply["player"] is None
    lost = Tab("lessons", "lesson=nothing&run=full&present=true")
    assert "no lesson 'nothing'" in lost.notices[0] and lost.query == "present=true"


def test_the_button_under_the_text_leads_through_every_core_picture_to_the_index():
    tab, seen = Tab("lessons", {"lesson": CORE[0]}), []
    while tab.query:
        (onward,) = (b for b in tab.elements("button") if b.get("look") == "primary")
        tab.press(onward["label"])
        seen += [(tab.keys["lesson"], tab.keys["run"])] if "run" in tab.keys else []
    assert seen == [(id, run) for id in CORE for run in course()[id].shown]


def test_only_another_experiment_counts_as_a_change():
    tab = Tab("lessons", "lesson=lmnn&run=full")
    assert not tab.act("view", value={"point": 22}).page.changed
    assert tab.act("set", "mu", "0.7").page.changed


def test_a_lesson_shows_the_eigenvalues_unless_its_link_says_otherwise():
    for query, details in (
        ("lesson=penalties&run=trace", True),
        ("lesson=penalties&run=trace&data=needle&method=euclidean", True),
        ("lesson=penalties&run=trace&data=needle&method=euclidean&details=false", False),
        ("lesson=weights&run=level", False),
    ):
        assert Tab("lessons", query).view().page.link.view.details is details


def test_a_thumbnail_keeps_its_data_in_shape_and_in_the_frame():
    lesson = course()["neighbours"]
    picture, X = thumbnail(lesson), lesson.links["plain"].experiment.split().train.X
    drawn = np.array([dot[:2] for dot in picture["dots"]])
    assert (drawn > 0).all() and (drawn < [WIDTH, HEIGHT]).all()
    scales = np.ptp(drawn, axis=0) / np.ptp(X, axis=0)
    assert scales[0] == pytest.approx(scales[1], rel=0.01)
    assert all(len(encode(thumbnail(each))) < 50_000 for each in course().values())


def test_a_lesson_without_the_newer_keys_is_whole():
    lesson = read_lesson(VERSION_1)
    assert lesson.teaser == "Which changes the result?" and not lesson.spec.further
    assert thumbnail(lesson)["dots"] and list(lesson.faults()) == []


def test_the_course_uses_every_fact_and_prepares_every_exercise():
    used = " ".join(text for lesson in course().values() for _, text in lesson.expressions())
    used += "".join(path.read_text("utf-8") for path in (DATA / "exercises").glob("*.toml"))
    assert len(course()) == 21 and all(f".{name}" in used for name in FACTS)
    assert {exercise.lesson for exercise in EXERCISES.values()} <= set(course())


def edited(folder, old, new):
    text = (DATA / "lessons" / "05-lmnn.toml").read_text("utf-8")
    assert old in text
    (folder / "mine.toml").write_text(text.replace(old, new, 1), "utf-8")
    return read_course(folder)["mine"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "field version: 2 is the format of a later"),
        ("title =", "titel =", "unknown field `titel`"),
        ("title =", "title", r"not valid TOML.*line 2"),
        ("answer = 2", "answer = 4", "field answer: It must be from 1 to 3"),
        ("answer = 2", 'answer = "3"', "field answer: Expected `int`"),
        ("mu=0", "mu=7", "field runs no. 1.link: mu must be"),
        ('["mu"', '["nu"', "field runs no. 3.controls: 'nu' is not among"),
        ("controls =", 'panels = ["plot"]\ncontrols =', "field runs no. 3.panels no. 1"),
        ("controls =", 'pin = "x"\ncontrols =', "field runs no. 3.pin"),
        ('run = "full"', 'run = "x"', "field thumbnail.run: There is no run 'x'"),
        ('name = "pull"', 'name = "full"', "field runs: Two runs"),
        ("<<pull.size>>", "<<pull.sise>>", "field runs no. 1.text: There is no sise"),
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
        ("<<pull.size>>", "<<pull.variety>>", "no. 1.text: The method lmnn has no variety"),
        ("<<pull.size>>", "<<pull.gap %>>", "no. 1.text: pull.gap is not a number"),
        ("pull.size < 1e-9", "full.size + 1", "claims no. 1: full.size + 1 is no comparison"),
        ("find $M$", r"find $\fraq{M}{2}$", r"question: The LaTeX \fraq{M}{2} is broken. Unknown"),
        ("find $M$", "find $M^{2$", "question: The LaTeX M^{2 is broken"),
        ("claims =", "formula = '\\left( x'\nclaims =", "formula: The LaTeX"),
        ("point=64", "point=9999", "runs no. 2.link: Row 9999 is not"),
        ("mu=0", "mu=0&step=101", "runs no. 1.link: The run ends at step"),
    ],
)
def test_what_only_a_run_shows_is_a_fault(tmp_path, old, new, message):
    (fault,) = edited(tmp_path, old, new).faults()
    assert message in fault


def test_a_panel_that_the_run_cannot_draw_is_a_fault(tmp_path):
    lesson = edited(tmp_path, 'step=0"', 'step=0&noise_features=1"\npanels = ["cone"]')
    assert "mine.toml, field runs no. 2: This run has no panel 'cone'." in lesson.faults()


def test_a_served_lesson_never_says_nan(tmp_path):
    lesson = edited(tmp_path, "<<pull.size>>", "<<pull.gap %>>")
    with pytest.raises(InputError, match=r"mine\.toml, field text: pull\.gap is not a number"):
        lesson.filled("text", lesson.runs["pull"].text)


def test_dollar_signs_that_are_no_formula():
    check_markdown(r"It costs \$5, and `$HOME` is code. $$a \\$$ and $b$ are formulas.")
    with pytest.raises(InputError, match="no closing"):
        check_markdown("The matrix $M is PSD.")


def test_the_example_in_the_docs(tmp_path):
    page = (SITE / "docs" / "lessons.md").read_text("utf-8")
    (tmp_path / "turn.toml").write_text(re.search(r"```toml(.*?)```", page, re.S)[1], "utf-8")
    lesson = read_course(tmp_path)["turn"]
    assert not list(lesson.faults()) and "by 60°" in lesson.filled("", lesson.spec.question)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lesson_saved_on_windows(tmp_path, encoding):
    shutil.copytree(DATA / "lessons", tmp_path, dirs_exist_ok=True)
    path = tmp_path / "13-penalties.toml"
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert read_course(tmp_path)["penalties"].spec == course()["penalties"].spec
