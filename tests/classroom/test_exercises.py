"""Each exercise is solved here from what a student sees, and never from its own solution."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from mlviz.classroom.assignment import Task, read_assignment
from mlviz.classroom.exercises import EXERCISES
from mlviz.classroom.exercises.base import Shown
from mlviz.classroom.exercises.penalty import STRENGTHS
from mlviz.errors import InputError
from mlviz.player.wire import encode

LAB = read_assignment()
NUMBER = r"[-−]?\d+(?:\.\d+)?"


def variant(id, seat=1):
    return LAB.variant(LAB.tasks[id], seat).exercise


def numbers(text):
    return np.array([float(n.replace("−", "-")) for n in re.findall(NUMBER, text)])


def matrices(text):
    return [numbers(m).reshape(2, 2) for m in re.findall(r"begin{pmatrix}(.*?)\\end", text)]


def points(text):
    return numbers(" ".join(re.findall(rf"\({NUMBER}, {NUMBER}\)", text))).reshape(-1, 2)


def picture(exercise, answer):
    return exercise.picture(Shown(answer, "", False)).charts


def nearest(exercise):
    (M,), (_, *X) = matrices(exercise.question), points(exercise.question)
    return {"point": "ABCDE"[np.argmin([x @ M @ x for x in X])]}


def sort_matrices(exercise):
    sorts = {1: "metric", 0: "pseudo-metric", -1: "neither"}
    signs = [np.sign(a * d - b * c) for (a, b), (c, d) in matrices(exercise.question)]
    return dict(zip("ABCD", map(sorts.get, signs), strict=True))


def ellipse(exercise):
    dots = picture(exercise, exercise.defaults)[0].traces[0]
    x, y = np.linalg.eigh(np.cov(dots["x"], dots["y"]))[1][:, -1]
    return {"angle": round(np.degrees(np.arctan2(y, x))) % 180, "stretch": 10}


def pairs(exercise):
    """Every letter with the one most nearly level with it on the other side, and one across."""
    letters = picture(exercise, exercise.defaults)[0].traces[-1]
    X, names = np.column_stack([letters["x"], letters["y"]]), [t.strip() for t in letters["text"]]
    across, along = ((X - X.mean(axis=0)) @ np.linalg.eigh(np.cov(X.T))[1]).T
    left, right = (sorted(np.flatnonzero(s * along > 0), key=across.__getitem__) for s in (-1, 1))
    similar = ", ".join(f"{names[left[i]]}-{names[right[i]]}" for i in (0, 1, 4, 5))
    return {"similar": similar.lower(), "dissimilar": names[left[0]] + names[left[-1]]}


def impostors(exercise):
    own, others = exercise.question.strip().splitlines()[-2:]
    limit = np.sort((points(own) ** 2).sum(axis=1))[1] + 1
    named = zip(re.findall(r"([A-H]) \(", others), points(others), strict=True)
    return {"points": [name for name, x in named if x @ x < limit]}


def itml_step(exercise):
    (M,), answer = matrices(exercise.question), {}
    for name, row in zip("PQ", exercise.question.strip().splitlines()[-2:], strict=True):
        (v,), bound = points(row), numbers(row)[-1]
        answer[name] = float((max if "dissimilar" in row else min)(v @ M @ v, bound))
    return answer


def penalty(exercise):
    target = numbers(exercise.question)[-1]
    for strength in STRENGTHS[7:]:
        answer = {"penalty": "l21", "strength": strength}
        used, error = numbers(picture(exercise, answer)[0].title)
        if used == 2 and error <= target:
            return answer
    raise AssertionError


def ship(exercise):
    rows = exercise.question.strip().splitlines()[-4:]
    return {"run": min(rows, key=lambda row: numbers(row)[-1])[2:7]}


def budget(exercise):
    B = int(re.search(r"B = (\d+)", exercise.question)[1])
    return {"points": (1 + np.sqrt(1 + 8 * B).item()) / 2, "steadier": "random pairs"}


def stopping(exercise):
    nonzeros, errors = (c.traces[0]["y"] for c in picture(exercise, exercise.defaults))
    return {"step": int(np.argmin(np.where(np.array(nonzeros) <= 40, errors, 1)))}


def mining(exercise):
    positive, margin, *cosines = numbers(exercise.question.replace("d^2 = 2 - 2s", ""))
    near, far = 2 - 2 * positive, 2 - 2 * np.array(cosines)
    return {
        "negatives": [n for n, d in zip("ABCDEF", far, strict=True) if near < d < near + margin]
    }


def temperature(exercise):
    tau, _, *cosines = numbers(exercise.question)
    return {"share": round(softmax(np.array(cosines) / tau)[0].item(), 2)}


STUDENT = {
    "nearest": nearest,
    "distance": lambda _: {"line": "(x - z) @ L.T @ L @ (x - z)"},
    "ellipse": ellipse,
    "matrices": sort_matrices,
    "projection": lambda _: {"line": "(V * w.clip(0)) @ V.T"},
    "pairs": pairs,
    "impostors": impostors,
    "itml-step": itml_step,
    "penalty": penalty,
    "ship": ship,
    "budget": budget,
    "stopping": stopping,
    "mining": mining,
    "temperature": temperature,
}


def test_the_lab_has_twelve_exercises_of_four_kinds_in_a_hundred_minutes():
    assert list(LAB.tasks) == list(EXERCISES) == list(STUDENT)
    assert len({exercise.kind for exercise in EXERCISES.values()}) == 4
    marked = [task.exercise for task in LAB.exercises if task.points]
    assert (len(marked), sum(exercise.minutes for exercise in marked)) == (12, 100)


@pytest.mark.parametrize("id", EXERCISES)
def test_a_student_solves_it_and_each_listed_mistake_gets_its_own_feedback(id):
    for seat in (1, 2, 3):
        exercise = variant(id, seat)
        assert exercise.mark(STUDENT[id](exercise)).correct and exercise.worked
        assert exercise.wrong_answers.keys() == exercise.mistakes.keys()
        for mistake, answer in exercise.wrong_answers.items():
            correct, words, found = exercise.mark(answer)
            assert (correct, found) == (False, mistake) and exercise.mistakes[mistake].name in words
            for revealed in (False, True):
                report = exercise.picture(Shown(answer, mistake, revealed))
                assert encode([[chart.traces, chart.keys] for chart in report.charts])
            assert report.charts
    seen = [variant(id, s) for s in (1, 2, 3)]
    assert len({(e.question, str(e.solution), e.worked) for e in seen}) > 1


@pytest.mark.parametrize(
    ("id", "line", "mistake"),
    [
        ("distance", "np.sqrt(((L @ x - L @ z)**2).sum())", "root"),
        ("distance", "(x - z) @ L @ L.T @ (x - z)", "transposed"),
        ("distance", "(L @ (x - z))**2", ""),
        ("distance", "sum((L @ (x + z))**2)", ""),
        ("distance", "sum((L @ (x - z))**2) * 1.000001", ""),
        ("distance", "0 / 0", ""),
        ("projection", "V * np.abs(w) @ V.T", "absolute"),
        ("projection", "(V @ diag(w) @ V.T).clip(min=0)", "clipped"),
        ("projection", "M", ""),
    ],
)
def test_a_wrong_line_is_known_by_its_values_and_not_its_spelling(id, line, mistake):
    verdict = variant(id).mark({"line": line})
    assert (verdict.correct, verdict.mistake) == (False, mistake)


@given(st.data())
def test_any_answer_gets_a_verdict_or_a_message(data):
    exercise = variant(data.draw(st.sampled_from(list(EXERCISES))))
    anything = st.none() | st.floats() | st.integers() | st.text("ABx(") | st.lists(st.text("AB"))
    answer = {k: data.draw(st.just(v) | anything) for k, v in exercise.solution.items()}
    try:
        assert exercise.mark(answer).words
    except InputError as error:
        assert str(error).endswith(".")


def test_a_locked_control_is_fixed_at_the_solution_whatever_is_sent():
    locked = LAB.variant(Task("ellipse", controls=("angle",)), 1)
    assert [field.name for field in locked.fields] == ["angle"]
    assert locked.mark({**locked.exercise.solution, "stretch": 1.0}).correct
    assert not locked.mark(locked.exercise.defaults).correct
