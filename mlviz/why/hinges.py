"""The explanations of the problems that are a hinge loss plus penalties."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.methods import MLR, TML
from mlviz.methods.base import Learner
from mlviz.methods.trace_ball import TraceBall
from mlviz.objectives.penalised import Penalised
from mlviz.optim.pair_terms import THRESHOLD, AllPairs, ListedPairs, signs_of
from mlviz.optim.terms import ListedHinges
from mlviz.why.base import Example, Explanation, Symbol, Term, Weights, coefficient, table_of
from mlviz.why.pairs import pair_hinges
from mlviz.why.triplets import TripletLoss


@dataclass(eq=False)
class WithPull(Explanation):
    """Another explanation, plus weight × Σ d² over some pairs."""

    rest: Explanation
    name: str
    pairs: Ints
    weight: float

    def __post_init__(self) -> None:
        rest = self.rest
        self.noun, self.letters = rest.noun, rest.letters
        self.pulling, self.pushing = rest.pulling, rest.pushing

    def weights(self, table: Floats) -> Weights:
        return {self.name: table_of(len(table), self.pairs, self.weight)} | self.rest.weights(table)

    def terms(self) -> list[Term]:
        own = (self.name,)
        label, meaning = "all targets", "Add up over every point and its nearest classmates."
        if self.name == "graph":
            label, meaning = "all edges", "Add up over the graph that joins near points."
        symbols = [
            *coefficient(self.weight),
            Symbol("Σ", label, meaning, own),
            Symbol("d²", "distance²", "Making it small pulls the pair together.", own),
        ]
        return [*self.rest.terms(), Term(self.name, symbols)]

    def examples(self, table: Floats, row: int | None) -> Ints:
        return self.rest.examples(table, row)

    def example(self, table: Floats, rows: Ints) -> Example:
        return self.rest.example(table, rows)


def explain_hinges(
    learner: Learner, problem: Penalised, numbers_of: Callable[[Floats], Ints]
) -> Explanation | None:
    """`numbers_of` says which training rows these are, for terms that hold only some of them."""
    terms = problem.terms
    pairs: Ints
    if isinstance(terms, AllPairs | ListedPairs):
        if isinstance(terms, AllPairs):
            pairs = np.column_stack(np.triu_indices(len(terms.y), 1))
            signs = signs_of(terms.y, pairs)
            pairs = pairs if terms.X is problem.X else numbers_of(terms.X)[pairs]
        else:
            pairs, signs = terms.pairs, terms.signs
        kinds = pairs[signs > 0], pairs[signs < 0]
        return pair_hinges(kinds, THRESHOLD - 1, THRESHOLD + 1, problem.weight / terms.count)
    if not isinstance(terms, ListedHinges):
        return None
    pairs, near, far, margins, shares = terms.hinges
    if (near >= 0).all() and (far >= 0).all():
        loss = TripletLoss(
            np.column_stack([pairs[near], pairs[far, 1]]), shares / shares.sum(),
            problem.weight * shares.sum(), problem.loss_name, isinstance(problem, TraceBall),
        )  # fmt: skip
        return replace(loss, scale=2.0) if isinstance(learner, MLR) else loss
    if isinstance(learner, TML):  # it learns from the target task's rows
        pairs = numbers_of(problem.X)[pairs]
    below, above = (float(abs(margins[ends >= 0]).max(initial=0)) for ends in (near, far))
    kinds, weight = (pairs[near >= 0], pairs[far >= 0]), problem.weight * shares[0]
    return pair_hinges(kinds, below, above, weight, squared=terms.shape == "squared")
