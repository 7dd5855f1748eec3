"""Exercises that a teacher writes in TOML."""

import json
import pickle
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from mlviz import LMNN, load_data
from mlviz.classroom import measuring
from mlviz.classroom.answers import read_answers, write_answers
from mlviz.classroom.assignment import Task, read_assignment
from mlviz.classroom.exercises.base import Shown
from mlviz.classroom.progress import Work, follow, next_event
from mlviz.classroom.student import Student
from mlviz.cli import main
from mlviz.errors import InputError
from mlviz.paths import DATA
from mlviz.player.wire import encode
from mlviz.runs.prepared import PreparedExperiment

EXAMPLE = DATA / "example-course"
BEANS = read_assignment(EXAMPLE)
CHOICE, NUMBER, TUNE = (f"exercises/beans-{kind}.toml" for kind in ("choice", "number", "tune"))


def dealt(id, seat=1, assignment=BEANS):
    return assignment.variant(assignment.tasks[id], seat).exercise


def handed_in(assignment, seat=1, **answers):
    """An answer file with each exercise's solution, unless another answer is given."""
    student, events = Student("0" * 16, "Student 1", seat), []
    for id in assignment.tasks:
        work = Work(student, events, follow(assignment, events))
        answer = answers.get(id) or dealt(id, seat, assignment).solution
        events.append(next_event(assignment, work, id, "answer", answer))
    return write_answers(assignment, Work(student, events, follow(assignment, events)))


def points(assignment, file):
    return [each.points for each in read_answers(assignment, "a.json", file).progress.values()]


def nearest_neighbour_error(data, transform):
    fitted = KNeighborsClassifier(1).fit(transform(data.train.X), data.train.y)
    return 1 - fitted.score(transform(data.validation.X), data.validation.y)


def test_the_number_is_what_scikit_learn_finds_on_the_students_own_split():
    exercises = [dealt("beans-number", seat) for seat in range(1, 13)]
    assert len({exercise.question for exercise in exercises}) == 12
    runs = [(exercise, exercise.experiments()[0]) for exercise in exercises]
    checked = [(exercise, run["seed"]) for exercise, run in runs if run["k"] == 1]
    assert 0 < len(checked) < 12
    for exercise, seed in checked:
        file = EXAMPLE / "data/beans.csv"
        data = load_data(file, label="variety", roles={"bag": "ignore"}, seed=seed)
        learned = LMNN(random_state=seed).fit(data.train.X, data.train.y).transform
        before, after = (nearest_neighbour_error(data, f) for f in (np.asarray, learned))
        share = 100 * (before - after) / before
        marks = [exercise.mark({"number": share + off}).correct for off in (-1.01, -1, 0, 1, 1.01)]
        assert marks == [False, True, True, True, False]
        assert exercise.mark({"number": 100 * (before - after)}).mistake == "points"


@pytest.mark.parametrize("id", BEANS.tasks)
def test_each_kind_is_solved_names_its_mistakes_and_is_drawn(id):
    for seat in (1, 2, 3):
        exercise = dealt(id, seat)
        assert exercise.mark(exercise.solution).correct
        assert "<<" not in " ".join([exercise.question, exercise.worked, *exercise.hints])
        assert exercise.wrong_answers.keys() == exercise.mistakes.keys()
        for mistake, answer in exercise.wrong_answers.items():
            correct, words, found = exercise.mark(answer)
            assert (correct, found) == (False, mistake) and exercise.mistakes[mistake].name in words
            report = exercise.picture(Shown(answer, mistake, revealed=False))
            assert report.charts and encode([[c.traces, c.keys] for c in report.charts])


def test_stopping_at_a_step_measures_what_a_run_of_that_length_does():
    exercise = dealt("beans-tune")
    for experiment in exercise.experiments()[:2]:
        prepared, rank = PreparedExperiment(experiment), experiment["n_components"]
        scorer, rows = prepared.scorer, prepared.split.validation
        for step in list(prepared.start(40)[0])[::2]:
            passes = (
                rank == 1
                and scorer.error(step.metric, rows) <= scorer.error(scorer.plain, rows) / 2
            )
            answer = {"step": step.iteration, "n_components": str(rank)}
            assert exercise.mark(answer).correct == passes


def test_stopping_follows_its_rule_at_every_step():
    """The rule by which every release has marked it, worked out here from the solver's steps."""
    lab = read_assignment()
    for seat in (2, 3):
        prepared = PreparedExperiment((exercise := dealt("stopping", seat, lab)).experiments()[0])
        metrics, rows = [step.metric for step in prepared.start(40)[0]], prepared.split.validation
        wrong = [round(prepared.scorer.error(metric, rows) * len(rows.y)) for metric in metrics]
        sparse = [step for step, metric in enumerate(metrics) if metric.M.nnz <= 40]
        best = min(sparse, key=wrong.__getitem__)
        assert exercise.solution == {"step": best}
        for step in range(41):
            right = step in sparse and wrong[step] <= wrong[best] + 2
            mistake = "end" if step not in sparse else "early" * (not right and step < best)
            assert exercise.mark({"step": step})[::2] == (right, mistake)


ANYTHING = st.none() | st.floats() | st.integers() | st.text() | st.lists(st.text("AB"))


@given(st.sampled_from(list(BEANS.tasks)), st.data())
def test_any_answer_gets_a_verdict_and_runs_only_what_the_teacher_listed(id, data):
    variant = BEANS.variant(BEANS.tasks[id], 1)
    exercise, measured = variant.exercise, []
    answer = {k: data.draw(st.just(v) | ANYTHING) for k, v in exercise.solution.items()}
    with pytest.MonkeyPatch.context() as patch:
        measure = measuring._measure
        patch.setattr(
            measuring, "_measure", lambda *given: measured.append(given) or measure(*given)
        )
        assert exercise.mark(answer | {"max_iter": 10**9, "max_rows": 10**9}).words
    assert all(run in exercise.experiments() and (step or 0) <= 40 for run, step, *_ in measured)


@pytest.mark.parametrize("step", [10**9, 1, -2, 2.5, "many", None])
def test_a_setting_that_is_not_offered_costs_no_try_and_earns_no_point(step):
    answer = {"step": step, "n_components": "1"}
    with pytest.raises(InputError, match="values that it offers"):
        handed_in(BEANS, **{"beans-tune": answer})
    file = json.loads(handed_in(BEANS))
    file["events"][2]["answer"] = answer
    assert points(BEANS, json.dumps(file).encode()) == [1, 1, 0]


def test_a_task_survives_json_and_another_process_and_its_knobs_can_be_locked(mine, edit):
    assert pickle.loads(pickle.dumps(BEANS)) == BEANS
    assert json.loads(msgspec.json.encode(BEANS))["id"] == "beans"
    edit("beans.toml", '"beans-tune"', '"beans-tune"\ncontrols = ["step"]')
    locked = (assignment := read_assignment(mine)).variant(assignment.tasks["beans-tune"], 1)
    assert [field.name for field in locked.fields] == ["step"]
    assert locked.mark({"step": locked.exercise.solution["step"], "n_components": "4"}).correct


YES, NO = '"Yes, keep LMNN"', '"No, keep the Euclidean distance"'


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([(CHOICE, YES, '"Keep it"'), (CHOICE, NO, '"Drop it"')], [1, 1, 1]),
        (
            [
                (CHOICE, f"{YES}, {NO}", f"{NO}, {YES}"),
                (CHOICE, '"saved >= gain", "saved < gain"', '"saved < gain", "saved >= gain"'),
            ],
            [1, 1, 1],
        ),
        ([(NUMBER, "[vary]", "[vary]\nanother = [1, 2, 3]")], [1, 1, 1]),
        ([(NUMBER, '"0 < run.error < run.plain_error"', '"run.error > 1"')], [1, 1, 1]),
        ([(TUNE, "{ low = 0, high = 40, step = 2 }", str(list(range(41))))], [1, 1, 1]),
        ([(NUMBER, 'answer = "100 *', 'answer = "200 *')], [1, 0, 1]),
        ([(TUNE, "[1, 2, 3, 4]", "[2, 3, 4]")], [1, 1, 0]),
        ([(TUNE, "run.rank == 1", "run.rank == 9")], [1, 1, 0]),
        ([("beans.toml", '"beans-number"', '"nearest"')], [1, 0, 1]),
    ],
)
def test_an_edit_keeps_the_marks_that_it_can_and_damages_no_answer_file(
    mine, edit, edits, expected
):
    file = handed_in(read_assignment(mine))
    for change in edits:
        edit(*change)
    edited = read_assignment(mine)
    assert points(edited, file) == expected
    for id, progress in read_answers(edited, "a.json", file).progress.items():
        exercise = edited.variant(edited.tasks[id], 1, progress.draw).exercise
        last = progress.answers[-1].answer if progress.answers else {}
        assert exercise.question and exercise.worked and exercise.picture(Shown(last, "", True))


def test_an_exercise_may_need_no_run_and_may_replace_a_built_in_one(tmp_path):
    (tmp_path / "exercises").mkdir()
    (tmp_path / "a.toml").write_text('version = 1\nid = "a"\n[[exercises]]\nid = "budget"')
    (tmp_path / "exercises/budget.toml").write_text(
        'version = 1\nkind = "number"\ntitle = "Pairs"\nquestion = "<<m>>"\nworked = "Count."\n'
        'answer = "m * (m - 1) / 2"\ntolerance = "10%"\n[vary]\nm = {low = 5, high = 50}'
    )
    for seat in range(1, 20):
        exercise = dealt("budget", seat, read_assignment(tmp_path / "a.toml"))
        pairs = sum(range(int(exercise.question)))
        marks = [exercise.mark({"number": pairs * f}).correct for f in (0.89, 0.9, 1.1, 1.11)]
        assert marks == [False, True, True, False]
    assert Task("budget").exercise.title != "Pairs"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (CHOICE, '"choice"', '"essay"', "kind: Invalid value"),
        (CHOICE, '"saved < gain", ', "", "answer: Give a condition for each of the 3"),
        (CHOICE, '"saved >= gain"', '"saved = gain"', "answer no. 1: .* no comparison"),
        (CHOICE, "answer = 3", "answer = 4", "mistakes no. 1.answer: It must be from 1 to 3"),
        (CHOICE, "plain.error - ", "plain.test_error - ", "let.saved: There is no test_error"),
        (CHOICE, "plain.error - ", "saved - ", "let.saved: There is no saved"),
        (CHOICE, "[10, 20, 30]", '["a"]', "vary.stop: Give a list of numbers"),
        (CHOICE, "step = 5", "step = 7", "vary.gain: .* whole number of steps"),
        (CHOICE, "high = 40", "high = 1e300", "vary.gain: .* 2 to 1,000 values"),
        (CHOICE, "stop = ", "early = ", "vary.early: The name 'early' is taken"),
        (NUMBER, "[1, 3, 5]", "[1, 3, 500]", "runs no. 1.link: k must be"),
        (NUMBER, "data=beans", "data=../beans.csv", "runs no. 1.link: .*datasets.toml"),
        (NUMBER, "method=lmnn", "method=mine", "runs no. 1.link: .*--own-method"),
        (NUMBER, "tolerance = 1 ", 'tolerance = "one" ', "tolerance: Give a number"),
        (NUMBER, "Divide the fall", "<<fall>>", "hints no. 2: There is no fall"),
        (TUNE, '"n_components"', '"seed"', "knobs no. 2: 'seed' is not among"),
        (TUNE, '"n_components"', '"n_impostors"', "knobs no. 2: .* unless impostors is nearest"),
        (TUNE, "start = 4", "start = 5", "knobs no. 2: Its start, 5,"),
        (TUNE, "[1, 2, 3, 4]", "[1, 2.5, 4]", "knobs no. 2: n_components must be a whole"),
        (TUNE, "high = 40", "high = 400", "knobs: They have 804 settings"),
        (TUNE, "step = 0 }", "step = 1 }", "mistakes no. 2: A student cannot set step to 1"),
        (TUNE, '"run.rank == 1"', '"every.rank == 1"', "goal no. 1: .* not one number"),
        (TUNE, 'value = "run.error"', "", "charts no. 2: A curve needs a value"),
    ],
)
def test_a_mistake_is_named_by_its_file_and_field(mine, edit, file, old, new, message):
    edit(file, old, new)
    with pytest.raises(InputError, match=f"{file.removeprefix('exercises/')}, field {message}"):
        read_assignment(mine)


def test_the_check_lists_the_faults_of_every_file(mine, edit, capsys):
    edit(CHOICE, "<<saved>>", "<<lost>>")
    edit(CHOICE, "answer = 3", "answer = 9")
    edit(NUMBER, "tolerance = 1 ", "draws = 2\ntolerance = 100 ")
    edit(NUMBER, "Read LMNN's", "$x^$")
    edit(TUNE, '"run.rank == 1"', '"run.rank == 9"')
    edit(TUNE, 'lesson = "beans"', 'draws = 2\nlesson = "peas"')
    edit("lessons/22-beans.toml", "/ 2", "/ 200")
    (mine / "lessons/01-broken.toml").write_text("version =")
    (mine / "exercises/unset.toml").write_text("version = 1")
    (mine / "second.toml").write_text('version = 1\nid = "b"\n[[exercises]]\nid = "absent"')
    with pytest.raises(SystemExit, match="10 faults"):
        main(["class", "check", str(mine), "--students", "1"])
    out = capsys.readouterr().out
    for fault in (
        "beans-choice.toml, field worked: There is no lost",
        "beans-choice.toml, field mistakes no. 1.answer",
        "beans-number.toml, field mistakes no. 1.answer: Within the tolerance",
        "beans-number.toml, field hints no. 1: The LaTeX",
        "beans-tune.toml, field goal: It holds at no setting",
        "beans-tune.toml, field lesson: There is no lesson 'peas'",
        "22-beans.toml, field claims no. 1",
        "01-broken.toml is not valid TOML",
        "unset.toml: Missing required field `kind`",
        "second.toml, field exercises no. 1.id",
    ):
        assert fault in out
    assert main(["class", "serve", str(mine)]) == 2
    assert "'beans.toml', 'second.toml'" in capsys.readouterr().err


def test_a_run_that_would_take_long_is_refused_before_it_starts(mine, edit):
    edit(NUMBER, "data=beans&method=lmnn", "data=mnist&method=mcml")
    with pytest.raises(InputError, match=r"beans-number\.toml, field .* may take 10 seconds"):
        dealt("beans-number", 1, read_assignment(mine))


@pytest.mark.parametrize("file", [CHOICE, NUMBER])
def test_an_edit_that_has_no_number_on_a_dealt_variant_changes_no_mark(mine, edit, file):
    wrong = {id: next(iter(dealt(id).wrong_answers.values())) for id in BEANS.tasks}
    files = handed_in(BEANS), handed_in(BEANS, **wrong)
    edit(
        file,
        "[[mistakes]]",
        '[[mistakes]]\nid="a"\nname="A"\nadvice="B"\nanswer="1/0"\n[[mistakes]]',
    )
    edit(file, 'question = """', 'question = """<<1/0>> ')
    edit(CHOICE, "Yes, keep", "<<1/0>>")
    edited = read_assignment(mine)
    assert [points(edited, each) for each in files] == [[1, 1, 1], [0, 0, 0]]
    assert edited.variant(edited.tasks[Path(file).stem], 1, 0).exercise.question.startswith("? ")


def test_no_variant_is_dealt_whose_chart_has_no_number(mine, edit):
    chart = '[[charts]]\nshows = "bars"\nbars = [{label = "A", value = "1 / (k - 3)"}]\n'
    edit(NUMBER, "[[mistakes]]", f"{chart}[[mistakes]]")
    edited = read_assignment(mine)
    exercises = [dealt("beans-number", seat, edited) for seat in range(1, 13)]
    assert {exercise.experiments()[0]["k"] for exercise in exercises} == {1, 5}


def test_the_lab_is_the_same_however_its_path_is_spelled():
    assert read_assignment(DATA / "lessons/../lab.toml") == read_assignment()
