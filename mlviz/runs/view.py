"""The choices that change what is drawn, but not what is learned."""

from dataclasses import dataclass
from typing import Annotated

from mlviz.knobs import Knob

LAST = 10**7

X = Knob("Horizontal axis", 0, LAST, help="A feature's number, from 0. Auto: the dataset's choice.")
Y = Knob("Vertical axis", 0, LAST, help="Another feature's number.")
PRINCIPAL = Knob("Principal axes", help="Draw the two directions of most variance instead.")
POINT = Knob("Chosen point", 0, LAST, help="The dataset row whose neighbours are shown.")
REGIONS = Knob("Regions", help="Shade the plane by the class that kNN would predict there.")
SLOW = Knob("Slow", help="Play slowly, and show the stages inside each step.")
TASK = Knob(
    "Show",
    choices=(  # each id names a file in figures/tasks
        ("metric", "The metric"),
        ("knn", "kNN classification"),
        ("clustering", "Clustering"),
        ("retrieval", "Retrieval"),
        ("verification", "Verification"),
        ("manifold", "Manifold"),
    ),
    help="The metric itself, or what it does for a task at this step.",
)
CHART = Knob("Third panel", 0, 9, help="The place, from 0, of a choice in that panel's menu.")
THRESHOLD = Knob(
    "Threshold",
    choices=(("training", "Set on training pairs"), ("validation", "Set on these pairs")),
    help="The pairs on which the threshold gives the least sum of the two error rates.",
)  # fmt: skip
LISTED = Knob(
    "List",
    choices=(("none", "List…"), ("cell", "One cell"), ("fixed", "Fixed"), ("broken", "Broken")),
    help="List the validation rows of one cell, or those that learning fixed or broke.",
)  # fmt: skip
TRUE_CLASS = Knob("True class", 0, LAST, help="The listed cell's row: a class's number, from 0.")
VOTED_CLASS = Knob("Voted class", 0, LAST, help="Its column. Auto: the commonest mistake at first.")
WHY = Knob("Show why", help="Show which pairs pull and push, and how the formula gives the step.")
EXAMPLE = Knob("Example", 0, 99, help="The place, from 0, of a choice in the loss panel's menu.")
DETAILS = Knob("Details", help="Add the objective's terms, the duality gap and M's eigenvalues.")
TEST = Knob("Test error", 0, LAST, help="The step whose test error was revealed.")


@dataclass(frozen=True)
class View:
    x: Annotated[int | None, X] = None
    y: Annotated[int | None, Y] = None
    principal: Annotated[bool, PRINCIPAL] = False
    point: Annotated[int | None, POINT] = None
    regions: Annotated[bool, REGIONS] = False
    slow: Annotated[bool, SLOW] = False
    task: Annotated[str, TASK] = "metric"
    chart: Annotated[int, CHART] = 0
    threshold: Annotated[str, THRESHOLD] = "training"
    listed: Annotated[str, LISTED] = "none"
    true_class: Annotated[int | None, TRUE_CLASS] = None
    voted_class: Annotated[int | None, VOTED_CLASS] = None
    test: Annotated[int | None, TEST] = None
    why: Annotated[bool, WHY] = False
    example: Annotated[int, EXAMPLE] = 0
    details: Annotated[bool, DETAILS] = False
