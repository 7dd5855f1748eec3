"""`mlviz` by itself serves the app."""

import argparse
import os
import re
import socket
import sys
from contextlib import suppress
from pathlib import Path

from mlviz.errors import InputError
from mlviz.paths import SITE

EVERYWHERE = ("0.0.0.0", "::")
USUAL_PORTS = range(8501, 8601)


def declare(parser: argparse.ArgumentParser) -> None:
    add_options(parser)
    parser.add_argument("--assignment", metavar="FILE.toml", help="the exercises to work on alone")
    parser.set_defaults(action=_serve, host="127.0.0.1")


def add_options(parser: argparse.ArgumentParser, *, again: bool = False) -> None:
    """A subcommand takes them `again`, and must not undo those that came before it."""
    usual = {"default": argparse.SUPPRESS} if again else {}
    for flag, more in {
        "--host": {"help": "default: 127.0.0.1, this machine only"},
        "--port": {"type": int, "help": "default: 8501, or the next free one"},
        "--base-path": {"type": _base_path, "metavar": "PATH", "help": "as in /mlviz, for a proxy"},
        "--no-browser": {"action": "store_true", "help": "do not open a browser"},
        "--lessons": {"metavar": "FOLDER", "help": "lessons of your own"},
    }.items():
        parser.add_argument(flag, **more, **usual)  # type: ignore[arg-type]


def _base_path(text: str) -> str:
    path = f"/{text.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII):
        raise argparse.ArgumentTypeError("use letters, digits, hyphens and slashes, as in /mlviz")
    return path


def _serve(arguments: argparse.Namespace) -> None:
    pass_on_course(arguments)
    arguments.port = choose_port(host := arguments.host, arguments.port)
    if host in EVERYWHERE:
        print("mlviz: anyone who can reach this machine can use the app.", file=sys.stderr)
        host = socket.gethostname()
    address = http_url(host, f":{arguments.port}{arguments.base_path or ''}")
    print(f"mlviz is starting at {address}. Press Ctrl+C to stop it.", flush=True)
    launch(arguments, headless=arguments.no_browser)


def http_url(host: str, rest: str) -> str:
    return f"http://[{host}]{rest}" if ":" in host else f"http://{host}{rest}"


def launch(arguments: argparse.Namespace, *, headless: bool) -> None:
    from mlviz.serving.memory import chosen_budget
    from mlviz.ui.common.streamlit_internals import run_command

    chosen_budget()  # a mistake in it stops the launch
    options = [f"--server.address={arguments.host}", f"--server.headless={headless}"]
    # Hiding the welcome also hides Streamlit's adverts, of which one covers the player's buttons.
    options += [f"--server.port={arguments.port}", "--logger.hideWelcomeMessage=true"]
    if arguments.base_path:
        options.append(f"--server.baseUrlPath={arguments.base_path}")
    if arguments.host in EVERYWHERE:
        # Given no name to print, Streamlit would ask an outside service for this machine's address.
        options.append(f"--browser.serverAddress={socket.gethostname()}")
    run_command(["run", str(SITE / "app.py"), *options])


def pass_on_course(arguments: argparse.Namespace) -> None:
    """A mistake in a teacher's file stops the launch, and not the lecture."""
    if arguments.assignment is not None:
        from mlviz.classroom.assignment import assignment_file, read_assignment
        from mlviz.classroom.course_data import ASSIGNMENT

        read_assignment(path := assignment_file(arguments.assignment))
        os.environ[ASSIGNMENT] = str(path.absolute())
    pass_on_lessons(arguments.lessons)
    if arguments.assignment or arguments.lessons:
        from mlviz.classroom.course_data import served_data

        dict(served_data())  # reads each dataset


def pass_on_lessons(given: str | None) -> None:
    """To `course`, in this process and in its children."""
    if given is None:
        return
    from mlviz.classroom.lessons import LESSONS, read_course
    from mlviz.classroom.story import read_stories

    read_course(folder := Path(given))
    read_stories(folder)
    os.environ[LESSONS] = str(folder.absolute())


def choose_port(host: str, port: int | None) -> int:
    if port is None:
        for free in USUAL_PORTS:
            with suppress(InputError):
                _check_address(host, free)
                return free
        port = USUAL_PORTS[0]  # to say why none would do
    _check_address(host, port)
    return port


def _check_address(host: str, port: int | None) -> None:
    if port is not None and not 0 < port < 65536:
        raise InputError(f"--port must be from 1 to 65535, not {port}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        where = host if port is None else f"{host}:{port}"
        raise InputError(f"Cannot listen on {where}: {error.strerror}.") from None
