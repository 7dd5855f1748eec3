"""`mlviz list` and `mlviz download`."""

import argparse
import json
import sys
from typing import Any

from mlviz.cli.shared import Commands, say
from mlviz.errors import InputError


def declare(commands: Commands) -> None:
    listing = commands.add_parser("list", help="list the methods and datasets")
    listing.add_argument("--json", action="store_true", help="print JSON, with every knob")
    listing.set_defaults(action=_list)

    download = commands.add_parser("download", help="fetch large datasets, or say which are here")
    download.add_argument(
        "datasets", metavar="DATA", nargs="*", help="a dataset's id, text-model or image-model"
    )
    download.set_defaults(action=_download)


def _list(arguments: argparse.Namespace) -> None:
    from mlviz.datasets import DATASETS
    from mlviz.knobs import knobs_of
    from mlviz.methods import METHODS

    def entry(words: Any, owner: type) -> dict[str, Any]:
        knobs = [
            {"name": name, "default": knob.default, "accepts": knob.accepted(), "help": knob.help}
            for name, knob in knobs_of(owner).items()
        ]
        return {"id": words.id, "name": words.name, "summary": words.summary, "knobs": knobs}

    catalogue = {
        "methods": [entry(m.about, m) | {"showcase": m.about.showcase} for m in METHODS.values()],
        "datasets": [entry(source, source) for source in DATASETS.values()],
    }
    if arguments.json:
        print(json.dumps(catalogue, indent=2))
        return
    for kind, entries in catalogue.items():
        say(kind.capitalize())
        for item in entries:
            say(f"  {item['id']:<16} {item['summary']}")


def _download(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.datasets import DATASETS
    from mlviz.datasets.downloads import data_home
    from mlviz.datasets.large import Large
    from mlviz.reading.embed.models import MODELS

    models = {model.id: model for model in MODELS.values()}
    large = {key: source() for key, source in DATASETS.items() if issubclass(source, Large)}
    for name in arguments.datasets:
        if name.lower() not in (known := (*large, *models)):
            raise InputError(f"There is no download {name[:40]!r}. Choose {', '.join(known)}.")
    for model in (models[name.lower()] for name in arguments.datasets if name.lower() in models):
        say(f"{model.id} is in {model.fetch()}.")
    if not arguments.datasets:
        say(f"In {data_home()}:")
        for key, source in large.items():
            way = f"about {source.files.megabytes:g} MB" if source.files.addresses else "by hand"
            say(f"  {key:<13} {'here' if source.find() else way:<15} {source.summary}")
    for source in (large[name.lower()] for name in arguments.datasets if name.lower() in large):
        if fault := source.fault():
            if not source.files.addresses:
                raise InputError(f"{fault} mlviz has no address from which to fetch it.")
            print(f"Fetching {source.id}: about {source.files.megabytes:g} MB.", file=sys.stderr)
            with tqdm(desc=source.id, unit="B", unit_scale=True, leave=False, disable=None) as bar:

                def progress(done: int, total: int) -> None:
                    bar.total = total
                    bar.update(done - bar.n)

                source.download(progress)
        say(f"{source.id} is in {data_home()}.")
