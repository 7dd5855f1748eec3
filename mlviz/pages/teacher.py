"""The page Teach: which view is open, the live tables, and the gradebook. For the teacher alone."""

import time
from collections.abc import Mapping
from typing import Any

from mlviz.classroom.figures.teacher import debrief_report, progress_report
from mlviz.classroom.hosting import hosted
from mlviz.classroom.reports import gradebook
from mlviz.export.tables import csv
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Page, Query, SavedFile
from mlviz.pages.visitor import Visitor
from mlviz.player.reports import report_element

VIEWS = {name: name.title() for name in ("join", "progress", "debrief", "marks")}
VIEWS |= {"gradebook": "Canvas or Moodle", "preview": "Preview"}
LIVE: dict[str, Any] = {"progress": progress_report, "debrief": debrief_report}
REFRESH_SECONDS = 2


class Teacher(Page):
    path = "class"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        self.view = query["view"] if query.get("view") in VIEWS else "join"

    def query(self) -> Query:
        return {"view": self.view} if self.visitor.is_teacher else {}

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        return {"top": [el.tabs("View", VIEWS, self.view, "view")] * self.visitor.is_teacher}

    def main(self) -> list[Json]:
        if not self.visitor.is_teacher or self.view in ("gradebook", "preview"):
            return []
        if self.view == "marks":
            return [
                el.box("row", [el.button("Gradebook (CSV)", download="gradebook", look="primary")])
            ]
        store, self.refresh_seconds = hosted().store, REFRESH_SECONDS
        if self.view == "join":
            return [el.text(f"{len(store.everyone())} joined", "title")]
        report = LIVE[self.view](store.assignment, store.everyone(), time.time())
        return [el.box(f"live-table {self.view}", [report_element(report, self.view)])]

    def download(self, name: str) -> SavedFile:
        if not self.visitor.is_teacher:
            return super().download(name)
        store = hosted().store
        table = csv(gradebook(store.assignment, store.everyone()))
        return SavedFile(f"mlviz-{store.assignment.id}-gradebook.csv", "text/csv", table)

    def on_view(self, _: str, view: Any) -> Outcome:
        return Outcome({"view": str(view)})
