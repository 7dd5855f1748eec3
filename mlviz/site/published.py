"""Where the browser finds the teacher's course, which `bundle.py` has put beside mlviz."""

import os

from mlviz import environment
from mlviz.paths import SITE

PREPARED = SITE / "prepared"
# Within that folder:
COURSE, OWN_METHOD, HOMEWORK = "course", "own_method.py", "homework.json"


def install() -> None:
    """As the command line would. Call it before the methods are imported."""
    for variable, path in (
        (environment.LESSONS, PREPARED / COURSE / "lessons"),
        (environment.ASSIGNMENT, PREPARED / COURSE / "assignment.toml"),
        (environment.OWN_METHOD, PREPARED / OWN_METHOD),
    ):
        if path.exists():
            os.environ[variable] = str(path)
