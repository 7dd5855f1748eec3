"""The page Reference: which of its tabs is open, and on what."""

from collections.abc import Mapping
from typing import Any

from mlviz.figures.style import Json
from mlviz.manual import SORTED_BY
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Page, Query
from mlviz.pages.visitor import Visitor
from mlviz.runs.experiment import ENTRIES

TABS = ("overview", "methods", "tasks", "datasets", "glossary")
OPTIONS = {  # the first of each is its default
    "tab": {name: name.title() for name in TABS},
    "sort": {name: name for name in SORTED_BY},
    "entry": {key: f"{about.name}: {about.line}" for key, about in ENTRIES.items()},
}
MENUS = {"overview": ("sort", "Sort by"), "methods": ("entry", "Method")}  # by tab
DEFAULTS = {name: next(iter(options)) for name, options in OPTIONS.items()}


class Reference(Page):
    path = "reference"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        self.chosen = DEFAULTS | {
            k: text for k, text in query.items() if text in OPTIONS.get(k, ())
        }

    def query(self) -> Query:
        return {k: text for k, text in self.chosen.items() if k == "tab" or text != DEFAULTS[k]}

    def main(self) -> list[Json]:
        tab = self.chosen["tab"]
        shown = [el.tabs("Reference", OPTIONS["tab"], tab, "tab")]
        if tab in MENUS:
            name, label = MENUS[tab]
            shown.append(
                el.box(
                    "row",
                    [el.menu(label, OPTIONS[name], self.chosen[name], el.action("set", name))],
                )
            )
        return shown

    def on_tab(self, _: str, tab: Any) -> Outcome:
        return self.on_set("tab", tab)

    def on_set(self, name: str, value: Any) -> Outcome:
        return Outcome(self.query() | {name: str(value)})
