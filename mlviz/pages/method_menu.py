"""The Playground's menu of methods: a few to begin with, and the rest folded by family."""

from mlviz.figures.style import Json
from mlviz.methods.about import Family
from mlviz.pages import elements as el
from mlviz.runs.experiment import ENTRIES

FIRST = {
    "hand": "Set by hand",
    "lmnn": "Large margin nearest neighbours (LMNN)",
    "nca": "Neighbourhood components analysis (NCA)",
    "mmc": "Mahalanobis metric for clustering (MMC)",
    "itml": "Information-theoretic metric learning (ITML)",
    "hdsl": "High-dimensional similarity learning (HDSL)",
}


def method_menu(chosen: str) -> Json:
    def button(id: str, name: str) -> Json:
        return el.button(
            name, detail=ENTRIES[id].line, action=el.action("method", id), pressed=id == chosen
        )

    folds = []
    for family in Family:
        entries = [e for e in ENTRIES.values() if e.family is family and e.id not in FIRST]
        buttons = el.box("family", (button(entry.id, entry.name) for entry in entries))
        label = f"{family}: {', '.join(entry.name for entry in entries)}"
        folds += [el.fold(label, [buttons])] * bool(entries)
    first = el.box("family first-methods", map(button, FIRST, FIRST.values()))
    contents = [first, el.text("More methods", "strong"), el.box("more-methods", folds)]
    return el.dialog(ENTRIES[chosen].name, "Choose a method", contents, look="picker")
