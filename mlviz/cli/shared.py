"""What several subcommands take or do alike."""

import argparse
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

from mlviz.errors import InputError

Commands: TypeAlias = Any  # argparse has no public name for what `add_subparsers` returns


def add_settings(parser: argparse.ArgumentParser, owner: str) -> None:
    parser.add_argument(
        "--set", metavar="KNOB=VALUE", action="append", default=[], dest="settings",
        help=f"set a knob of {owner}; may be repeated",
    )  # fmt: skip
    parser.add_argument("--seed", metavar="N", help="default: 0")


def assignments(texts: Iterable[str], usage: str) -> dict[str, str]:
    """Each NAME=VALUE, by name."""
    found = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{usage}, not {text!r}.")
        found[name.strip()] = value
    return found


def settings(arguments: argparse.Namespace) -> dict[str, str]:
    """The texts of `--set` and `--seed`, by knob."""
    seed = {} if arguments.seed is None else {"seed": arguments.seed}
    return assignments(arguments.settings, "--set takes KNOB=VALUE") | seed


def say(text: str) -> None:
    """Print, even to a console whose encoding lacks some of the characters."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


def account_lines(figures: dict[str, Any]) -> list[str]:
    """What is predicted, from what, and how rows were held out; if the data are a file."""
    from mlviz.datasets.account import Account

    lines = Account(**figures["account"]).lines() if "account" in figures else []
    return [f"{title}: {words}" for title, words in lines]
