"""`mlviz site` writes a static site."""

import argparse
from pathlib import Path

from mlviz.cli.serve import pass_on_lessons
from mlviz.cli.shared import Commands, say
from mlviz.errors import InputError


def declare(commands: Commands) -> None:
    words = "write a site that needs no server, with live solvers"
    parser = commands.add_parser("site", help=words, description=f"{words.capitalize()}.")
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument(
        "--lessons", metavar="FOLDER", default=argparse.SUPPRESS, help="lessons of your own"
    )
    parser.add_argument(
        "--runtime", metavar="FOLDER", type=Path,
        help="take Pyodide and the other packages from here, and use no network",
    )  # fmt: skip
    parser.set_defaults(action=_build)


def _build(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.datasets.downloads import data_home
    from mlviz.site import folder, runtime
    from mlviz.site.build import PAGE_FILES, site_files
    from mlviz.words import size

    pass_on_lessons(arguments.lessons)
    packages = arguments.runtime or data_home() / "site-runtime"
    try:
        folder.check_free(arguments.folder, dict.fromkeys(PAGE_FILES.values(), b""))
        (runtime.check if arguments.runtime else runtime.fetch)(packages)
        say(f"The runtime is in {packages}. Recording the lessons and showcases…")
        files = site_files(
            packages, lambda parts, n: tqdm(parts, total=n, leave=False, disable=None)
        )
        folder.write(arguments.folder, files)
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from None
    say(
        f"Wrote {size(sum(map(len, files.values())))} to {arguments.folder}. Copy that folder to "
        f'any web host. To try it first: python -m http.server -b 127.0.0.1 -d "{arguments.folder}"'
    )
