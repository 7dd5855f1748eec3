"""`mlviz` by itself serves the app."""

import argparse
import socket
import sys

from mlviz.errors import InputError
from mlviz.paths import SITE


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.set_defaults(action=_serve)


def _serve(arguments: argparse.Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    _check_address(arguments.host, arguments.port)
    options = [f"--server.address={arguments.host}", f"--server.headless={arguments.no_browser}"]
    if arguments.port is not None:
        options.append(f"--server.port={arguments.port}")
    if arguments.host in ("0.0.0.0", "::"):
        # Given no name to print, Streamlit would ask an outside service for this machine's address.
        options.append(f"--browser.serverAddress={socket.gethostname()}")
        print("mlviz: anyone who can reach this machine can use the app.", file=sys.stderr)
    streamlit(["run", str(SITE / "app.py"), *options], prog_name="mlviz")


def _check_address(host: str, port: int | None) -> None:
    if port is not None and not 0 < port < 65536:
        raise InputError(f"--port must be from 1 to 65535, not {port}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        where = host if port is None else f"{host}:{port}"
        raise InputError(f"Cannot listen on {where}: {error.strerror}.") from None
