"""The reference as Markdown with LaTeX, from the same declarations that drive the Playground."""

from collections.abc import Iterator, Mapping

from mlviz.datasets import DATASETS
from mlviz.figures.tasks import TASKS
from mlviz.manual import COST_LETTERS, dataset_table, knob_table, method_text, overview_table
from mlviz.methods import METHODS
from mlviz.pages.elements import url
from mlviz.pages.visitor import PLAYGROUND
from mlviz.runs.experiment import ENTRIES, Experiment, KernelSwitch, Setup
from mlviz.runs.view import TASK

INTRODUCTION = r"""kNN classifies a point by its nearest neighbours, so it is only as good as its
idea of *near*. **Metric learning** fits that idea to the data. Most methods learn the matrix $M$ in

$$
d^2_M(x, x') = (x - x')^\top M (x - x').
$$

Writing $M = L^\top L$ shows that this is the ordinary squared distance after the linear map $L$."""
GLOSSARY = r"""| term | meaning |
| --- | --- |
| **metric** | A rule for the distance between two points. A *similarity* is the reverse. |
| **eigenvalue** | How much $M$ counts one direction. A large one makes the ellipse short there. |
| **rank** | The number of directions that $M$ counts at all. |
| **PSD** | Positive semidefinite: no eigenvalue is negative, so no squared distance is. |
| **projection** | The nearest PSD matrix. It sets the negative eigenvalues to 0. |
| **pair** | Two points that should be near (*similar*) or far apart (*dissimilar*). |
| **triplet** | Three points: the first should be nearer to the second than to the third. |
| **target** | One of a point's nearest classmates, chosen before learning. |
| **margin** | The extra room by which other classes should lie beyond a point's targets. |
| **impostor** | A point of another class that lies inside that margin. |
| **loss** | What one pair or triplet costs. A *hinge* loss $[r]_+$ is $\max(r, 0)$. |
| **risk** | The mean loss. It is not the kNN error, and can fall while that rises. |
| **penalty** | A cost on $M$ itself that keeps it simple, also called regularisation. |
| **objective** | The number that the solver improves, usually the losses plus a penalty. |
| **gradient** | The change of $M$ that raises the objective fastest. Solvers step against it. |
| **convex** | Without local optima: every start leads to the same best objective. |
| **duality gap** | The objective is proven to be at most this far from its best value. |
| **held out** | Not learned from. *Validation* rows choose settings, and *test* rows judge. |
| **split** | One random division of the rows into training, validation and test rows. |
| **baseline** | The error without learning, which a method has to beat. |
| **standardise** | Give each feature mean 0 and variance 1. *Whitening* also decorrelates. |
| **overfitting** | Learning the noise of the training rows, so that held-out rows fare worse. |"""


def _watch(label: str, query: Mapping[str, str]) -> str:
    return f"[► {label}]({url(PLAYGROUND, query)})"


def paragraphs(chosen: Mapping[str, str]) -> Iterator[str]:
    """Of the chosen tab."""
    if chosen["tab"] == "overview":
        yield overview_table(chosen["sort"], links=True)
        yield f"A name opens the method on its showcase. {COST_LETTERS}"
    elif chosen["tab"] == "methods":
        about = ENTRIES[chosen["entry"]]
        yield _watch(f"Watch {about.name}", Experiment.showcase(about.id).spelled())
        yield method_text(about)
        yield knob_table(METHODS.get(about.id, KernelSwitch))
    elif chosen["tab"] == "tasks":
        yield "A learned metric serves more than kNN. Each link shows one use in the Playground."
        for key, name in TASK.choices:
            if (showcase := TASKS[key].showcase) is not None:
                yield _watch(
                    f"**{name}.** {TASKS[key].summary}", showcase.spelled() | {"task": key}
                )
    elif chosen["tab"] == "datasets":
        yield dataset_table(DATASETS.values())
        yield knob_table(Setup)
    else:
        yield GLOSSARY
