"""The check finds a teacher's usual slips, and each message says what to change."""

import pytest

from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.check import check_assignments, check_data
from mlviz.classroom.course_data import read_data
from mlviz.classroom.exercises.base import Shown
from mlviz.classroom.latex import check_markdown
from mlviz.classroom.lessons import read_lesson
from mlviz.cli import main
from mlviz.errors import InputError
from mlviz.figures import style
from mlviz.runs.experiment import Experiment
from tests.classroom.gradebooks.course import answers, graded, remarks
from tests.classroom.test_toml_exercises import CHOICE, TUNE, dealt

LISTING, LESSON = "data/datasets.toml", "lessons/22-beans.toml"


def faults(path, students=1):
    findings = check_assignments([path], range(1, students + 1), ["beans", "lmnn"])
    return "\n".join(fault for finding in findings for fault in finding.faults)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("beans.toml", '"beans-tune"', '"beans-tune"\nask_for = "id"', "Move `ask_for` up"),
        ("beans.toml", "version = 1", 'version = 1\nask_for = "ID"', "of .*email.*, not 'ID'"),
        ("beans.toml", 'id = "beans"', 'id = "my beans"', "id: Use up to 40 letters"),
        (TUNE, '"matrix"', '"heat"', "one of .*bars.*, not 'heat'"),
        (TUNE, '"tune"', '"slider"', "Give choice, number or tune"),
        (TUNE, 'id = "wide"', 'id = "Wide"', "id: Use a small letter"),
        (TUNE, 'name = "run"', 'name = "Run"', "name: Use a small letter"),
        (TUNE, "<= target", "= target", "To compare, use =="),
        ("beans.toml", 'id = "beans"', "", "`id`. Add it, or if it stands below a"),
        (TUNE, "<= target", "<= 5%", r"Write 5% as 0\.05"),
        (TUNE, r"L^\\top L", r"\alpha", "single quotes"),
        (CHOICE, "answer = 3", 'answer = "C"', "answer = 3"),
        (LISTING, 'id = "beans"', 'id = "Beans"', "small letters"),
        (LISTING, "beans.csv", "Beans.CSV.txt", "Did you mean 'beans.csv'"),
    ],
)
def test_a_message_gives_the_fix(mine, edit, name, old, new, message):
    edit(name, old, new)
    with pytest.raises(InputError, match=message):
        read_assignment(mine)


def number_exercise(folder, keys):
    (folder / "exercises").mkdir()
    (folder / "a.toml").write_text('version = 1\nid = "a"\n[[exercises]]\nid = "n"')
    (folder / "exercises/n.toml").write_text(
        f'version = 1\nkind = "number"\ntitle = "N"\nquestion = "<<a>>"\nworked = "So."\n{keys}\n'
        "[vary]\na = [0, 1, 2, 3]"
    )
    return folder / "a.toml"


@pytest.mark.parametrize(
    ("answer", "tolerance", "message"),
    [
        ("a / 10", 0.5, "0 is right for every student, as the true ones lie from 0 to 0.3. If"),
        ("50 + a", 2, "51.5 is right for every student"),
        ("0.12", 0.5, "0 is right for every student"),
        ("10 * a", 0.5, ""),
        ("50 + a", 1.2, ""),
        ("7", 0.5, ""),
        ("0", 0.5, ""),
    ],
)
def test_a_number_that_can_be_guessed_is_a_fault(tmp_path, answer, tolerance, message):
    found = faults(number_exercise(tmp_path, f'answer = "{answer}"\ntolerance = {tolerance}'), 2)
    assert message in found and bool(found) == bool(message)


@pytest.mark.parametrize(("limit", "is_fault"), [(20, True), (0.2, False)])
def test_a_condition_that_every_setting_meets_is_a_fault(tmp_path, limit, is_fault):
    path = number_exercise(tmp_path, "")
    (tmp_path / "exercises/n.toml").write_text(
        f"""version = 1
        kind = "tune"
        title = "T"
        question = "Tune."
        worked = "So."
        goal = ["run.rank == 1", "run.error <= {limit}"]
        runs = [{{ name = "run", link = "data=streaks&method=lmnn" }}]
        knobs = [{{name = "n_components", values = [2, 1]}}, {{name = "step", values = [0, 30]}}]
        """
    )
    found = faults(path)
    assert ("goal no. 2: It holds at every setting" in found) == bool(found) == is_fault


def test_0_must_not_pass_for_a_small_answer(tmp_path):
    path = number_exercise(tmp_path, 'answer = "10 * a + 0.2"\ntolerance = 0.5')
    assert "0 is right where the true one is 0.2" in faults(path, 30)


def test_the_check_names_the_nearest_lesson_and_a_tab_in_latex(tmp_path):
    keys = 'answer = "a"\ntolerance = 0\nlesson = "22-beans"\nhints = ["$L^\\top L$"]'
    found = faults(number_exercise(tmp_path, keys))
    assert "Did you mean 'beans'?" in found
    assert r"hints no. 1: The LaTeX L^\top L holds a control character" in found


@pytest.mark.parametrize("text", ["$\beta$", "$\frac12$", "$\rho$", "$\nabla f$", "$2\nu$"])
def test_latex_that_double_quotes_have_changed_is_a_fault(text):
    check_markdown("A\ttab, and\n$$\nu +\nv\n$$")
    with pytest.raises(InputError, match="single quotes"):
        check_markdown(text)


def test_a_lesson_with_such_latex_opens_and_a_failed_claim_has_its_value(mine):
    (path := mine / LESSON).write_text(
        'version = 1\ntitle = "T"\nquestion = "$L^\\top$"\nchoices = ["a", "b"]\nanswer = 1\n'
        'explanation = "So."\nclaims = ["run.columns < 2"]\npanels = ["original"]\n'
        '[[runs]]\nname = "run"\nlabel = "Run"\nlink = "data=beans&method=euclidean"'
    )
    latex, claim = read_lesson(path).faults()
    assert "single quotes" in latex and claim.endswith("run.columns is 4.")


def test_a_goal_that_cannot_be_reached_has_its_best_value(mine, edit):
    edit(TUNE, '"run.rank == 1"', '"run.rank >= 9"')
    edit(TUNE, "minutes = 8", "draws = 1")
    edit(TUNE, 'fair = ["target >= 0.1"]', "")
    with pytest.raises(InputError, match=r"At best, run\.rank is 4\.$"):
        dealt("beans-tune", 1, read_assignment(mine))


def test_a_fault_that_is_counted_twice_is_pointed_to(mine, edit, capsys):
    (mine / "data/beans.csv").unlink()
    (mine / LESSON).unlink()
    edit("beans.toml", '"beans-tune"', '"absent"')
    with pytest.raises(SystemExit, match="2 faults"):
        main(["class", "check", str(mine), "--students", "1"])
    _, _, below = capsys.readouterr().out.partition("beans.toml: 2 faults\n")
    assert below.splitlines()[1] == "  And 1 fault listed above."


def test_the_readers_notes_go_to_the_teacher_alone(mine, edit):
    edit(LISTING, 'label = "variety"', "")
    assert "was taken to be" in next(check_data([mine / "beans.toml"])).words
    assert Experiment.on(read_data(mine)["beans"], "lmnn").split().notes == []


def test_a_scatter_plots_legend_names_the_class_of_each_colour():
    (chart,) = dealt("beans-number").charts(Shown({}, "", revealed=False))
    drawn = zip(chart.traces[0]["text"], chart.traces[0]["marker"]["color"], strict=True)
    assert {(style.plain(key["label"]), key["colour"]) for key in chart.keys} == set(drawn)


def test_the_report_says_who_handed_in_a_bad_file():
    grading = graded({"abcstudent_101_1_a.json": b"{", "defstudent_102_2_a.pdf": b"%PDF"})
    assert remarks(grading, "Damaged")[0].endswith("by abcstudent (Canvas no. 101).")
    assert remarks(grading, "Ignored")[0].endswith("by defstudent (Canvas no. 102).")


def test_one_point_is_singular():
    (entry,) = graded({"a.json": answers(1, "Student 1", points=1.5)}).entries
    assert "(1.5 points," in entry.label
    entry.work.progress["distance"].override = 1
    assert "(1 point," in entry.label
