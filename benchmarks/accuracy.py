"""HDSL's 3-NN error on dexter's 300 validation rows. Needs `mlviz download dexter-full`.

These rows only ever score. Change a default or a grid on the evidence of the training rows alone.
"""

import math
import sys
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.size import (
    TINY,
    sized,
)
from mlviz import HDSL, InputError
from mlviz.datasets.large import DexterFull
from mlviz.datasets.real import Dexter
from mlviz.runs.spread import Row, Spread
from mlviz.studies.base import select
from mlviz.studies.selection import Labelled, mistakes, weighted
from mlviz.studies.sparse_table import CHOSEN, SparseTable

SEEDS = sized(5, 2)


def say(label: str, rows: list[Row], n: int) -> None:
    error = Spread.of(rows, "test_error")
    print(
        f"{label}: {error.mean:.2%}; standard error {error.error:.2%} over {SEEDS} seeds, and "
        f"{math.sqrt(error.mean * (1 - error.mean) / n):.2%} over the {n} rows; "
        f"nonzeros {[row['nonzeros'] for row in rows]}",
        flush=True,
    )


def main() -> None:
    data_id = sized("dexter-full", "dexter")
    data = Dexter().load(0) if TINY else DexterFull().load(0)
    parts = np.split(np.arange(len(data.y)), [data.first_test_row or len(data.y) // 2])
    train, test = weighted("maximum", *map(Labelled(data.X, data.y).part, parts))
    n, rows = len(test.y), list[Row]()
    print(f"identity: {mistakes(HDSL.baseline, train, test) / n:.2%}")
    for seed in range(SEEDS):
        metric = HDSL(random_state=seed).fit(*train).metric_
        rows.append({"test_error": mistakes(metric, train, test) / n, "nonzeros": metric.M.nnz})
    say("HDSL() with defaults", rows, n)

    study = SparseTable(data_id, CHOSEN, n_seeds=SEEDS, n_folds=5)
    if TINY:
        next(study.run(only="HDSL"))
        return
    rows = [row for update in study.run(only="HDSL") for row in update.rows]
    say("HDSL, all settings cross-validated", select(rows, method="HDSL"), n)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        with threadpool_limits(1):
            main()
    except InputError as error:
        print(f"Skipped: {error}", file=sys.stderr)
