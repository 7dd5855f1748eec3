"""A trial overrules an estimate that is too long. The clock here moves only when a step says so."""

from dataclasses import replace

import pytest

from mlviz import InputError
from mlviz.runs import limits, trial
from mlviz.runs.cost import estimate
from mlviz.runs.limits import MAX_FIT_SECONDS, check_affordable, check_fit, check_timed
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Stop
from tests.runs.test_own_data import marked, on, table


class Machine:
    """Runs the real solver, whose steps take `share` of their estimate, and stop after `needed`.

    Setting up takes `row_seconds` for each row.
    """

    def __init__(self, monkeypatch, share, needed=None, row_seconds=0.0):
        self.now, self.copies, start = 0.0, [], PreparedExperiment.start

        def steps(prepared, limit):
            cost, first = estimate(prepared.experiment), next(start(prepared, limit)[0])
            self.copies.append(cost)
            self.now += row_seconds * cost.rows
            yield first
            for count in range(1, limit + 1):
                self.now += share * cost.solving_seconds / cost.steps
                stop = Stop.SETTLED if count == needed else Stop.LIMIT if count == limit else None
                yield first.numbered(count, stop)
                if stop:
                    return

        monkeypatch.setattr(trial, "perf_counter", lambda: self.now)
        monkeypatch.setattr(trial, "STEP_SECONDS", 0.05)
        monkeypatch.setattr(trial, "OTHER_SECONDS", 0.05)
        monkeypatch.setattr(PreparedExperiment, "start", lambda *given: (steps(*given), []))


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
    assert trial.timed_seconds(long, MAX_FIT_SECONDS) == pytest.approx(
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
    monkeypatch.setattr(trial, "perf_counter", lambda: 0.0)
    experiment = on(table(), "itml")
    needed = len(list(PreparedExperiment(experiment).start(1000)[0])) - 1
    assert trial.time_fit(experiment, 1000, scored=True)[:2] == (needed, True)
    assert trial.time_fit(experiment, 1, scored=False)[:2] == (1, False)


def test_a_refit_that_searches_for_no_neighbours_is_allowed(monkeypatch):
    experiment = on(table(1_200_000, 2), "sgd")
    assert estimate(experiment, refit=True).fit_seconds > MAX_FIT_SECONDS
    # The first copy's setup, if it grew with the square of the rows, would still be too long.
    machine = Machine(monkeypatch, share=0, row_seconds=5e-6)
    monkeypatch.setattr(trial, "OTHER_SECONDS", 1.0)
    monkeypatch.setattr(trial, "STEP_SECONDS", 0.002)
    check_timed(experiment, refit=True)
    assert machine.copies[0].rows < machine.copies[-1].rows < 100_000


def test_rows_that_no_search_meets_are_not_charged_for():
    data = table(1_200_000, 2)
    assert estimate(on(data, "itml")).fit_seconds > MAX_FIT_SECONDS
    check_fit(on(data, "itml", labeled_fraction=0.01))
    check_fit(on(replace(data, y=0 * data.y, marks=marked().marks), "itml"))


def test_the_steps_of_nca_are_charged_by_the_group():
    few, many = (estimate(on(table(n), "nca")).solving_seconds for n in (50_000, 100_000))
    assert many == pytest.approx(2 * few, rel=0.01)
    check_fit(on(table(100_000), "nca"))
