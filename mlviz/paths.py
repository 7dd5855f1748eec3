"""Where the app's own files are, and whether a folder can be written to."""

import secrets
from importlib.resources import files
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# Inside the package once installed, and beside it in a clone.
SITE = (
    PACKAGE.parent if (PACKAGE.parent / "pages" / "playground.py").exists() else PACKAGE / "_site"
)
DATA = SITE / "data"
PLAYER = PACKAGE / "player" / "static"
STATIC = (PLAYER, PACKAGE / "pages" / "static", PACKAGE / "ui" / "static")  # JavaScript and CSS


def plotly_script() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def probe_folder(folder: Path) -> None:
    """Raises OSError unless a file can be made in it.

    `tempfile` will not do: on Windows it takes a refusal for a name in use, and tries billions.
    """
    probe = folder / f".mlviz-{secrets.token_hex(8)}"
    probe.touch(exist_ok=False)
    probe.unlink()
