"""High-dimensional similarity learning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, TRIPLETS_PER_POINT, MapLearner
from mlviz.methods.hdsl.atom_search import AtomSearch
from mlviz.metrics import DotProduct, SparseBilinear
from mlviz.metrics.atoms import Atom, Move, MoveLog
from mlviz.objectives.ranking import Ranking, choose_triplets
from mlviz.optim.frank_wolfe import line_search
from mlviz.step import Phase, Step, Stop
from mlviz.training import Training
from mlviz.words import change, counted, latex, number

REFRESH = 100  # steps after which the margins are recomputed, against drift


@dataclass(eq=False, repr=False)
class HDSL(MapLearner):
    """Minimise the mean smoothed hinge of xᵢᵀM(xⱼ − xₖ) over mixtures of two-feature atoms.

    Frank-Wolfe with away steps. With s nonzeros a row and T triplets, a heuristic step costs
    O(Ts). Nothing of size p x p is made: M and L are SciPy sparse arrays. Neighbours are the
    *largest* dot products after `transform`, not the nearest points.
    """

    scale: Annotated[float, SCALE] = 100.0
    search: Annotated[str, SEARCH] = "heuristic"
    batch_size: Annotated[int, BATCH_SIZE] = 200
    away_steps: Annotated[bool, AWAY_STEPS] = True
    triplet_rule: Annotated[str, TRIPLET_RULE] = "random"
    triplets_per_point: Annotated[int, RANDOM_TRIPLETS] = 15
    n_neighbors: Annotated[int, N_NEIGHBORS] = 3
    n_impostors: Annotated[int, N_IMPOSTORS] = 5
    tol: Annotated[float, replace(TOL, only_if=("search", "exact"))] = 1e-6
    max_iter: Annotated[int, MAX_ITER] = 200
    random_state: Any = None

    baseline = DotProduct()
    effort = Effort(steps=200, value=70.0, search=SLOW_SEARCH)

    def iterate(self, problem: Ranking, rng: np.random.Generator) -> Iterator[Step]:
        search, scale = AtomSearch(problem.X, problem.triplets), float(self.scale)
        atom = self._find(search, np.ones(len(problem.triplets)), rng)
        active, margins = ActiveSet(atom), scale * search.margins(atom)
        log, move = MoveLog(), Move(atom, 1.0)
        phases: tuple[Phase, ...] = ()
        bound = -np.inf
        for iteration in count(1):
            log.append(move._replace(atom=search.original(move.atom)))
            metric = SparseBilinear(problem.X.shape[1], scale, log, len(log))
            if iteration % REFRESH == 0:
                margins = problem.margins(metric)
            weights = np.clip(1 - margins, 0, 1)
            candidate = self._find(search, weights, rng)
            scores = scale * search.scores(np.vstack([active.atoms, candidate]))
            best, worst = int(scores.argmax()), int(scores[:-1].argmin())
            current = float(weights @ margins) / len(margins)
            forward_gain, away_gain = scores[best] - current, current - scores[worst]

            exact = self.search == "exact"
            loss = float(weights @ (1 - margins - weights / 2)) / len(margins)
            bound = max(bound, loss - forward_gain) if exact else bound
            yield Step(
                problem,
                metric,
                bound=bound if exact else None,
                focus=search.original(move.atom),
                facts={"share": move.share, "drop": move.drop, "atoms": len(active.atoms)},
                phases=phases,
                stop=Stop.CONVERGED if loss - max(bound, 0) <= self.tol else None,
            )

            weight = active.weights[worst]
            if self.away_steps and away_gain > forward_gain and weight < 1 - 1e-12:
                atom, longest = active.atom(worst), weight / (1 - weight)
                direction = scale * search.margins(atom) - margins
                share = -line_search(margins, -direction, longest)
                move = Move(atom, share, drop=bool(share == -longest))
            else:
                atom = candidate if best == len(active.atoms) else active.atom(best)
                direction = scale * search.margins(atom) - margins
                move = Move(atom, line_search(margins, direction, 1.0))
            active.apply(move)
            margins += move.share * direction
            phases = (Phase("pick an atom", metric),)

    def _find(self, search: AtomSearch, weights: Floats, rng: np.random.Generator) -> Atom:
        """A candidate atom, leaving `search` with the weights of all triplets."""
        if self.search == "mini-batch":
            batch = rng.choice(len(weights), min(self.batch_size, len(weights)), replace=False)
            search.set_weights(weights * np.bincount(batch, minlength=len(weights)))
            atom = search.exact()
            search.set_weights(weights)
            return atom
        search.set_weights(weights)
        return search.exact() if self.search == "exact" else search.heuristic(rng)

    def pose(self, training: Training) -> Ranking:
        X = training.X
        if X.shape[1] < 2:
            raise InputError("HDSL links pairs of features, so 1 feature(s) is too few: give two.")
        training.note_unit("HDSL", "the scale λ")
        per_point = self.triplets_per_point if self.triplet_rule == "random" else None
        return Ranking(X, *choose_triplets(training, per_point, self.n_neighbors, self.n_impostors))

    @property
    def full_matrix(self) -> bool:
        return False

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        link, share = _link(step, names), step.facts["share"]
        if previous is None:
            return f"M starts as one atom (a pair of features), linking {link}."
        if share == 0:
            return f"The search offered {link}, which would not lower the loss, so M did not move."
        if step.facts["drop"]:
            action = f"Dropped the atom linking {link}"
        elif share < 0:
            action = f"Took weight from the atom linking {link}"
        else:
            action = f"Gave {number(100 * share, 2)}% of M to the atom linking {link}"
        return (
            f"{action}; the loss {change(previous.objective, step.objective)} "
            f"with {counted(step.facts['atoms'], 'atom')}."
        )

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        if step.facts["share"] < 0:
            return (
                f"The least useful atom in M links {_link(step, names)}; taking weight from it "
                "helps most."
            )
        return f"The {self.search} search picks the atom linking {_link(step, names)}."

    def formula(self, step: Step) -> str:
        return (
            r"\begin{gathered} f(M) = \frac{1}{|R|} \sum_{(i,j,k) \in R} "
            rf"\ell\big(x_i^\top M x_j - x_i^\top M x_k\big) = {latex(step.objective)} \\"
            r"\ell(m) = 0 \text{ if } m \ge 1, \quad \tfrac12 (1 - m)^2 \text{ if } 0 < m < 1, "
            r"\quad \tfrac12 - m \text{ if } m \le 0 \end{gathered}"
        )


class ActiveSet:
    """The active atoms, one (a, b, sign) a row, and their positive weights that sum to 1."""

    def __init__(self, first: Atom) -> None:
        self.atoms: Ints = np.array([first])
        self.weights: Floats = np.ones(1)

    def atom(self, place: int) -> Atom:
        return Atom(*self.atoms[place].tolist())

    def apply(self, move: Move) -> None:
        place = np.flatnonzero((self.atoms == move.atom).all(axis=1))
        self.weights *= 1 - move.share
        if len(place):
            self.weights[place] = 0 if move.drop else self.weights[place] + move.share
        else:
            self.atoms = np.vstack([self.atoms, move.atom])
            self.weights = np.append(self.weights, move.share)
        if not (positive := self.weights > 0).all():
            self.atoms, self.weights = self.atoms[positive], self.weights[positive]


def _link(step: Step, names: Sequence[str]) -> str:
    atom = step.focus
    assert isinstance(atom, Atom)
    return f"“{names[atom.a]}” and “{names[atom.b]}” as {'alike' if atom.sign > 0 else 'opposites'}"


SCALE = Knob(
    "Scale λ", 1, 1e4, valid=(1e-30, 1e30), log=True,
    help="M is a weighted mean of atoms, small matrices that each link two features. This is their "
    "size. Larger values fit the triplets more closely.",
)  # fmt: skip
SEARCH = Knob(
    "Search for the next pair",
    choices=(("heuristic", "Heuristic"), ("mini-batch", "Mini-batch"), ("exact", "Exact")),
    help="Exact tries every pair of features, and can prove how near the optimum it is. Mini-batch "
    "judges them on a sample of triplets. Heuristic takes a random feature's best partner, and "
    "then that one's.",
)  # fmt: skip
BATCH_SIZE = Knob(
    "Batch size", 10, 5000, valid=(1, np.inf), log=True, advanced=True,
    only_if=("search", "mini-batch"), help="How many triplets each mini-batch search looks at.",
)  # fmt: skip
AWAY_STEPS = Knob(
    "Away steps", advanced=True,
    help="Let a step take weight from the worst pair in use, when that gains more than adding one.",
)  # fmt: skip
TRIPLET_RULE = Knob(
    "Triplets", choices=(("random", "Random"), ("neighbors", "From neighbours")), advanced=True,
    help="Each triplet is a point, a classmate and a point of another class: drawn at random, or "
    "the most similar ones under the dot product.",
)  # fmt: skip
RANDOM_TRIPLETS = replace(TRIPLETS_PER_POINT, only_if=("triplet_rule", "random"))
N_NEIGHBORS = Knob(
    "Target neighbours", 1, 10, valid=(1, np.inf), advanced=True,
    only_if=("triplet_rule", "neighbors"), help="How many most similar classmates a point uses.",
)  # fmt: skip
N_IMPOSTORS = Knob(
    "Nearest impostors", 1, 10, valid=(1, np.inf), advanced=True,
    only_if=("triplet_rule", "neighbors"),
    help="How many most similar points of other classes a point uses.",
)  # fmt: skip

HDSL.about = About(
    id="hdsl",
    name="HDSL",
    family=Family.SIMILARITY,
    line="one pair of words at a time",
    traits=Traits(
        "triplets", "bilinear", "many rows and features", "yes", "yes", "T × a row's nonzeros"
    ),
    summary="Builds a sparse similarity from one pair of features at a time, for data with "
    "thousands of features.",
    source="Liu, Bellet and Sha 2015; Liu and Bellet 2019",
    risk="Mean smoothed hinge loss per triplet",
    update=r"""An **atom** $B = \lambda (e_a \pm e_b)(e_a \pm e_b)^\top$ links two features $a$
and $b$: with $+$ they count as alike, with $-$ as opposites. Here $e_a$ is 1 at feature $a$ and 0
elsewhere, and $\lambda$ is the scale. $M$ is a mixture of atoms, whose weights add up to 1.

The exact search finds the atom that lowers the loss fastest. The other searches find a good one,
and an atom in use is taken if it is better. A step mixes it in:

$$M \leftarrow (1 - \gamma)\, M + \gamma\, B$$

If moving away from the worst atom in use, $A$, lowers the loss faster, an **away step** does that
instead:

$$M \leftarrow (1 + \gamma)\, M - \gamma\, A$$

Either way, $\gamma$ is the share that gives the lowest loss and leaves no weight negative. After
$k$ steps $M$ has at most $4(k + 1)$ nonzeros, so stopping early keeps it simple.""",
    departures="The loss, the steps and the heuristic search were checked against the authors' "
    "code; the mini-batch search follows a summary of the paper and was not. Our heuristic "
    "search uses all triplets. The inexact searches give no certificate, and normally run to "
    "the iteration limit.",
    showcase="topics",
    showcase_settings={"search": "exact", "scale": 500.0, "max_iter": 100},
)
