"""The arguments that spell an Experiment: a method, a dataset or a file, and settings."""

import argparse
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from mlviz.cli.shared import add_settings, assignments, settings
from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.reading.upload import Upload
    from mlviz.runs.experiment import Experiment

HOW = (
    "(Settings go after --read as KEY=VALUE, a column's role after --column as NAME=ROLE, and the "
    "label column after --label.)"
)
ADVICE = re.compile(r"(?i)\bset |\brole\b|label column")


def add_experiment(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD", help="a method's id")
    parser.add_argument(
        "data", metavar="DATA", nargs="?",
        help="a dataset's id, a file or a folder; default: the method's showcase",
    )  # fmt: skip
    add_settings(parser, "the method, the dataset or the scaling")
    parser.add_argument("--force", action="store_true", help="run however long it is estimated")
    files = parser.add_argument_group("for a file")
    files.add_argument("--label", metavar="COLUMN", help='the column of classes; "" for none')
    files.add_argument(
        "--column", metavar="NAME=ROLE", action="append", default=[],
        help="number, category, text, show, group, split, task, domain or ignore; may be repeated",
    )  # fmt: skip
    files.add_argument("--labels", metavar="FILE", help="a second file, with each row's label")
    files.add_argument("--pairs", metavar="FILE", help="a second file, of pairs or triplets")
    files.add_argument(
        "--embed", action="store_true", default=None,
        help="embed the texts or images with a small model, which is fetched once (about 90 MB)",
    )  # fmt: skip
    files.add_argument("--embed-model", metavar="FOLDER", help="embed with this ONNX model instead")
    files.add_argument(
        "--read", metavar="KEY=VALUE", action="append", default=[],
        help="how to read it, such as decimal=comma or sheet=NAME; may be repeated",
    )  # fmt: skip


def read_experiment(arguments: argparse.Namespace) -> "Experiment":
    from mlviz.datasets import DATASETS
    from mlviz.methods import METHODS
    from mlviz.runs.experiment import Experiment

    method, data = arguments.method.lower(), arguments.data
    if method not in METHODS:
        raise InputError(f"There is no method {arguments.method!r}. Choose {', '.join(METHODS)}.")
    if data is None:
        experiment = Experiment.showcase(method)
    elif data.lower() in DATASETS:
        experiment = Experiment(data.lower(), method)
    elif os.path.exists(data):  # noqa: PTH110 (unlike Path.exists, it never raises)
        experiment = Experiment.on(_upload(arguments), method)
    else:
        raise InputError(
            f"{data!r} is neither a file nor a dataset. `mlviz list` shows the latter."
        )
    for flag in ("label", "labels", "column", "pairs", "read", "embed", "embed-model"):
        if experiment.own is None and getattr(arguments, flag.replace("-", "_")) not in (None, []):
            raise InputError(f"--{flag} applies to files only, not to a listed dataset.")
    for name, text in settings(arguments).items():
        if name not in experiment.knobs:
            _refuse_reader_setting(name)
        experiment = experiment.with_text(name, text)
    return experiment


def _refuse_reader_setting(name: str) -> None:
    from mlviz.knobs import knobs_of
    from mlviz.reading import Choices

    if name in knobs_of(Choices):
        raise InputError(f"{name} is a setting of the reader. Give it after --read.")


def _upload(arguments: argparse.Namespace) -> "Upload":
    from mlviz.reading.choices import ROLES, Choices, reader_settings
    from mlviz.reading.upload import Upload

    given = reader_settings(assignments(arguments.read, "--read takes KEY=VALUE"), "--read")
    roles = []
    for text in arguments.column:
        name, equals, role = text.rpartition("=")  # a column's name may hold a "=" of its own
        if not equals or role.strip().lower() not in ROLES:
            raise InputError(f"--column takes NAME=ROLE, with a role among {', '.join(ROLES)}.")
        roles.append((name, role.strip().lower()))
    given |= {"embed": bool(arguments.embed), "embed_model": arguments.embed_model}
    choices = Choices(label=arguments.label, roles=tuple(roles), **given)
    try:
        others = (name and Path(name) for name in (arguments.pairs, arguments.labels))
        return Upload.read(Path(arguments.data), choices, *others)
    except InputError as error:
        raise InputError(f"{error} {HOW}" if ADVICE.search(str(error)) else str(error)) from None


def check_out(arguments: argparse.Namespace, experiment: "Experiment") -> None:
    from mlviz.export.place import check_writable
    from mlviz.reading.upload import Upload

    if arguments.out is not None:
        files = arguments.data, arguments.pairs, arguments.labels
        inputs = files if isinstance(experiment.own, Upload) else ()
        check_writable(arguments.out, filter(None, inputs))
