"""LMNN's default solver: the textbook's step, with whitening, momentum and a smoothed hinge."""

from collections.abc import Iterator, Mapping
from typing import Any

from mlviz.arrays import Floats
from mlviz.methods.lmnn.loss import FactoredMarginLoss, MarginLoss
from mlviz.methods.lmnn.schedule import Schedule
from mlviz.metrics import Mahalanobis
from mlviz.objectives.large_margin import LargeMargin
from mlviz.optim.proximal import Descent
from mlviz.step import Phase, Step, Stop


def descend_fast(
    problem: LargeMargin,
    L: Floats,
    step_size: float,
    tol: float,
    *,
    full: bool,
    facts: Mapping[str, Any],
) -> Iterator[Step]:
    """N ← Π(Y − η∇F(Y)), where N is M in whitened coordinates and Y is N with momentum.

    Unless `full`, the variable is the map L, and nothing is projected. Every Step holds `facts`.
    """
    loss = MarginLoss(problem) if full else FactoredMarginLoss(problem)
    descent = Descent(loss.variable(L), step_size)
    schedule = Schedule(loss, descent, tol)
    while True:
        Y, gradient = descent.look_ahead(loss)
        for eta in descent.step_sizes():  # halved until the loss falls enough
            moved = Y - eta * gradient
            projected = loss.project(moved)  # negative eigenvalues become 0
            if descent.accept(loss, moved, projected, eta):
                stop = schedule.after_step()  # now and then, this looks for new impostors
                break
        else:
            stop = Stop.DIVERGED
        best = loss.optimum(descent.z, tol) if schedule.wants_exact(stop) else None
        yield Step(
            problem,
            loss.metric(descent.z),
            bound=schedule.bound,
            phases=(Phase("gradient", loss.metric(descent.unprojected)),) if full else (),
            facts=facts,
            stop=None if best else stop,
        )
        if best:  # the classes lie far apart, and Newton's method has finished the work
            proven = best.objective - best.bound <= tol * best.objective
            stop, metric = Stop.CONVERGED if proven else Stop.SETTLED, Mahalanobis.from_map(best.L)
            yield Step(problem, metric, best.bound, facts={**facts, "exact": True}, stop=stop)
        if stop:
            return
