"""A table of rows to read, as the JSON that `static/row_table.js` draws."""

from itertools import islice

from mlviz.export.mistakes import RowTable
from mlviz.figures import rows
from mlviz.figures.style import Json

SHOWN = 100
SIDE = 32  # pixels of a picture


def row_table(table: RowTable, label: str) -> Json:
    header, *lines = islice(table.lines(), 1 + SHOWN)
    cells = [[_short(str(cell)) for cell in line] for line in lines]
    element = {"type": "rows", "label": label, "header": header, "cells": cells}
    if rows.picture_shape(table.dataset):
        element["pictures"] = [rows.picture(table.dataset, row, SIDE) for row in table.rows[:SHOWN]]
    more = len(table.rows) > SHOWN
    return element | {"caption": f"The first {SHOWN}. The file has all {len(table.rows):,}." * more}


def _short(text: str) -> str:
    return text if len(text) <= rows.LONGEST else text[: rows.LONGEST - 1] + "…"
