"""`mlviz reproduce`."""

import argparse
from pathlib import Path

from mlviz.cli.shared import Commands, add_settings, say, settings


def declare(commands: Commands) -> None:
    reproduce = commands.add_parser("reproduce", help="run a published experiment")
    reproduce.add_argument(
        "name", metavar="NAME", help="mnist-erm, mnist-sgd, sparse-table or itml-uci"
    )
    reproduce.add_argument(
        "--data", action="append", default=[], dest="datasets", metavar="DATA",
        help="a dataset's id; may be repeated; default: the published ones that are here",
    )  # fmt: skip
    add_settings(reproduce, "the study")
    reproduce.add_argument(
        "--out", metavar="FOLDER", default=".", help="for NAME.csv and NAME.html; default: this one"
    )
    reproduce.set_defaults(action=_reproduce)


def _reproduce(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.export.reports import as_text
    from mlviz.studies import reproduce
    from mlviz.studies.base import Update

    plan = reproduce.plan(arguments.name.lower(), arguments.datasets, settings(arguments))
    for note in plan.notes:
        say(f"Note: {note}")
    shape = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=shape, leave=False, disable=None, miniters=0) as bar:

        def show_progress(share: float, update: Update) -> None:
            bar.set_description_str(update.doing, refresh=False)
            bar.update(min(share, 0.999) - bar.n)

        reports, paths = reproduce.run(plan, Path(arguments.out), show_progress)
    for study, report in zip(plan.studies, reports, strict=True):
        say(f"\n{study.data}: {report.finding}")
        for table in report.tables:
            say(f"{as_text(table)}\n{table.caption}")
    say(f"\nWrote {paths[0]} and {paths[1]}.")
