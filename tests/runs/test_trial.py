"""A trial overrules an estimate that is too long. The clock here moves only when a step says so."""

from dataclasses import replace

import pytest

from mlviz import InputError
from mlviz.methods import METHODS
from mlviz.runs import limits, trial
from mlviz.runs.cost import estimate
from mlviz.runs.limits import MAX_FIT_SECONDS, check_affordable, check_fit, check_timed
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.trial import Charge
from tests.runs.test_own_data import marked, on, table
from tests.support.machine import Machine

LONG = {"many rows": ("mcml", 60_000, 4), "many features": ("plml", 600, 1900)}


@pytest.fixture(params=LONG)
def long(request):
    method, n, p = LONG[request.param]
    experiment = on(table(n, p), method)
    with pytest.raises(InputError, match="would take"):
        check_fit(experiment)
    return experiment


def test_quick_steps_overrule_the_estimate(long, monkeypatch):
    Machine(monkeypatch, share=0.01)
    check_affordable(long)
    assert min(trial.timed_totals([Charge.of(long)], MAX_FIT_SECONDS)) == pytest.approx(
        0.01 * estimate(long).solving_seconds
    )


def test_so_do_few_steps(long, monkeypatch):
    Machine(monkeypatch, share=1, needed=5)
    check_affordable(long)


@pytest.mark.parametrize("share", [1, 30])
def test_a_slow_fit_is_refused_after_a_few_seconds(long, share, monkeypatch):
    machine = Machine(monkeypatch, share)
    with pytest.raises(InputError, match=r"would take roughly .* Try: .*--force"):
        check_affordable(long)
    assert 0 < machine.now <= trial.TRIAL_SECONDS + 2 * share * trial.STEP_SECONDS


def test_neither_a_short_nor_a_hopeless_estimate_is_tried(monkeypatch):
    machine = Machine(monkeypatch, share=0)
    check_affordable(on(table(), "mcml"))
    with pytest.raises(InputError, match="would take"):
        check_affordable(on(table(500_000, 2), "mcml"))
    with pytest.raises(InputError, match="at most 2,000 features"):
        check_affordable(on(table(30, 2001), "itml"))
    monkeypatch.setattr(limits, "MAX_FIT_BYTES", 1000)
    with pytest.raises(InputError, match="of memory"):
        check_affordable(on(table(60_000), "mcml"))
    assert not machine.copies


def test_the_estimate_stands_if_the_copy_cannot_be_fitted(monkeypatch):
    def refuse(*_):
        raise InputError("Too few marks.")

    monkeypatch.setattr(PreparedExperiment, "start", refuse)
    with pytest.raises(InputError, match="would take"):
        check_timed(on(table(60_000), "mcml"))


def test_a_trial_takes_the_solvers_real_steps(monkeypatch):
    monkeypatch.setattr(trial, "thread_seconds", lambda: 0.0)
    experiment = on(table(), "itml")
    needed = len(list(PreparedExperiment(experiment).start(1000)[0])) - 1
    timings = [timing[:2] for timing in trial.time_fit(experiment, 1000, scored=True)]
    assert timings == [(step, step == needed) for step in range(needed + 1)]
    assert list(trial.time_fit(experiment, 1, scored=False))[-1][:2] == (1, False)


def test_the_time_between_a_trials_steps_is_not_counted(monkeypatch):
    machine, experiment = Machine(monkeypatch, share=1), on(table(), "mcml")
    for timing in trial.time_fit(experiment, 10, scored=False):  # noqa: B007
        machine.now += 100  # the worker turns to another study
    cost = estimate(experiment)
    assert timing == pytest.approx((10, False, cost.solving_seconds / cost.steps, 0))


def test_one_trial_speaks_for_a_method_but_not_for_another(monkeypatch):
    Machine(monkeypatch, share=0.01)
    data = table(3000)
    many, other = Charge.of(on(data, "mcml")).times(10), Charge.of(on(data, "nca"))
    *_, total = trial.timed_totals([many, other, many], many.seconds)
    assert total == pytest.approx(2 * 0.01 * many.solving + other.seconds)


def test_many_slow_fits_are_refused_after_a_few_trials(monkeypatch):
    machine = Machine(monkeypatch, share=1)
    charges = [Charge.of(on(table(1000), "mcml", seed=seed)) for seed in range(50)]
    with pytest.raises(InputError, match="They would take roughly"):
        list(limits.trial(charges, 20 * charges[0].seconds, "They"))
    assert len(machine.copies) == 2 * trial.MAX_TRIALS  # each is first warmed up


def test_a_refit_that_searches_for_no_neighbours_is_allowed(monkeypatch):
    experiment = on(table(1_200_000, 2), "hdsl")
    assert estimate(experiment, refit=True).fit_seconds > MAX_FIT_SECONDS
    # The first copy's setup, if it grew with the square of the rows, would still be too long.
    machine = Machine(monkeypatch, share=0, row_seconds=5e-6)
    monkeypatch.setattr(trial, "OTHER_SECONDS", 1.0)
    monkeypatch.setattr(trial, "STEP_SECONDS", 0.0015)
    check_timed(experiment, refit=True)
    assert machine.copies[0].rows < machine.copies[-1].rows < 100_000


def test_rows_that_no_search_meets_are_not_charged_for():
    data = table(2_400_000, 2)
    assert estimate(on(data, "itml")).fit_seconds > MAX_FIT_SECONDS
    check_fit(on(data, "itml", labeled_fraction=0.01))
    check_fit(on(replace(data, y=0 * data.y, marks=marked().marks), "itml"))


def test_a_copy_is_not_charged_for_more_kernel_components_than_it_has_rows():
    """Or its trial would seem quick, and a fit of hours would be let through."""
    copy = on(table(200, 4), "mmc").with_settings({"kernel": True})
    seconds = [
        estimate(copy.with_settings({"kernel_components": count})).solving_seconds
        for count in (60, 120, 1000)
    ]
    assert seconds[0] < seconds[1] == seconds[2]


def test_the_steps_of_nca_are_charged_by_the_group():
    few, many = (estimate(on(table(n), "nca")).solving_seconds for n in (50_000, 100_000))
    assert many == pytest.approx(2 * few, rel=0.01)
    check_fit(on(table(100_000), "nca"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("p", [2, 30, 200])
def test_a_frames_rows_are_charged_no_more_than_when_links_were_made(method, p):
    """Earlier rates, in nanoseconds for each pair and value. Their links must still play."""
    scans = {"mcml": 60, "path": 20, "nca": 10, "gb-lmnn": 10, "lmnn": 4, "arc-t": 4}
    rate = 1.5 + 0.065 * p + scans.get(method, 0) * (1 + p / 100)
    earlier = 1e-9 * (rate * 600**2 + 100 * 600 * p)
    assert estimate(on(table(1000, p), method)).row_seconds <= earlier * (1 + 1e-9)


def test_a_slow_step_on_few_rows_plays_but_is_charged_for():
    experiment = on(table(300, 200), "tml")
    limits.check_playable(experiment)
    assert estimate(experiment).step_seconds > limits.MAX_FRAME_SECONDS
