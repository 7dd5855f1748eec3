"""The validation rows that the kNN task lists: a cell's, or those that were fixed or broken."""

import numpy as np

from mlviz.arrays import Ints
from mlviz.figures import rows
from mlviz.figures.cloud import Cloud
from mlviz.figures.inspector import row_item
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import menu
from mlviz.runs.view import LISTED, TRUE_CLASS, VOTED_CLASS, View
from mlviz.words import counted

SHOWN = 30
SIDE = 32  # pixels of a picture
LONGEST_NAME = 40


def commonest_mistake(true: Ints, votes: Ints) -> tuple[int, int, int]:
    """The true class, the voted one, and how often; without mistakes, a right vote and 0."""
    pairs, counts = np.unique(np.c_[true, votes][true != votes], axis=0, return_counts=True)
    if not len(counts):
        return int(true[0]), int(votes[0]), 0
    first, second = pairs[counts.argmax()].tolist()
    return first, second, int(counts.max())


class Listing:
    def __init__(self, cloud: Cloud, view: View, places: Ints, before: Ints, classes: Ints) -> None:
        """`before` holds the votes on the places without learning."""
        self.cloud, self.kind, self.places, self.before = cloud, view.listed, places, before
        self.true, self.classes = cloud.y[places], classes.tolist()
        self.dataset, usual = cloud.run.split.dataset, commonest_mistake(self.true, before)
        given = view.true_class, view.voted_class
        self.cell = [
            usual[i] if c is None or c not in self.classes else c for i, c in enumerate(given)
        ]

    def _name(self, label: int) -> str:
        return self.dataset.class_names[label][:LONGEST_NAME]

    def controls(self) -> list[Json]:
        """Menus reach every cell from the keyboard, and those too small for a finger."""
        controls = [menu("matrix", "listed", LISTED, self.kind)]
        if self.kind == "cell":
            knobs = {"true_class": TRUE_CLASS, "voted_class": VOTED_CLASS}
            for (name, knob), label in zip(knobs.items(), self.cell, strict=True):
                word = knob.label.split()[0]
                options = [
                    {"label": f"{self._name(c)} ({word.lower()})", "change": {name: c}}
                    for c in self.classes
                ]
                words = {"place": "inspector", "label": knob.label, "look": "narrow"}
                controls.append(words | {"options": options, "chosen": self.classes.index(label)})
        for option in (option for control in controls for option in control["options"]):
            option["change"]["point"] = None  # whose neighbours would take the list's place
        return controls

    def members(self, votes: Ints) -> Ints:
        """Places among the validation rows, in the order of the dataset."""
        right, was_right = votes == self.true, self.before == self.true
        kept = {
            "none": np.zeros(len(votes), dtype=bool),
            "cell": (self.true == self.cell[0]) & (votes == self.cell[1]),
            "fixed": right & ~was_right,
            "broken": was_right & ~right,
        }[self.kind]
        found = np.flatnonzero(kept)
        return found[np.argsort(self.cloud.rows[self.places[found]])]

    def group(self, votes: Ints) -> Json:
        """For the inspector."""
        members, items = self.members(votes), []
        for member in members[:SHOWN].tolist():
            place = int(self.places[member])
            item, row = row_item(self.cloud, place, SIDE), int(self.cloud.rows[place])
            if self.kind != "cell":
                wrong = (self.before if self.kind == "fixed" else votes)[member]
                when = "before" if self.kind == "fixed" else "now"
                item["title"] += f", voted {rows.class_name(self.dataset, wrong)} {when}"
            items.append(item | {"label": f"row {row}", "change": {"point": row}})
        label = "{} voted as {}".format(*map(self._name, self.cell))
        count = counted(len(members), "validation row")
        cut = f", of which the first {SHOWN}" * (len(members) > SHOWN)
        return {
            "label": label if self.kind == "cell" else f"{self.kind.capitalize()} by learning",
            "remark": f"{count}{cut}." + " Choose one to see its neighbours." * bool(items),
            "items": items, "room": SHOWN, "choices": True,
        }  # fmt: skip
