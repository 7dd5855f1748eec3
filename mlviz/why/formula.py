"""The whole objective as symbols that explain themselves, and the step that follows from it."""

from mlviz.methods import LMNN
from mlviz.methods.base import Learner
from mlviz.step import Step
from mlviz.why.base import Explanation, Symbol, Term

STEP = "step"
WITHOUT_PAIRS = {
    "divergence": "How far M is from the matrix that it started from (the LogDet divergence).",
    "penalty": "A penalty that keeps M simple.",
    "size": "A penalty on the squares of M's entries.",
    "hold": "A penalty that holds the shared matrix near Euclidean, and each task's near 0.",
    "trace": "A penalty on the sum of M's eigenvalues, which favours a low rank.",
    "sparsity": "A penalty on the sum of the weights, which sets many to 0.",
    "roughness": "A penalty on different weights at neighbouring points.",
    "discrepancy": "The squared distance between the two domains' means.",
    "transfer": "A penalty on being unlike the related tasks' matrices.",
    "volume": "−log det M, which keeps every eigenvalue above 0.",
}
# For the solvers that do not step along the pairs' gradient: a label, and what they do instead.
OWN_RULES = {
    "lmnn": ("rescaled, with momentum", "The fast solver rescales the gradient and has momentum, "
             "so it turns away from the arrows. The Textbook solver follows them."),
    "nca": ("corrected for curvature", "NCA follows the arrows, but goes further where f bends "
            "little, so that it needs fewer steps (L-BFGS)."),
    "mmc": ("rescaled, on the budget", "MMC follows the pushes in a rescaled space, and then "
            "shrinks M back to the budget. That turns the step away from the arrows."),
    "itml": ("one pair at a time", "ITML does not add up the arrows. It corrects one pair after "
             "another, so F may rise before it falls. It ends where they balance R(M)."),
    "sgd": ("from a sample of pairs", "SGD adds up the arrows of a few random pairs only, so each "
            "step is a little off."),
}  # fmt: skip
ANY_RULE = (
    "by its own rule",
    "The arrows add up to the pairs' gradient. This solver turns its step away from that, for a "
    "penalty or for speed. Reference has its rule.",
)


def formula(explanation: Explanation, step: Step) -> list[Term]:
    """The objective's terms in the order of the step's, and then what defines or limits them."""
    given = explanation.terms()
    named = {term.name: term for term in given}
    terms = [named.get(name) or _without_pairs(name) for name in step.terms]
    return terms + [term for term in given if not term.name]


def _without_pairs(name: str) -> Term:
    meaning = WITHOUT_PAIRS.get(name, "A further term.")
    words = f"{meaning} It depends on M alone, so no line or arrow shows it."
    return Term(name, [Symbol("R(M)", "M alone", words)])


def steps_along_gradient(learner: Learner) -> bool:
    return isinstance(learner, LMNN) and learner.solver == "textbook"


def step_rule(learner: Learner, groups: tuple[str, ...]) -> Term:
    """`groups` are all of the objective's."""
    if not steps_along_gradient(learner):
        return Term(STEP, [Symbol("M ← M + step", *OWN_RULES.get(learner.about.id, ANY_RULE))], "")
    return Term(STEP, [
        Symbol("M ←", "next matrix", "M is the matrix that gives every distance: d² = vᵀMv, where "
               "v is the difference of two points. A step replaces it."),
        Symbol("Π(", "project", "The projection cuts negative eigenvalues to 0, so that no "
               "squared distance is negative."),
        Symbol("M −"),
        Symbol("η", "step size", "It grows by 10% with each step, and is halved if a step "
               "overshoots."),
        Symbol("∇F", "gradient", "The change of M that raises F fastest. It is the sum of w·vvᵀ "
               "over all the lines, where w is a line's pull (+) or push (−).", groups),
        Symbol(")"),
    ], "")  # fmt: skip
