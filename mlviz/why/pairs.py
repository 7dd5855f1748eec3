"""Losses on pairs: similar ones should be near, and dissimilar ones far."""

from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.objectives.pairwise import BoundedPairs
from mlviz.why.base import (
    Example,
    Explanation,
    Loss,
    Symbol,
    Term,
    Weights,
    coefficient,
    costliest,
    hinge,
    short,
    table_of,
)

TINY = 1e-12  # keeps a distance that is divided by away from zero
S, D = ("similar",), ("dissimilar",)
SUM_S = Symbol("Σ_{S}", "similar pairs", "Add up over the pairs that should be near.", S)
SUM_D = Symbol("Σ_{D}", "dissimilar pairs", "Add up over the pairs that should be far apart.", D)
NEAR = Symbol("d²", "distance²", "A similar pair's d². Making it small pulls the pair.", S)
FAR = Symbol("d²", "distance²", "A dissimilar pair's d². Making it large pushes.", D)
SPREAD = Symbol("d", "distance", "A dissimilar pair's distance. Making it large pushes.", D)
ITSELF = Loss(lambda squared: squared, np.ones_like)


@dataclass(eq=False)
class PairLoss(Explanation):
    """weight × the sum of `pull` over the similar pairs and of `push` over the dissimilar ones."""

    similar: Ints
    dissimilar: Ints
    pull: Loss
    push: Loss
    weight: float
    formula: list[Term]
    height: str = "loss"

    noun, letters = "pair", "ij"
    pulling, pushing = "similar pairs", "dissimilar pairs"

    def weights(self, table: Floats) -> Weights:
        kinds = {"similar": (self.similar, self.pull), "dissimilar": (self.dissimilar, self.push)}
        return {
            name: table_of(len(table), pairs, self.weight * loss.slope(table[tuple(pairs.T)]))
            for name, (pairs, loss) in kinds.items()
        }

    def terms(self) -> list[Term]:
        return self.formula

    def examples(self, table: Floats, row: int | None) -> Ints:
        """Of both kinds, since their losses need not be on one scale."""
        found = []
        for pairs, loss in ((self.similar, self.pull), (self.dissimilar, self.push)):
            own = pairs if row is None else pairs[(pairs == row).any(axis=1)]
            found.append(costliest(own, loss.value(table[tuple(own.T)]))[:6])
        return np.vstack(found)

    def example(self, table: Floats, rows: Ints) -> Example:
        similar = bool((self.similar == rows).all(axis=1).any())
        loss, at = self.pull if similar else self.push, table[rows[:1], rows[1:]]
        force = "pulled together" if similar else "pushed apart"
        words = (
            f"This {'dis' * (not similar)}similar pair is at d² = {short(at[0])}. Its "
            f"{self.height} is {short(loss.value(at)[0] + 0)}, and it is "
            f"{force if loss.slope(at)[0] else 'left alone'}."
        )
        return Example("the pair's d²", at, loss, words, self.height)


def pair_hinges(
    pairs: tuple[Ints, Ints], below: float, above: float, weight: float, *, squared: bool = False
) -> PairLoss:
    """weight × Σ of [d² − below]+ on the similar pairs and [above − d²]+ on the others."""
    pull, push, end = hinge(below, 1), hinge(above, -1), Symbol(")²" if squared else ")")
    floor = Symbol("max(0,", "never below 0", "A pair within its limit costs nothing.")
    most = Symbol(short(below), "limit", "A similar pair costs something above this d².", S)
    least = Symbol(short(above), "limit", "A dissimilar pair costs something below this d².", D)
    symbols = [
        *coefficient(weight), Symbol("["),
        SUM_S, floor._replace(groups=S), NEAR, Symbol("−"), most, end,
        Symbol("+"),
        SUM_D, floor._replace(groups=D), least, Symbol("−"), FAR, end,
        Symbol("]"),
    ]  # fmt: skip
    if squared:
        pull, push = _squared(pull), _squared(push)
    return PairLoss(*pairs, pull, push, weight, [Term("loss", symbols)])


def _squared(loss: Loss) -> Loss:
    return Loss(
        lambda x: loss.value(x) ** 2, lambda x: 2 * loss.value(x) * loss.slope(x), loss.corner
    )


def missed_bounds(problem: BoundedPairs) -> PairLoss:
    """ITML's slack."""

    def cost(bound: float, low: float, high: float) -> Loss:
        def ratio(squared: Floats) -> Floats:
            return np.clip(squared / bound, low, high)

        return Loss(
            lambda x: ratio(x) - np.log(ratio(x)) - 1, lambda x: (1 - 1 / ratio(x)) / bound, bound
        )

    shape = "c(t) = t − log t − 1 for a pair that misses its bound, and 0 for one that meets it."
    upper, lower = short(problem.upper), short(problem.lower)
    symbols = [
        Symbol("γ", "weight", f"γ = {problem.gamma:g}: how much a missed bound costs.", S + D),
        Symbol("["),
        SUM_S, Symbol("c(", "cost", shape, S), NEAR, Symbol("/"),
        Symbol("u", "bound", f"A similar pair should have d² below u = {upper}.", S), Symbol(") +"),
        SUM_D, Symbol("c(", "cost", shape, D), FAR, Symbol("/"),
        Symbol("ℓ", "bound", f"A dissimilar pair should have d² above ℓ = {lower}.", D),
        Symbol(") ]"),
    ]  # fmt: skip
    pull, push = cost(problem.upper, 1, np.inf), cost(problem.lower, TINY, 1)
    return PairLoss(problem.S, problem.D, pull, push, problem.gamma, [Term("slack", symbols)])


def contrastive(similar: Ints, dissimilar: Ints, margin: float) -> PairLoss:
    """A Siamese network's."""
    weight = 0.5 / (len(similar) + len(dissimilar))
    push = Loss(
        lambda x: np.maximum(margin - np.sqrt(x), 0) ** 2,
        lambda x: -np.maximum(margin - np.sqrt(x), 0) / np.sqrt(np.maximum(x, TINY)),
        margin**2,
    )
    floor = Symbol("max(0,", "never below 0", "A pair beyond the margin costs nothing.", D)
    least = Symbol(short(margin), "margin", "Dissimilar pairs should be at least this far.", D)
    pushed = [*coefficient(weight), SUM_D, floor, least, Symbol("−"), SPREAD, Symbol(")²")]
    terms = [Term("pull", [*coefficient(weight), SUM_S, NEAR]), Term("push", pushed)]
    return PairLoss(similar, dissimilar, ITSELF, push, weight, terms)


def difference(similar: Ints, dissimilar: Ints, push: float) -> PairLoss:
    """Σ_S d² − push × Σ_D d²."""
    symbols = [SUM_S, NEAR, Symbol("−"), *coefficient(push), SUM_D, FAR]
    gain = Loss(lambda x: -push * x, lambda x: np.full_like(x, -push))
    return PairLoss(similar, dissimilar, ITSELF, gain, 1, [Term("pairs", symbols)], "part of F")


class SpreadOnBudget(PairLoss):
    """MMC. On its budget, maximising g = Σ_D d is minimising −g / √(Σ_S d²)."""

    objective = Symbol("g", "to maximise", "The spread: the number that MMC makes large.")

    def __init__(self, similar: Ints, dissimilar: Ints, *, diagonal: bool) -> None:
        distance = Loss(np.sqrt, lambda x: -0.5 / np.sqrt(np.maximum(x, TINY * x.mean() or TINY)))
        budget = Symbol("≤ 1", "budget", "Without a limit, M could grow for ever. This one makes "
                        "similar pairs pull, to free some of the budget.", S)  # fmt: skip
        terms = [Term("spread", [SUM_D, SPREAD]), Term("", [SUM_S, NEAR, budget], "while")]
        if diagonal:
            log = Symbol("−log", "logarithm", "The more spread there is, the less more counts.", D)
            terms = [Term("pull", [SUM_S, NEAR]), Term("−log spread", [log, SUM_D, SPREAD])]
            self.objective = Explanation.objective
        super().__init__(similar, dissimilar, ITSELF, distance, 1, terms)
        self.diagonal = diagonal

    def weights(self, table: Floats) -> Weights:
        used = table[tuple(self.similar.T)].sum()
        spread, each = np.sqrt(table[tuple(self.dissimilar.T)]).sum(), super().weights(table)
        pull, push = (1, 1 / spread) if self.diagonal else (spread / 2 / used**1.5, used**-0.5)
        return {"similar": pull * each["similar"], "dissimilar": push * each["dissimilar"]}

    def example(self, table: Floats, rows: Ints) -> Example:
        example = super().example(table, rows)
        (squared,) = example.at
        if example.loss is ITSELF:
            words = f"This similar pair costs its d² = {short(squared)}, so it is pulled together."
            return example._replace(words=words, height="cost")
        words = (
            f"This dissimilar pair adds √{short(squared)} = {short(squared**0.5)} to the spread. "
            "The nearer it is, the harder it is pushed."
        )
        return example._replace(words=words, height="spread")
