"""What a step of each of LMNN's solvers does, in words."""

from mlviz.methods.rules import PROJECTION, whitened_step

_GRADIENT = r"""A point $i$'s **targets** $j$ are its nearest classmates, picked before learning.
A point $l$ of another class is an **impostor** if it is less than one unit of squared distance
beyond a target. The **gradient** $G$ is the change of $M$ that raises the objective $F$ fastest.
It is a sum over pairs of points, each with its difference $v$ and a weight $w$:

$$G = \sum_{\text{pairs}} w\, v v^\top, \qquad w = \frac{\partial F}{\partial d^2}$$

A point and its target have the weight $1 - \mu$, plus $\mu$ for each impostor: they are pulled
together. A point and an impostor have $-\mu$ for each target whose margin the impostor is in: they
are pushed apart."""

TEXTBOOK_RULE = rf"""{_GRADIENT}

The **textbook solver** steps straight against the gradient:

$$M \leftarrow \Pi\big(M - \eta\, G\big)$$

{PROJECTION} The **step size** $\eta$ grows by 10% after each step. It is halved for as long as the
step would raise $F$ above all of its last 10 values."""

FAST_RULE = rf"""{_GRADIENT}

The **fast solver** does not move straight against $G$. To see steps that do, set Solver to
Textbook.

{whitened_step()}

If the run gets stuck, the rounding widens again. If the classes lie so far apart that this does not
help, one last step jumps to the optimum, by Newton's method on the few impostors that count.
Between full searches for impostors, $G$ counts only the points that were near a margin. With a
rank limit, the same steps move the map $L$ of $M = L^\top L$, and nothing needs projecting."""
