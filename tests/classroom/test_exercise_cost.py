"""`class check` may time an exercise's runs. Dealing and marking never do."""

import pytest

from mlviz.classroom import check
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.exercises.from_toml.numbers import DEALING_SECONDS, MAX_RUN_SECONDS
from mlviz.runs import trial
from mlviz.runs.cost import estimate
from tests.support.machine import Machine

NUMBER, LINK = "exercises/beans-number.toml", "data=beans&method=lmnn"
DOUBTFUL = "data=digits&method=path"


def first_draw(course, id="beans-number"):
    assignment = read_assignment(course)
    return assignment.variant(assignment.tasks[id], 1, 0).exercise


def cost_faults(course, id="beans-number"):
    assignment = read_assignment(course)
    check._check_cost(assignment, assignment.tasks[id], 1, faults := check.Faults())
    return faults.found


@pytest.mark.parametrize(("link", "dealt"), [(DOUBTFUL, True), ("data=mnist&method=mcml", False)])
def test_dealing_and_marking_go_by_the_estimate_alone(link, dealt, mine, edit, monkeypatch):
    edit(NUMBER, LINK, link)
    exercise = first_draw(mine)
    seconds = estimate((numbers := exercise.numbers).fitted(numbers.first, ())).fit_seconds
    assert seconds > MAX_RUN_SECONDS and (seconds < DEALING_SECONDS) == dealt
    monkeypatch.setattr(trial, "thread_seconds", lambda: pytest.fail("It looked at the clock."))
    monkeypatch.setattr("mlviz.classroom.measuring._measure", lambda *_: 0.25)
    assert ("may take 10 seconds" not in exercise.flaw()) == dealt
    # Work on a variant that an earlier version dealt is still marked.
    assert numbers.value("answer", f"{numbers.first}.error", ()) == 0.25


def test_the_check_passes_a_run_that_proves_quick(mine, edit, monkeypatch):
    edit(NUMBER, LINK, DOUBTFUL)
    Machine(monkeypatch, share=0.1)
    assert cost_faults(mine) == []


def test_the_check_refuses_a_slow_run_before_it_deals(mine, edit, monkeypatch):
    edit(NUMBER, LINK, DOUBTFUL)
    machine, assignment = Machine(monkeypatch, share=1), read_assignment(mine)
    (fault,) = check._check_task(assignment, assignment.tasks["beans-number"], range(150), ())[1]
    assert "beans-number.toml, field runs" in fault and "Lower max_rows or max_iter" in fault
    assert machine.now < 2 * trial.TRIAL_SECONDS


def test_a_run_is_charged_only_up_to_its_links_step(mine, edit, monkeypatch):
    edit(NUMBER, LINK, f"{DOUBTFUL}&step=2")
    machine = Machine(monkeypatch, share=1)
    assert cost_faults(mine) == [] and not machine.copies


@pytest.mark.parametrize("share", [0.01, 1])
def test_all_of_a_students_runs_are_held_to_one_limit(mine, share, monkeypatch):
    monkeypatch.setattr(check, "MAX_SECONDS", 0.01)
    Machine(monkeypatch, share)
    faults = cost_faults(mine, "beans-tune")
    assert ["Offer fewer settings" in fault for fault in faults] == [True] * (share == 1)
