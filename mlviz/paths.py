"""Where the app's own files are: inside the package once installed, beside it in a clone."""

from importlib.resources import files
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

SITE = (
    PACKAGE.parent if (PACKAGE.parent / "pages" / "playground.py").exists() else PACKAGE / "_site"
)
DATA = SITE / "data"
PLAYER = PACKAGE / "ui" / "player"


def plotly_script() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))
