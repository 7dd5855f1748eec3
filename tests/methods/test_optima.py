"""Every solver against optima from independent convex solvers, on three seeds of the generator."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlviz.metrics import Diagonal, Mahalanobis, MultiTask, Separating, Separator
from tests.optima.make_optima import evaluate, infeasibility
from tests.support import reference

TOLERANCES = {"trace_ball": 5e-3}  # and 1e-3 for all that are not named
TOLERANCES |= dict.fromkeys(["mmc_full", "mmc_diag", "itml", "hdsl"], 1e-5)
TOLERANCES |= dict.fromkeys(["sllc", "eps_svm", "lrml_logdet"], 1e-5)
FILES = sorted((Path(__file__).parents[1] / "optima").rglob("*.json"))
PROBLEMS = [json.loads(file.read_text()) for file in FILES]
each_problem = pytest.mark.parametrize(
    "problem", PROBLEMS, ids=lambda p: f"{p['name']}-{p['seed']}"
)


def excess(problem, value):
    optimum = problem["optimal_value"]
    return (value - optimum) / abs(optimum) * (-1 if problem["sense"] == "max" else 1)


def steps_of(problem):
    estimator, constraints = reference.estimator_for(problem)
    return estimator.steps(np.array(problem["data"]["X"]), **constraints)


def test_all_problems_are_there_three_times():
    assert len({problem["name"] for problem in PROBLEMS}) == 27 == len(PROBLEMS) / 3


@each_problem
def test_reaches_the_optimum(problem):
    point = reference.solve(problem)
    assert infeasibility({**problem, "solution": point}) < 1e-9
    assert (
        -1e-6 <= excess(problem, evaluate(problem, point)) <= TOLERANCES.get(problem["kind"], 1e-3)
    )
    if problem["unique"] != "no":
        for key, expected in problem["solution"].items():
            assert np.linalg.norm(np.subtract(point[key], expected)) <= 5e-2 * np.linalg.norm(
                expected
            )


@each_problem
def test_every_step_reports_the_true_objective_and_a_valid_bound(problem):
    steps = list(steps_of(problem))
    for step in steps[:20] + steps[20::25]:
        point = reference.point_of(problem, step.metric)
        assert step.objective == pytest.approx(evaluate(problem, point), rel=1e-9)
        assert infeasibility({**problem, "solution": point}) < 1e-9
    bounds = [excess(problem, step.bound) for step in steps if step.bound is not None]
    if problem["kind"] == "isd" or problem["hyper"].get("reg") == "l21":
        assert not bounds
    else:
        assert -1e-2 < max(bounds) <= 1e-6


def metric_at(problem, point, example):
    a = {key: np.array(value) for key, value in point.items()}
    match problem["kind"]:
        case "diag_similarity":
            return Diagonal.of(len(a["w"]), np.arange(len(a["w"])), a["w"])
        case "eps_svm":
            return Separating(Separator(a["w"][None], a["b"][None]))
        case "mt_lmnn":
            return MultiTask(a["Ms"])
        case "isd":
            return replace(example, weights=a["W"])
        case "mm_lmnn" | "arc_t":
            return replace(example, M=a.get("Ms", a.get("W")))
    return Mahalanobis(a["M"] if "M" in a else np.diag(a["w"]))


# HDSL's atoms and SLLC's rank one cannot spell an arbitrary matrix.
@pytest.mark.parametrize(
    "problem",
    [p for p in PROBLEMS if p["kind"] not in ("hdsl", "sllc") and not p["seed"]],
    ids=lambda p: p["name"],
)
def test_the_objective_matches_at_the_stored_points(problem):
    start, probe = next(steps_of(problem)), problem["probe"]
    for point, value in (
        (probe["point"], probe["value"]),
        (problem["solution"], problem["optimal_value"]),
    ):
        measured = start.problem.measure(metric_at(problem, point, start.metric))
        assert sum(measured.terms.values()) == pytest.approx(value, rel=1e-9)
