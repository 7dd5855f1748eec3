"""Where the app's own files are: inside the package once installed, beside it in a clone."""

from importlib.resources import files
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

SITE = (
    _PACKAGE.parent
    if (_PACKAGE.parent / "pages" / "playground.py").exists()
    else _PACKAGE / "_site"
)
DATA = SITE / "data"
PLAYER = _PACKAGE / "ui" / "player"


def plotly_script() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))
