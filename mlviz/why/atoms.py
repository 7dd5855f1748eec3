"""What one of HDSL's atoms does for the triplets whose words it links."""

from collections.abc import Sequence

import numpy as np

from mlviz.arrays import Floats, dense
from mlviz.metrics import SparseBilinear
from mlviz.metrics.atoms import Atom
from mlviz.objectives.ranking import Ranking
from mlviz.step import Step
from mlviz.why.base import Example, short
from mlviz.why.triplets import SMOOTHED
from mlviz.words import counted, percent, shortened


def atom_example(step: Step, atom: Atom, names: Sequence[str]) -> tuple[Example, Floats]:
    """Those triplets' leads, and what they would be without the atom's part of M."""
    problem, metric = step.problem, step.metric
    assert isinstance(problem, Ranking) and isinstance(metric, SparseBilinear)
    z = dense(problem.X[:, [atom.a, atom.b]]) @ [1, atom.sign]
    i, j, other = problem.triplets.T
    own, share = metric.scale * z[i] * (z[j] - z[other]), metric.weights().get(atom, 0.0)
    leads = problem.margins(metric)[touched := np.flatnonzero(own)]
    without = leads - share * own[touched]
    now, then = (short(SMOOTHED.value(x).sum() / max(len(x), 1)) for x in (leads, without))
    a, b = (shortened(names[feature], 16) for feature in atom[:2])
    words = (
        f"“{a}” with “{b}” is {percent(share)} of M, and touches {counted(len(leads), 'triplet')}. "
        f"Their mean loss is {now}; without it (hollow), {then}."
    )
    return Example("how much more similar j is", leads, SMOOTHED, words), without
