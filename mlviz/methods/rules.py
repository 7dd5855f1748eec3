"""The words for the parts of a step that several solvers share."""

PROJECTION = r"""The **projection** $\Pi$ cuts negative eigenvalues to 0, so that no squared
distance is negative."""
WHITENING = r"""**Whitening:** the solver works on $N$, which is $M$ in rescaled coordinates:
$M = T N T^\top$. The fixed matrix $T$ evens out the spread of the data, so that one step size
suits every direction."""
STEP_SIZE = r"""**Step size:** $\eta$ starts a little above its last value, and is halved until the
step does not overshoot."""
SMOOTHING = r"""**Smoothing:** for the gradient, the corner of the hinge $[r]_+ = \max(r, 0)$ is
rounded off, so a constraint near its limit counts in part. The rounding narrows as the run
settles."""


def momentum(ahead: str) -> str:
    """`ahead` is the symbol of the look-ahead point."""
    return rf"""**Momentum:** ${ahead}$ looks ahead by a share $\rho$ of the last move, and the
gradient is taken there. $\rho$ grows from 0 towards 1, and starts again if it leads uphill."""


def bullets(*items: str) -> str:
    return "\n".join("- " + item.replace("\n", " ") for item in items)


def whitened_step(projection: str = PROJECTION, *, hinge: bool = True) -> str:
    """The step of `optim.proximal.Descent` on a PSD matrix M, for a gradient called G."""
    notes = [WHITENING, momentum("Y"), STEP_SIZE, *[SMOOTHING] * hinge, projection]
    return rf"""$$Y = N + \rho\,(N - N_{{\text{{before}}}}), \qquad
N \leftarrow \Pi\big(Y - \eta\, T^\top G\, T\big)$$

{bullets(*notes)}"""
