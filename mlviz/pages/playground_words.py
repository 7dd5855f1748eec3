"""The words below the Playground's player, as Markdown with LaTeX."""

from mlviz.datasets.split import Split
from mlviz.manual import method_text
from mlviz.methods import METHODS
from mlviz.runs.experiment import ENTRIES, Experiment

OBJECTIVE, READING = "The objective", "Reading the pictures"
KEYS = (
    "**Keys:** space plays and pauses, ← and → step, Home and End jump, + and − change the speed, "
    "and N chooses a point. Drag in a plot to zoom, and double-click to zoom out."
)


def on_method(experiment: Experiment) -> dict[str, str]:
    """By heading."""
    about = METHODS[experiment.method].about
    texts = {f"How {about.name} works": method_text(about, experiment.estimator().update_rule)}
    if experiment.kernelized:
        texts["With the kernel trick"] = method_text(ENTRIES[experiment.entry])
    return texts


def on_pictures(experiment: Experiment, split: Split) -> str:
    source, seen = experiment.source(), len(split.train.rows) + len(split.unlabeled.rows)
    test = "A drawing has no test rows."
    if len(split.test.y):
        test = (
            f"The {len(split.test.y):,} **test** rows are never drawn, and their error stays "
            "hidden until you ask."
        )
    return (
        f"**{source.name}.** {source.summary} {source.credit}\n\n"
        f"The solver and the scaling see only the {seen:,} **training** rows. "
        f"The {len(split.validation.y):,} **validation** rows are there to compare settings. "
        f"{test}\n\n"
        f"Neighbours are always found in all dimensions, among {_voters(split)}; a "
        "row never votes for itself. Multiplying M by a number changes no neighbour, so the "
        "pictures divide out its size. A lower loss need not mean fewer mistakes: watch both."
    )


def _voters(split: Split) -> str:
    groups, rows = (
        split.dataset.groups,
        "labelled " * bool(len(split.unlabeled.rows)) + "training rows",
    )
    if split.dataset.unseen_classes:
        return "the rows of the same part, since their classes are not in the others"
    if groups is None:
        return f"the {rows}"
    return f"the {rows} of " + ("the same task" if groups.voters is None else "the source domain")
