"""Many features: how HDSL grows a sparse matrix, and what that costs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Annotated

import numpy as np
from scipy import sparse

from mlviz.arrays import Ints, Rows, mean_square
from mlviz.datasets import DATASETS
from mlviz.datasets.scaling import SCALINGS
from mlviz.datasets.split import Split, split_and_scale
from mlviz.knobs import Knob
from mlviz.methods import HDSL, hdsl
from mlviz.methods.base import MAX_ITER
from mlviz.metrics import SparseBilinear
from mlviz.optim.projections import project_psd
from mlviz.runs.experiment import Experiment
from mlviz.runs.scores import Scorer
from mlviz.runs.spread import Row
from mlviz.studies.base import SEED, Study, Update, data_knob, timed
from mlviz.studies.growth_run import MAX_VALIDATION_ROWS
from mlviz.studies.selection import WEIGHTINGS

QUICK_NONZEROS = 60_000  # up to which the exact search takes a fraction of a second
BYTES_A_NONZERO = 16  # a value and two indices
SEARCHES = dict(hdsl.SEARCH.choices)

DATA = data_knob(
    "dexter", "topics", "dexter-full", "dorothea", "rcv1-2", "rcv1-4", "rcv1-small", "reuters",
    "news20",
)  # fmt: skip
SCALING = Knob(
    "Weighting", choices=tuple(s for s in SCALINGS if s[0] in WEIGHTINGS),
    help="How counts become features. Each is fitted on the training rows alone.",
)  # fmt: skip
SCALE = replace(
    hdsl.SCALE, high=1e5,
    help=f"{hdsl.SCALE.help} Auto is 30 ÷ the mean square of the nonzero values.",
)  # fmt: skip
SEARCH = replace(hdsl.SEARCH, choices=(("auto", "Exact, if that is quick"), *hdsl.SEARCH.choices))
SECONDS = Knob(
    "Seconds each", 0.5, 60, valid=(0.01, 3600), log=True,
    help="The processor time that each search gets in each repeat.",
)  # fmt: skip
REPEATS = Knob("Repeats", 1, 10, valid=(1, 100), help="How many seeds each curve averages.")


def _split(data: str, scaling: str, seed: int) -> Split:
    return split_and_scale(DATASETS[data]().load(seed), scaling, 0, seed)


def _usual_scale(X: Rows) -> float:
    return float(f"{30 / mean_square(X):.1e}")


@dataclass(frozen=True)
class Growth(Study):
    """One run of HDSL, for the player."""

    data: Annotated[str, DATA] = "dexter"
    scaling: Annotated[str, SCALING] = "maximum"
    scale: Annotated[float | None, SCALE] = None
    search: Annotated[str, SEARCH] = "auto"
    away_steps: Annotated[bool, hdsl.AWAY_STEPS] = True
    max_iter: Annotated[int, MAX_ITER] = 200
    seed: Annotated[int, SEED] = 0

    id, instant = "steps", True

    def experiment(self) -> Experiment:
        X = _split(self.data, self.scaling, self.seed).train.X
        search = "exact" if X.nnz <= QUICK_NONZEROS else "heuristic"
        settings = {
            "scaling": self.scaling, "scale": self.scale or _usual_scale(X), "seed": self.seed,
            "search": search if self.search == "auto" else self.search,
            "away_steps": self.away_steps, "max_iter": self.max_iter,
        }  # fmt: skip
        return Experiment(self.data, "hdsl").with_settings(settings)  # type: ignore[arg-type]


def _warm_up() -> None:
    """Compiling is not to be timed."""
    X, y = documents(30, 50, 5)
    for search in SEARCHES:
        list(HDSL(search=search, max_iter=3).steps(X, y))


@dataclass(frozen=True)
class Race(Study):
    """The three searches, on the same triplets and for the same processor time."""

    data: Annotated[str, DATA] = "dexter"
    scaling: Annotated[str, SCALING] = "maximum"
    scale: Annotated[float | None, SCALE] = None
    seconds: Annotated[float, SECONDS] = 2.0
    n_seeds: Annotated[int, REPEATS] = 3
    batch_size: Annotated[int, replace(hdsl.BATCH_SIZE, only_if=None)] = 200
    seed: Annotated[int, SEED] = 0

    id = "searches"

    def run(self) -> Iterator[Update]:
        yield Update(0, "Preparing the data")
        _warm_up()
        cases = list(product(range(self.seed, self.seed + self.n_seeds), SEARCHES))
        for place, (seed, search) in enumerate(cases):
            split = _split(self.data, self.scaling, seed).trimmed(MAX_VALIDATION_ROWS)
            scorer = Scorer(split, 3, HDSL.baseline, self.scaling)
            baselines = {f"{name} error": e for name, e in scorer.validation_baselines.items()}
            scale = self.scale or _usual_scale(split.train.X)
            learner = HDSL(scale, search, self.batch_size, max_iter=10**9, random_state=seed)
            marks, rows, last = np.geomspace(0.01, 1, 17).tolist(), list[Row](), None
            doing = f"Repeat {seed - self.seed + 1} of {self.n_seeds}: the {search} search"
            for step, seconds in timed(partial(learner.steps, split.train.X, split.train.y)):
                # Each mark gets the last iterate that was ready by then.
                while marks and ((passed := seconds > marks[0] * self.seconds) or step.stop):
                    mark, ready = marks.pop(0) * self.seconds, last if passed else step
                    if ready is not None:
                        rows.append({
                            "search": search, "seed": seed, "seconds": mark,
                            "steps": ready.iteration, "loss": ready.objective,
                            "validation_error": scorer.error(ready.metric, split.validation),
                        } | baselines)  # fmt: skip
                if not marks:
                    break
                last = step
                yield Update((place + seconds / self.seconds) / len(cases), doing, rows)
                rows = []
            yield Update((place + 1) / len(cases), doing, rows)


def documents(n: int, p: int, per_row: int, seed: int = 0) -> tuple[Rows, Ints]:
    """Rows of about `per_row` ones in two classes. Three are of the class's own words, mostly."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    words = rng.integers(p, size=(n, per_row))
    own = rng.choice(p, (2, min(20, p // 2)), replace=False)
    topics = y[:, None] ^ (rng.random((n, 3)) < 0.2)
    words[:, :3] = own[topics, rng.integers(own.shape[1], size=(n, 3))]
    layout = (np.ones(words.size), (np.repeat(np.arange(n), per_row), words.ravel()))
    return sparse.csr_array(layout, shape=(n, p)).sign(), y


@dataclass(frozen=True)
class Cost(Study):
    """HDSL's memory and time as p grows, beside those of a dense matrix."""

    data: Annotated[str, DATA] = "dexter"
    seed: Annotated[int, SEED] = 0

    id = "cost"
    ROWS, PER_ROW, STEPS = 500, 50, 200
    WIDTHS = (100, 300, 1000, 3000, 10_000, 100_000, 1_000_000)
    DENSE_WIDTHS = (100, 300, 1000, 2000)
    DENSITIES = (10, 30, 100, 300, 1000)  # nonzeros a row, at p = 100,000

    def run(self) -> Iterator[Update]:
        yield Update(0, "Preparing the data")
        _warm_up()
        cases = [("data", 0, 0), *(("width", p, self.PER_ROW) for p in self.WIDTHS)]
        cases += [("dense", p, 0) for p in self.DENSE_WIDTHS]
        cases += [("density", 100_000, per_row) for per_row in self.DENSITIES]
        for place, (series, p, per_row) in enumerate(cases):
            update = Update(place / len(cases), f"Timing p = {p:,}" if p else "Timing the dataset")
            if series == "dense":
                V = np.random.default_rng(self.seed).normal(size=(p, p))
                *_, (_, seconds) = timed(partial(map, project_psd, [V + V.T] * (1 + 1000 // p)))
                row = {"p": p, "bytes": V.nbytes, "seconds_a_step": seconds / (1 + 1000 // p)}
                yield update._replace(rows=[{"series": series} | row])
                continue
            if series == "data":
                X, y, *_ = _split(self.data, "maximum", self.seed).train
            else:
                X, y = documents(self.ROWS, p, per_row, self.seed)
            learner = HDSL(_usual_scale(X), tol=0, max_iter=self.STEPS, random_state=self.seed)
            steps = learner.steps(X, y)
            step, seconds = next(steps), 0.0  # setting up is not a step
            for step, seconds in timed(steps.__iter__):  # noqa: B007 (the last ones count)
                yield update
            assert isinstance(step.metric, SparseBilinear)
            row = {
                "p": X.shape[1], "data_nonzeros": X.nnz,
                "bytes": BYTES_A_NONZERO * step.metric.M.nnz,
                "seconds_a_step": seconds / max(step.iteration, 1),
            }  # fmt: skip
            yield update._replace(rows=[{"series": series} | row])
