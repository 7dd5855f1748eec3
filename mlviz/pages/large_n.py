"""Many points call for sampling pairs."""

from mlviz.pages.studies import Part, StudyPage
from mlviz.studies.figures import bounds, draws, large_n
from mlviz.studies.large_n import Bounds, Descents, Draws, OneDraw, Variance

PAIRS = Part(
    "Which pairs", Draws, draws.report,
    "Learning a metric means scoring **pairs**: those of one class should be near, and others far. "
    "The **risk** is the mean loss over all pairs, of which there are far too many. With a budget "
    "of B, would you take every pair of a few points, or B pairs at random?",
    r"""A mean of a loss $H$ over all $N = \binom{n}{d}$ sets of $d$ points is a **U-statistic** of
degree $d$. There are two cheap stand-ins for it:

$$U_n = \frac{1}{N} \sum_{\text{all sets}} H \qquad
U_{n'} = \text{the same on } n' \text{ random points} \qquad
\tilde U_B = \frac{1}{B} \sum_{B \text{ random sets}} H$$

They cost the same when $B = \binom{n'}{d}$, and on average both equal $U_n$. But the subsample's
terms share their points, so one odd point sways many of them. Change the seed to draw again.

Some losses take a **triplet** (degree 3): a point, a classmate, and a point of another class.""",
)  # fmt: skip

VARIANCE = Part(
    "Variance", Variance, large_n.variance,
    "Estimate one risk (a mean loss) thousands of times with each way to sample, and see how much "
    "the estimates vary.",
    r"""The loss is the **pair hinge** $H = \max(0, 1 + y\,(D - 2))$ of a squared distance $D$, with
$y = +1$ if the two classes agree and $-1$ if not. It is 0 for classmates below 1 and for others
above 3. The distance is Euclidean, scaled to a mean $D$ of 2.

**On one dataset**, let $s^2$ be the variance of $H$ over all pairs, and $c_1$ and $c_0$ the
covariances of two pairs with one point in common and with none. The lines are exact:

$$\operatorname{Var} \tilde U_B = \frac{s^2}{B} \qquad
\operatorname{Var} U_{n'} = \frac{s^2 + 2(n' - 2)\,c_1 + \binom{n' - 2}{2} c_0}{\binom{n'}{2}}$$

The $c_1$ term falls only as $1/n' \approx 1/\sqrt{2B}$. **On fresh points**, with
$\zeta_c = \operatorname{Var} \mathbb{E}[H \mid X_1, \dots, X_c]$ (Hoeffding 1948):

$$\operatorname{Var} U_n = \frac{1}{N} \sum_{c=1}^{d} \binom{d}{c} \binom{n - d}{d - c} \zeta_c
\qquad
\operatorname{Var} \tilde U_B = \Big(1 - \frac{1}{B}\Big) \operatorname{Var} U_n +
\frac{\zeta_d}{B}$$

Random terms win only while $n' \ll n$. In the last figure, $H$ is the sample variance of $d$
numbers. Set the fresh points to 100: the largest subsample of
degree 2 is then the complete statistic, and comes out ahead.""",
)  # fmt: skip

ERM = Part(
    "One draw", OneDraw, large_n.one_draw,
    "Draw B pairs once, learn the best metric for them, and score it on points it never saw.",
    r"""Each fit is the Playground's **Hinge + penalty**. Over the matrices $M$ that give no
negative squared distance (the PSD ones), it minimises

$$\frac{1}{B} \sum_{(i,j)} \big[1 + y_{ij}\,(d^2_M(x_i, x_j) - 2)\big]_+ + \lambda \|M\|_F^2$$

Features are principal components, fitted on the training points and scaled together to a mean
variance of 1. A subsample is cheaper per term, since its few points make one matrix product: so
compare at equal time as well as at equal $B$.

The experiment follows Clémençon, Colin and Bellet 2016. Our loss, penalty and solver were not
checked against theirs.""",
)  # fmt: skip

SGD = Part(
    "SGD", Descents, large_n.descents,
    "**Stochastic gradient descent** (SGD) draws fresh pairs at every step, and nudges the metric "
    "to suit them. Runs differ, so each curve averages many.",
    r"""Each run is the Playground's **SGD**: a gradient step on $B$ fresh pairs, then the nearest
PSD matrix. A step costs the same for 3,000 points as for 60,000. Both schemes use the same start
and step sizes, and are scored on all pairs of held-out points.

Any gap between them is far smaller than after one draw: over many steps, subsamples too get to see
every point. The table says whether it stands out from the noise.

The experiment follows Papa, Clémençon and Bellet 2015. Our loss and step sizes were not checked
against theirs.""",
)  # fmt: skip

BOUNDS = Part(
    "Bounds", Bounds, bounds.report,
    "These curves are **bounds, not measurements**. Most hide a constant, so read their shapes.",
    r"""For losses of VC dimension $V$ and size at most $K$ (here 1), and $N = \binom{n}{d}$:

$$\mathbb{P}\Big(\sup_H \big|\tilde U_B - U_n\big| > \eta\Big) \le 2(1 + N)^V e^{-B\eta^2 / 2K^2}$$

For losses that are never negative the exponent improves to $-2B\eta^2/K^2$. A hinge is bounded only
if $M$ and the data are. With probability $1 - \delta$, the minimiser of $\tilde U_B$ has excess
risk

$$O\bigg(\sqrt{\frac{V \log n + \log(2/\delta)}{n}} + \sqrt{\frac{V \log N +
\log(4/\delta)}{B}}\bigg)$$

The complete statistic has only the first term, and a subsample has it with $n'$ for $n$. After $t$
steps of SGD on a smooth, strongly convex loss, the expected excess risk is

$$O\bigg(\frac{1}{Bt} + K\sqrt{\frac{V \log n}{n}}\bigg), \qquad
\text{with } n' \text{ for } B \text{ if mini-batches are subsamples.}$$

These are results of Clémençon, Colin and Bellet 2016 and Papa, Clémençon and Bellet 2015, taken
from summaries and not checked against the papers.""",
)  # fmt: skip


class LargeN(StudyPage):
    path, parts = "large-n", (PAIRS, VARIANCE, ERM, SGD, BOUNDS)
