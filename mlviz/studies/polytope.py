"""HDSL on a problem so small that its whole feasible set can be drawn.

With two triplets, the loss depends on M only through their two margins. Those are linear in M, so
in their plane the polytope is a polygon, and the loss and every step can be drawn exactly.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.knobs import Knob
from mlviz.methods import HDSL
from mlviz.metrics.atoms import Atom
from mlviz.studies.base import Study

# Six rows of four counts, picked so that an early step takes up an atom that the optimum lacks.
COUNTS = np.array(
    [[3, 1, 0, 2], [2, 0, 3, 3], [2, 1, 1, 3], [1, 0, 2, 0], [2, 3, 2, 1], [1, 0, 3, 3]], float
)
TRIPLETS = np.array([[0, 1, 2], [3, 4, 5]])
WORDS = "abcd"
MAX_STEPS = 40

K = Knob("Step k", 0, MAX_STEPS, help="The pictures show the iterates up to this one.")
SIZE = Knob("Scale λ", 0.05, 0.4, step=0.05, help="The size of each atom, and so of the polygon.")


class Iterate(NamedTuple):
    margins: Floats
    gap: float
    atom: Atom  # that of the move which led here
    share: float


@dataclass(frozen=True)
class Polytope(Study):
    k: Annotated[int, K] = 8
    size: Annotated[float, SIZE] = 0.2

    id, instant = "polytope", True

    def atoms(self) -> dict[Atom, Floats]:
        """Each atom's two margins."""
        found = {}
        for atom in (Atom(a, b, s) for a, b in combinations(range(len(WORDS)), 2) for s in (1, -1)):
            i, j, k = (COUNTS[:, atom.a] + atom.sign * COUNTS[:, atom.b])[TRIPLETS.T]
            found[atom] = self.size * i * (j - k)
        return found

    def iterates(self, *, away_steps: bool) -> list[Iterate]:
        learner = HDSL(self.size, "exact", away_steps=away_steps, tol=1e-9, max_iter=MAX_STEPS)
        found = []
        for step in learner.steps(COUNTS, triplets=TRIPLETS):
            assert isinstance(step.focus, Atom) and step.gap is not None
            margins = step.problem.margins(step.metric)  # type: ignore[attr-defined]
            found.append(Iterate(margins, step.gap, step.focus, step.facts["share"]))
        return found
