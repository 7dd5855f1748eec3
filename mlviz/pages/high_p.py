"""Many features call for greedy optimisation."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Query
from mlviz.pages.player_page import PlayerPage
from mlviz.pages.studies import Part, StudyPage
from mlviz.pages.visitor import PLAYGROUND, Visitor
from mlviz.player.reports import report_element
from mlviz.player.state import SceneSpec
from mlviz.runs.link import Link
from mlviz.runs.view import View
from mlviz.studies.figures import errors, high_p, polytope
from mlviz.studies.figures.growth import GrowthScene
from mlviz.studies.growth_run import GrowthRun
from mlviz.studies.high_p import Cost, Growth, Race
from mlviz.studies.polytope import Polytope
from mlviz.studies.sparse_table import SparseTable

STEPS = Part(
    "Watch HDSL", Growth, None,
    "**HDSL** (high-dimensional similarity learning) builds M from small matrices called "
    "**atoms**. Each links two words.",
    r"""With 20,000 words, a full $M$ would have 400 million entries. HDSL never makes it. It starts
from one atom $\lambda (e_a \pm e_b)(e_a \pm e_b)^\top$, and each step mixes in the atom that lowers
the loss fastest. A row's neighbours are those of largest **similarity** $x^\top M x'$.

The loss $f$ looks at **triplets**: a row $i$, a classmate $j$ and a row $k$ of another class. Their
**margin** is $x_i^\top M (x_j - x_k)$, and each triplet pays for a margin below 1.

**Guarantees.** After $k$ steps, $M$ has no negative eigenvalue, and has rank at most $k + 1$, at
most $4(k + 1)$ nonzeros and at most $2(k + 1)$ features. With the exact search, the **duality gap**
bounds how far the loss is above its optimum $f^*$. So does this, which is true but very loose:

$$f(M_k) - f^* \le \frac{16 L \lambda^2}{k + 2}, \qquad
L = \operatorname{mean} \|x_i\|^2 \|x_j - x_k\|^2$$

Steps that drop an atom do not count in its $k$.

**Stopping early** does more than save time. The excess risk over the best mixture of atoms is
$O(1/k) + O(\sqrt{\log k / n})$: an optimisation error that falls, and a price for complexity that
rises, with no $p$ in either (Liu and Bellet 2019; taken from a summary). Here the held-out loss
usually flattens rather than rises, so later steps add nonzeros and gain little. The star is the
lowest of many noisy validation errors, so it is too optimistic. Only the test rows say how good
that step is, and with few rows they are noisy too.""",
)  # fmt: skip

POLYTOPE = Part(
    "Frank-Wolfe in 2-D", Polytope, polytope.report,
    "HDSL's solver, **Frank-Wolfe**, on just four words and two triplets, so that every possible M "
    "can be drawn. Move the slider Step k.",
    r"""$M$ is a mixture of atoms, so it lies in their **polytope**. Each step replaces the loss by
its tangent plane, whose lowest point is always a corner, and moves towards that corner. No
projection is needed, and one step adds at most one atom.

When the optimum lies on an edge, forward steps can only dilute a wrong atom, so they zigzag. An
**away step** moves straight away from it, and can drop it altogether.

With two triplets the loss depends on $M$ only through their two margins, so the polygon, the
contours and the iterates are all exact. The data are six rows of small counts, picked to show the
zigzag.""",
)  # fmt: skip

COST = Part(
    "Memory and time", Cost, high_p.cost,
    "How long HDSL takes, from a hundred features to a million, beside what a dense matrix would "
    "cost.",
    r"""A dense method stores $p^2$ numbers, and an eigendecomposition to keep its eigenvalues from
going negative takes of order $p^3$ operations. HDSL's heuristic step visits only the nonzeros of
the triplets' rows, however many empty columns lie between them. The memory shown is that of $M$
alone; the data and the triplets come on top for both.""",
)  # fmt: skip

SEARCHES = Part(
    "Three searches", Race, high_p.race,
    "Each step must find a good pair among p². Here three ways to search race for equal time.",
    r"""- **Exact** finds the best of all atoms, and alone can prove how near the optimum it is.
- **Mini-batch** finds the best atom for a random sample of the triplets.
- **Heuristic** takes a random feature's best partner, and then that partner's best partner.

Every candidate is then scored on all triplets, against the atoms in use, so the loss never rises.
Time is processor time, without compilation. The mini-batch search follows a summary of Liu and
Bellet 2019, and was not checked against the paper.""",
)  # fmt: skip

TABLE = Part(
    "Against the baselines", SparseTable, errors.comparison, "",
    r"""- **Majority class** ignores the features. **Identity** is the dot product, and **cosine**
  the dot product of rows of length 1.
- **RP + OASIS** and **PCA + OASIS** reduce the rows, to at most 1,000 random directions or to 100
  principal components, and learn a full matrix there with the online method OASIS. Cross-validation
  chooses the number of random directions, since too few lose most of what sparse rows hold.
- **Diag-L2** and **Diag-L1** learn one weight for each feature, so they cannot link two words.

All share the weighting, the triplets and the 3-NN rule. Cross-validation on the training rows
chooses $\lambda$ for HDSL and the diagonals, and the stopping step for HDSL and OASIS; each is then
fitted on all of them and scored once on the test rows. The baselines are our own formulations, and
were not checked against the paper.

**The published figures are context, not a target.** They come from other splits; for dexter and
dorothea, it seems, from test rows whose labels are not public. The bundled half of dexter leaves
only 60 test rows: choose all of dexter for 300.""",
)  # fmt: skip

_experiment = lru_cache(64)(Growth.experiment)  # it has to split the data


class HighP(StudyPage):
    path, parts = "high-p", (STEPS, POLYTOPE, COST, SEARCHES, TABLE)

    def main(self) -> list[Json]:
        if self.part is not TABLE:
            return super().main()
        playable = self.study.playable().items()
        links = (el.link(name, el.url(PLAYGROUND, e.spelled())) for name, e in playable)
        return [*super().main(), el.box("row", [el.text("Watch in the Playground:"), *links])]


class WatchHdsl(PlayerPage, StudyPage):
    """The first tab of High p, whose study is a run for the player."""

    path, parts = HighP.path, HighP.parts

    @cached_property
    def link(self) -> Link:  # type: ignore[override]
        self.study.source().check_present()
        view = View(test=self.place.get("test"))
        return Link(_experiment(self.study), view, self.place.get("step"), None, [])

    def query(self) -> Query:
        return StudyPage.query(self) | {name: str(at) for name, at in self.place.items()}

    def query_for(self, link: Link) -> Query:
        place = {"step": link.step, "test": link.view.test}
        settings = self._query_with(self.values | {"max_iter": link.experiment.limit})
        return settings | {name: str(at) for name, at in place.items() if at is not None}

    def scene_spec(self) -> SceneSpec:
        link = self.link
        return SceneSpec(link.experiment, link.view, new_run=GrowthRun, new_scene=GrowthScene)

    def main(self) -> list[Json]:
        player, spec = self.show_player(), self.scene_spec()
        with self.player.held(spec):
            n = len(self.player.run(spec).split.train.y)
        return [el.box("growth", [player]), report_element(high_p.trade_off(n), repr(self.study))]


def high_p_page(query: Mapping[str, str], visitor: Visitor) -> StudyPage:
    page = HighP(query, visitor)
    return WatchHdsl(query, visitor) if page.part is STEPS else page
