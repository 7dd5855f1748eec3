"""A clock for trials that moves only when a step says so."""

from mlviz.runs import trial
from mlviz.runs.cost import estimate
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Stop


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

        monkeypatch.setattr(trial, "thread_seconds", lambda: self.now)
        monkeypatch.setattr(trial, "STEP_SECONDS", 0.05)
        monkeypatch.setattr(trial, "OTHER_SECONDS", 0.05)
        monkeypatch.setattr(PreparedExperiment, "start", lambda *given: (steps(*given), []))
