"""How many of the rows called probably mislabelled are wrong labels that were planted.

It takes the arguments of `mlviz fit`: `python -m benchmarks.mislabelled contrastive digits`.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from benchmarks.size import (
    ARGUMENTS,
    sized,
)
from mlviz.cli.experiment import add_experiment, read_experiment
from mlviz.export.relearn import finished
from mlviz.export.suspects import find_suspects, judged_rows
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment

SEEDS = range(1, sized(4, 2))


def precision_and_recall(clean: Experiment, seed: int, share: float = 0.05) -> tuple[float, float]:
    """That share of the rows gets another class, drawn at random."""
    dataset, rng = clean.dataset(), np.random.default_rng(seed)
    n, n_classes = len(dataset.y), len(dataset.class_names)
    planted = (rng.random(n) < share) & (dataset.y >= 0)
    y = np.where(planted, (dataset.y + rng.integers(1, n_classes, n)) % n_classes, dataset.y)
    setup = {name: clean[name] for name in clean.setup_knobs} | {"seed": seed}
    noisy = clean.with_data(Upload(replace(dataset, y=y))).with_settings(setup)
    split = noisy.split()
    hits = planted[finished(find_suspects(noisy, split, noisy.limit)).table.rows]
    return float(hits.mean()), float(hits.sum() / planted[judged_rows(split)].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_experiment(parser)
    parser.add_argument("--share", type=float, default=0.05, help="of the labels to make wrong")
    arguments = parser.parse_args(ARGUMENTS)
    experiment = read_experiment(arguments)
    for seed in SEEDS:
        start = time.process_time()
        precision, recall = precision_and_recall(experiment, seed, arguments.share)
        seconds = time.process_time() - start
        print(f"seed {seed}: precision {precision:.1%}, recall {recall:.1%}, {seconds:.1f} s")


if __name__ == "__main__":
    main()
