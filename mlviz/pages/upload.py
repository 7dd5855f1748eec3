"""The page Your data: the ways on from a file, and what a saved run holds."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scipy import sparse

from mlviz.classroom.course_data import served_data
from mlviz.export import tables
from mlviz.export.offers import MAX_CELLS
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.compare import quick_leaderboard
from mlviz.pages.page import Outcome, Page, SavedFile
from mlviz.pages.visitor import PLAYGROUND, first_experiment
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import read_link


class YourData(Page):
    """The host decides which of its slots are on the page."""

    path = "upload"

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        compare = el.button(
            "Does metric learning help?", action=el.action("compare"), look="primary"
        )
        watch = el.button("Watch it learn", action=el.action("watch"))
        stored = (el.button(label, download=label) for label in self._stored())
        return {"onward": [el.box("row", [compare, watch])], "stored": [el.box("row", stored)]}

    def _experiment(self) -> Experiment | None:
        if (upload := self.visitor.upload) is None:
            return None
        shown = read_link(self.visitor.last.get(PLAYGROUND, {}), upload, served_data()).experiment
        return shown if shown.own is upload else first_experiment(upload)

    def on_compare(self, _: str, __: Any) -> Outcome:
        return quick_leaderboard(experiment) if (experiment := self._experiment()) else Outcome({})

    def on_watch(self, _: str, __: Any) -> Outcome:
        experiment = self._experiment()
        return Outcome(experiment.spelled(), path=PLAYGROUND) if experiment else Outcome({})

    def _stored(self) -> dict[str, Callable[[], tables.Lines]]:
        if (saved := self.visitor.saved) is None:
            return {}
        held: dict[str, Callable[[], tables.Lines]] = {
            label: partial(tables.stored_lines, A)
            for label, A in (("Matrix M", saved.M), ("Map L", saved.L))
            if A is not None and (A.nnz if sparse.issparse(A) else A.size) <= MAX_CELLS
        }
        return held | {"Curves": partial(tables.curve_lines, saved.curves)}

    def download(self, name: str) -> SavedFile:
        if (lines := self._stored().get(name)) is None:
            return super().download(name)
        return SavedFile(f"mlviz-{name.split()[-1]}.csv", "text/csv", tables.csv(lines()))
