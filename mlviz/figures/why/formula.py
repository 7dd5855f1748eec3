"""The formula strip: its symbols, which the stage holds, and their values at one step."""

from mlviz.figures.style import Json
from mlviz.runs.reasons import Reasons
from mlviz.step import Step
from mlviz.why.base import Term
from mlviz.why.cause import Cause
from mlviz.why.formula import STEP, formula, step_rule
from mlviz.words import number

TOTAL = "total"


def symbols(reasons: Reasons, step: Step, *, rule: bool = True) -> list[Json]:
    explanation = reasons.explanation(step)
    assert explanation is not None
    first, *rest = formula(explanation, step)
    groups = tuple(reasons.weights(step))
    terms = [Term(TOTAL, [explanation.objective._replace(groups=groups)], "")]
    terms += [first._replace(joint="="), *rest, *[step_rule(reasons.learner, groups)] * rule]
    return [term._asdict() | {"symbols": [s._asdict() for s in term.symbols]} for term in terms]


def values(step: Step, following: Step | None, cause: Cause | None) -> dict[str, str]:
    """The words under each term. `cause` is that of the move to the `following` step."""
    words = {name: f"{name} = {number(value)}" for name, value in step.terms.items()}
    ahead = "the next step" if following else "no next step"
    if following and following.problem is not step.problem:
        ahead += " changes the objective first"
    elif following and "eta" in following.facts:
        ahead += f", with η = {number(following.facts['eta'], 2)}"
    elif cause:
        ahead += f": {cause.angle:.0f}° off the arrows"
    return words | {TOTAL: number(step.objective), STEP: ahead}
