"""The contrastive losses, on the unit sphere, where a cosine s is 1 − d²/2."""

from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.constraints.batches import Contrasts
from mlviz.objectives.contrastive import Contrast
from mlviz.why.base import Example, Explanation, Loss, Symbol, Term, Weights, costliest, short
from mlviz.why.triplets import HINGE as TRIPLET_HINGE

NEAR, FAR = ("positives",), ("negatives",)
BOTH = NEAR + FAR
HINGE = TRIPLET_HINGE._replace(groups=BOTH)
PULLED = "anchor i and a positive p, which is pulled in."
TO_POSITIVE = Symbol("d²_{ip}", "to positive", f"The squared distance between the {PULLED}", NEAR)
PUSHED = "between i and a negative n. If it is too small, n is pushed away."


@dataclass(eq=False)
class ContrastLoss(Explanation):
    problem: Contrast
    on_cosines: bool  # whether the table holds −s, as it does if only the queries are mapped

    noun, letters = "pair", "ij"
    pulling, pushing = "positives", "negatives"

    def _cosines(self, table: Floats, batch: Contrasts) -> Floats:
        own = table[np.ix_(batch.anchors, batch.candidates)]
        return -own if self.on_cosines else 1 - own / 2

    def weights(self, table: Floats) -> Weights:
        found: Weights = {name: np.zeros(table.shape) for name in BOTH}
        factor = -(1 if self.on_cosines else 0.5) / len(self.problem.batches)
        for batch in self.problem.batches:
            slopes = factor * self.problem.loss(self._cosines(table, batch), batch)[1]
            for name, kind in zip(BOTH, batch[2:], strict=True):
                found[name][np.ix_(batch.anchors, batch.candidates)] += slopes * kind
        return found

    def terms(self) -> list[Term]:
        loss = self.problem.loss
        mean = Symbol("mean", "all anchors", "The mean over a batch's anchors i, their positives "
                      "p (classmates) and their negatives n (other classes).", BOTH)  # fmt: skip
        margin = Symbol(short(loss.margin), "margin", "The room that a negative must keep.", BOTH)
        symbols = {
            "infonce": [
                Symbol("−log(", "surprise", "It is 0 if i picks p for sure, and grows as that "
                       "gets less likely.", NEAR),
                Symbol("exp(s_{ip}/τ)", "to positive", f"s is the cosine of the {PULLED}", NEAR),
                Symbol("/"),
                Symbol("Σ_{a} exp(s_{ia}/τ)", "to all", "All others compete for the pick. At the "
                       f"temperature τ = {loss.temperature:g}, a cosine that is larger by τ gets "
                       "2.7 times the push.", BOTH),
                Symbol(")"),
            ],
            "triplet": [
                HINGE, margin, Symbol("+"), TO_POSITIVE, Symbol("−"),
                Symbol("d²_{in}", "to negative", f"The squared distance {PUSHED}", FAR),
                Symbol(")"),
            ],
            "pair": [
                Symbol("("), TO_POSITIVE, Symbol("+"), HINGE._replace(
                    meaning="A negative beyond the margin costs nothing.", groups=FAR),
                margin, Symbol("−"), Symbol("d_{in}", "to negative", f"The distance {PUSHED}", FAR),
                Symbol(")²)"),
            ],
        }  # fmt: skip
        return [Term("loss", [mean, *symbols[loss.name]])]

    def examples(self, table: Floats, row: int | None) -> Ints:
        sizes = abs(np.sum([*self.weights(table).values()], axis=0))
        wanted = np.zeros(table.shape, dtype=bool)
        for batch in self.problem.batches:
            wanted[np.ix_(batch.anchors, batch.candidates)] |= batch.positive | batch.negative
        wanted &= row is None or np.arange(len(table))[:, None] == row
        return costliest(np.argwhere(wanted), sizes[wanted])

    def example(self, table: Floats, rows: Ints) -> Example:
        i, j = rows
        batch = next(b for b in self.problem.batches if i in b.anchors and j in b.candidates)
        anchor, place = batch.anchors == i, int(np.flatnonzero(batch.candidates == j)[0])
        own = Contrasts(rows[:1], batch.candidates, batch.positive[anchor], batch.negative[anchor])
        s = self._cosines(table, own)

        def at_distances(squared: Floats, part: int) -> Floats:
            """The anchor's loss or its slope, if only this pair's d² changed."""
            varied, results = s.copy(), []
            for value in np.clip(squared, 0, 4):
                varied[0, place] = 1 - value / 2
                loss, slopes = self.problem.loss(varied, own)
                results.append((loss, -slopes[0, place] / 2)[part])
            return np.array(results)

        loss = Loss(lambda x: at_distances(x, 0), lambda x: at_distances(x, 1))
        at = 2 - 2 * s[:, place]
        force = "pulled in" if (weight := loss.slope(at)[0]) > 0 else "pushed away"
        words = (
            f"j is a {'positive' if own.positive[0, place] else 'negative'} of i, at a cosine of "
            f"{short(s[0, place])}. The loss of i is {short(loss.value(at)[0] + 0)}, and j is "
            f"{force if abs(weight) > 1e-4 else 'hardly moved'}."
        )
        return Example("the pair's d², with all others fixed", at, loss, words, "loss of i")
