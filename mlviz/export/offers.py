"""The files that a step can be taken away as, each with words on what it holds."""

from collections.abc import Callable
from typing import NamedTuple

from scipy import sparse

from mlviz.export import tables
from mlviz.export.curves import curves_until
from mlviz.export.matrices import map_of, matrix_of, why_no_map, why_no_space
from mlviz.export.saved import write_run
from mlviz.export.script import file_stem, notebook, script
from mlviz.metrics import (
    CrossDomain,
    LocalMatrices,
    LocalWeights,
    Metric,
    MultiTask,
    QueryMap,
    Similarity,
    Warped,
    sphere_map_of,
    unwarp,
)
from mlviz.runs.run import Run
from mlviz.step import Step

MAX_CELLS = 10_000_000  # of a CSV file, which then has some 200 MB
IN_PYTHON = "The script and the saved run do this in Python."
KINDS = (
    (MultiTask, "The shared matrix, and then each task's whole matrix"),
    (LocalMatrices, "All the matrices, of which each training row takes its own mixture"),
    (LocalWeights, "The diagonal of each training row's matrix"),
    (CrossDomain, "The matrix of xᵀMz, for a source row x and a target row z, each centred"),
    (Similarity, "The matrix of the similarity xᵀMx′"),
    (Metric, "The matrix of the squared distance (x − x′)ᵀM(x − x′)"),
)


class Download(NamedTuple):
    """If this kind of metric has no such thing, `make` is None and `help` says why."""

    id: str
    label: str
    help: str
    file_name: str
    mime: str
    make: Callable[[], bytes] | None


class _Table(NamedTuple):
    help: str
    lines: Callable[[], tables.Lines] | None = None


def downloads(run: Run, step: Step) -> list[Download]:
    experiment, stem = run.experiment, file_stem(run.experiment, step)

    def table(id: str, label: str, offer: _Table) -> Download:
        make = (lambda: tables.csv(lines())) if (lines := offer.lines) else None
        return Download(id, label, offer.help, f"{stem}-{id}.csv", "text/csv", make)

    curves = _Table(
        "The objective, risks and errors up to this step, with the baselines. No test error.",
        lambda: tables.curve_lines(curves_until(run, step)),
    )
    holds = " It holds all your data, so take care whom you share it with." * bool(experiment.own)
    return [
        table("M", "Matrix M", _matrix(run, step.metric)),
        table("L", "Map L", _map(run, step.metric)),
        table("scaling", "Scaling", _scaling(run)),
        table("transformed", "Transformed data", _transformed(run, step.metric)),
        table("curves", "Curves", curves),
        Download(
            "run", "Saved run", f"Upload it to return here, or open it with mlviz.load_run.{holds}",
            f"{stem}.mlviz", "application/octet-stream",
            lambda: write_run(experiment, step, curves_until(run, step)),
        ),
        Download(
            "script", "Python script", "Repeats this step, and applies the metric to new rows.",
            f"{stem}.py", "text/x-python", lambda: script(run, step),
        ),
        Download(
            "notebook", "Notebook", "The same code, for Jupyter.",
            f"{stem}.ipynb", "application/x-ipynb+json", lambda: notebook(run, step),
        ),
    ]  # fmt: skip


def _acts_on(run: Run, metric: Metric) -> str:
    if getattr(unwarp(metric), "reduction", None):
        return "It acts on reduced rows of length 1, not on your features."
    if isinstance(metric, Warped) and sphere_map_of(metric) is None:
        return "It acts on the kernel's coordinates, not on your features."
    if run.experiment["scaling"] == "none":
        return "It acts on the features as they are."
    return "It acts on scaled features, not raw ones."


def _layout(is_sparse: bool) -> str:
    return ", as a list of its nonzeros" if is_sparse else ""


def _matrix(run: Run, metric: Metric) -> _Table:
    if sphere_map_of(metric) is not None:
        return _Table("This metric compares the directions of mapped rows. Take the map L.")
    if (M := matrix_of(metric)) is None:
        return _Table(
            "This map is nonlinear, so no matrix describes it. Take the transformed data."
        )
    what = next(words for kind, words in KINDS if isinstance(unwarp(metric), kind))
    return _Table(
        f"{what}{_layout(sparse.issparse(M))}. {_acts_on(run, metric)}",
        lambda: tables.matrix_lines(run.split, metric),
    )


def _map(run: Run, metric: Metric) -> _Table:
    if (to_sphere := sphere_map_of(metric)) is not None:
        only = ", for queries only" * isinstance(metric, QueryMap)
        return _Table(
            f"The map z = Lx / ‖Lx‖{only}. {_acts_on(run, metric)}",
            lambda: tables.map_lines(run.split, to_sphere),
        )
    if (L := map_of(metric)) is None:
        return _Table(why_no_map(metric))
    shared = "shared " * isinstance(metric, MultiTask)
    return _Table(
        f"The {shared}map z = Lx, with M = LᵀL{_layout(sparse.issparse(L))}. "
        + _acts_on(run, metric),
        lambda: tables.map_lines(run.split, L),
    )


def _scaling(run: Run) -> _Table:
    scaling, p = run.experiment["scaling"], run.split.dataset.X.shape[1]
    rules = {
        "none": "The features are not scaled.",
        "unit": "It needs no table: scale each row to length 1.",
        "binary": "It needs no table: a count above 0 becomes 1.",
        "sqrt": "It needs no table: take square roots, and scale each row to length 1.",
    }
    if scaling in rules:
        return _Table(rules[scaling])
    if (mixes := scaling in ("whiten", "pca")) and p * p > MAX_CELLS:
        return _Table(f"These axes are too long for a table. {IN_PYTHON}")
    return _Table(
        f"Takes raw rows to scaled ones: subtract, then multiply{' by the matrix' * mixes}. "
        "Gaps take the training rows' median first.",
        lambda: tables.scaling_lines(run.split, scaling),
    )


def _transformed(run: Run, metric: Metric) -> _Table:
    if reason := why_no_space(metric):
        return _Table(f"{reason} The script finds neighbours instead.")
    cells = len(run.split.dataset.y) * tables.count_coordinates(run.split, metric)
    if cells > MAX_CELLS:
        return _Table(f"{cells:,} coordinates are too many for a table. {IN_PYTHON}")
    inner = unwarp(metric)
    space = "shared space" if isinstance(inner, MultiTask) else "learned space"
    return _Table(
        f"Each row's number (from 0), role, label, IDs and coordinates in the {space}."
        + " Compare them by dot products, not distances." * isinstance(inner, Similarity),
        lambda: tables.transformed_lines(run.split, metric),
    )
