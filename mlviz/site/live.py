"""Which experiments a browser can run, and what to say of the others."""

from urllib.parse import urlencode

from mlviz.classroom.course_data import served_data
from mlviz.datasets import DATASETS, large, real
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.methods import GBLMNN
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.limits import check_playable
from mlviz.runs.link import Link
from mlviz.runs.run import Run

SLOWDOWN = 40  # of a frame, roughly, with neither numba nor BLAS
TOO_LARGE = (large.Large, real.Mnist, real.Dexter)
LIVE_DATA = {key: source for key, source in DATASETS.items() if not issubclass(source, TOO_LARGE)}
DATA_FILES = (  # of those
    "penguins.csv",
    "ionosphere.npz",
    "soybean_large.npz",
    "orl_faces.npz",
    "definitions.npz",
    "clothes.npz",
)
ROUNDING_MATTERS = ("hdsl", "eps-svm", "tml", "isd", "kernel")  # it breaks ties, or sets signs
SKLEARN_DATA = ("load_iris", "load_wine", "load_breast_cancer", "load_digits")


def obstacle(experiment: Experiment) -> str:
    """Why it cannot run in a browser, whatever its knobs say; empty if it can."""
    if experiment.data not in (*LIVE_DATA, *served_data(), Drawing.id):
        return f"The dataset {experiment.source().name} is too large for a browser."
    if experiment.method_type is GBLMNN:
        return "GB-LMNN needs scikit-learn's regression trees, which a browser does not have."
    return ""


def check_live(experiment: Experiment) -> None:
    if reason := obstacle(experiment):
        raise InputError(reason)
    check_playable(experiment, SLOWDOWN)


def check_repeatable(experiment: Experiment) -> None:
    """For an exercise, which the browser must mark as the grader will."""
    if experiment.entry in ROUNDING_MATTERS or experiment.method in ROUNDING_MATTERS:
        name = ENTRIES[experiment.entry].name
        raise InputError(
            f"It uses {name}, whose steps depend on rounding, so a browser could mark it otherwise "
            "than the grader."
        )


def live_run(experiment: Experiment) -> Run:
    check_live(experiment)
    return Run(experiment)


def how_to_run(link: Link) -> str:
    query = urlencode(link._replace(step=None, phase=None).query())
    return f"To run it live, run `make run` in a copy of mlviz, and open `http://127.0.0.1:8501/?{query}`"
