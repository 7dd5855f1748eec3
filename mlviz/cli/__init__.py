"""The `mlviz` command. Heavy imports wait until a subcommand needs them."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from mlviz.cli import catalogue, classroom, fit, grade, refit, reproduce, serve, site, sweep
from mlviz.cli.course import add_course, add_own_method, open_course, pass_on_own_method
from mlviz.errors import InputError


class _Parser(argparse.ArgumentParser):
    """Each subcommand's parser is one too."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        add_own_method(self)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mlviz", description="Without a command, serves the app.")
    serve.declare(parser)
    commands = parser.add_subparsers(title="commands")
    for module in (site, fit, refit, sweep, classroom, grade, catalogue, reproduce):
        module.declare(commands)
    for each in (parser, commands.choices["site"], commands.choices["grade"]):
        add_course(each)
    parser.set_defaults(course=None, own_method=None)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        parser = _parser()
        arguments, rest = parser.parse_known_args(argv)
        # Before Python 3.12, argparse overlooks an optional positional that follows a flag.
        if rest and getattr(arguments, "data", "") is None and not rest[0].startswith("-"):
            arguments.data = rest.pop(0)
        if rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        pass_on_own_method(arguments.own_method)
        open_course(arguments)
        arguments.action(arguments)
    except InputError as error:
        print(f"mlviz: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("mlviz: Out of memory. Use fewer rows, features or constraints.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
