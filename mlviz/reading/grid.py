"""Finds the table among the cells: without titles, totals or empty columns, and with its header."""

import re
from itertools import compress

import numpy as np

from mlviz.arrays import Ints, Mask
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading import limits, orange
from mlviz.reading.cells import BLANK, Cells, Words
from mlviz.reading.choices import Layout
from mlviz.reading.decimals import choose_numbers
from mlviz.reading.roles import LABEL_NAMES
from mlviz.reading.table import Column, Table, distinct_names
from mlviz.words import counted, listed

MARGIN = 50  # rows above or below the table that may be something else
SAMPLE = 200  # rows that show what a column holds
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt|moyenne):?", re.IGNORECASE)
STATISTIC = re.compile(  # these could also name a row of data, as Max does
    r"(avg|median|mode|min(imum)?|max(imum)?|range|count|n|var(iance)?|cv|iqr|sd|se|sem|std"
    r"|st\.? ?dev\w*"
    r"|std\.? ?(dev\w*|err\w*)|standard (deviation|error)|subtotal|overall|all|[257][05]%|q[13]"
    r"|mittelwert|durchschnitt|standardabweichung|media|promedio|mean|average)s?"
    r"( ?\(.*\))?[.:]?",
    re.IGNORECASE,
)


def tabulate(
    name: str, form: str, cells: Cells, layout: Layout, notes: list[str], separator: str | None
) -> Table:
    """A sheet has no `separator`, and its rows may stop short."""
    if not len(cells.lines):
        raise InputError(f"{name} is empty. It needs at least 3 rows of data.")
    words, unit = cells.words, "Line" if separator else "Row"
    grid, width, misfits = _rectangle(name, cells, padded=separator is None)
    typed = orange.read_header(grid, words) if layout.header != "no" else None
    below = typed[0] if typed else 1  # the rows of a header
    misfits[1:below] = False
    top = 0 if typed else _top(grid, words, misfits)
    end = _end(grid, words, top + below - 1)
    headed = bool(typed) or layout.header == "yes"
    headed = headed or (layout.header == AUTO and _is_header(grid[top:end], words))
    if top and not headed and layout.header == AUTO and _is_misfit_header(grid[top - 1], words):
        top, headed = top - 1, True
    if headed and separator and cells.widths[top] == width - 1 and grid[top + 1 :, width - 1].any():
        grid[top], misfits[top] = np.roll(grid[top], 1), False  # R does not name its row names
    if misfits[top:end].any():
        _refuse_misfit(name, cells, top, top + int(misfits[top:end].argmax()), width)

    kept = np.arange(top + headed * below, end)
    if headed and (wordy := words.strays[grid[top]]).any():
        kept = kept[((grid[top + below : end] != grid[top]) & wordy).any(axis=1)]  # if it repeats
    if headed and len(kept) > 3 and _is_units(grid[kept[0]], grid[kept[1:]], words):
        kept = kept[1:]
    if not len(kept):
        raise InputError(f"{name} has column names but no rows. At least 3 rows are needed.")
    _note_aside(cells, grid, np.r_[kept, top : top + below], unit.lower(), notes)
    if not headed or words.numeric[grid[top]].any():
        held = "names" if headed else "data, so the columns are numbered"
        advice = f" If not, set header to {'no' if headed else 'yes'}." * (layout.header == AUTO)
        notes.append(f"{unit} {cells.lines[top]} was taken to hold {held}.{advice}")

    codes, lines = np.ascontiguousarray(grid[kept].T), cells.lines[kept]
    header = grid[top] * headed
    used = codes.any(axis=1) | (header != BLANK)
    codes, given = codes if used.all() else codes[used], words.spell(header[used])
    given = [" ".join(text.split()) for text in [given[0].removeprefix("# "), *given[1:]]]
    given, declared = orange.read_names(given)
    declared = [*compress(typed[1], used)] if typed else declared
    names = distinct_names(given, notes)
    table = Table(name, form, len(kept), [], lines=lines, unit=unit)
    numbers = choose_numbers(table, names, codes, words, layout.decimal, separator, notes)
    gaps, strays = words.gaps[codes], words.strays[codes]
    strays |= np.isnan(numbers) & words.numeric[codes]  # numbers with the other decimal mark
    columns = [
        Column(
            names[a], numbers[a], gaps[a], strays[a], codes[a], words.text, declared[a],
            named=bool(given[a]) or not headed,
        )
        for a in range(len(names))
    ]  # fmt: skip
    return Table(
        name, form, len(kept), columns, None, tuple(notes), lines, unit, separator=separator
    )


def _note_aside(cells: Cells, grid: Ints, used: Ints, unit: str, notes: list[str]) -> None:
    aside = np.delete(np.arange(len(grid)), used)
    if len(aside):
        starts = (cells.words.spell(row[row != BLANK][:1])[0] for row in grid[aside[:MARGIN]])
        quoted = listed([text[:40] for text in starts], 3)
        notes.append(
            f"Left out as titles, units, totals or remarks: {counted(len(aside), unit)}, the first "
            f"being {unit} {cells.lines[aside[0]]} ({quoted})."
        )


def _rectangle(name: str, cells: Cells, *, padded: bool) -> tuple[Ints, int, Mask]:
    """The codes as a table, the usual number of cells in a row, and the rows with another."""
    widths, n = cells.widths, len(cells.widths)
    counts = np.bincount(widths)
    width = int(widths.max() if padded else widths[counts[widths].argmax()])
    if not padded and widths[0] == 1 and counts[1] <= MARGIN:  # titles may outnumber the rows
        width = int(widths[np.where(widths > 1, counts[widths], 0).argmax()])
    limits.check_size(name, rows=n - 1, columns=width - 1, cells=n * width)
    if (widths == width).all():
        return cells.codes.reshape(n, width).copy(), width, np.zeros(n, dtype=bool)
    starts = np.cumsum(widths) - widths
    inside = np.ones(len(cells.codes), dtype=bool)
    misfits = (widths < width) & (not padded)
    for row in np.flatnonzero(widths > width).tolist():
        beyond = slice(starts[row] + width, starts[row] + widths[row])
        inside[beyond], misfits[row] = False, cells.codes[beyond].any()
    grid = np.zeros((n, width), dtype=cells.codes.dtype)
    grid[np.arange(width) < widths[:, None]] = cells.codes[inside]
    for row in np.flatnonzero(~grid.any(axis=1)).tolist():  # a misfit must not look blank
        grid[row, 0] = cells.codes[starts[row] : starts[row] + widths[row]].max()
    needed = np.flatnonzero(grid[~misfits].any(axis=0)).max(initial=0) + 1
    return grid, width, misfits & ((widths < needed) | (widths > width))


def _refuse_misfit(name: str, cells: Cells, top: int, row: int, width: int) -> None:
    others = f"most lines have {width}"
    if row == top + 1 and cells.widths[top] == width:
        others = f"line {cells.lines[top]} has {width}"
    raise InputError(
        f"Line {cells.lines[row]} of {name} has {counted(cells.widths[row], 'cell')}, but "
        f"{others}. Give every line the same number, with quotes around any cell that holds the "
        "separator; or set separator."
    )


def _numeric_columns(body: Ints, words: Words) -> Mask:
    sample = body[:SAMPLE]
    return np.asarray(words.numeric[sample].sum(axis=0) > words.strays[sample].sum(axis=0))


def _top(grid: Ints, words: Words, misfits: Mask) -> int:
    """The first row below any titles."""
    filled = (grid[: MARGIN + SAMPLE] != BLANK).sum(axis=1)
    usual = np.median(filled[len(filled) // 2 :])
    numeric = _numeric_columns(grid[min(MARGIN, len(grid) // 2) :], words)
    for row in range(min(MARGIN, len(grid) - 1)):
        first = grid[row][grid[row] != BLANK][0]
        names_follow = (
            words.strays[grid[row + 1, numeric]].any()
            and not words.numeric[grid[row + 1, numeric]].any()
        )
        remark = words.spell(grid[row, :1])[0].startswith("#")
        index_header = grid[row, 0] == BLANK and filled[row] == grid.shape[1] - 1
        # A row of data may be short of cells too, but it starts as other rows do.
        wordy = words.strays[first] and not (grid[row + MARGIN // 10 :] == first).any()
        short = filled[row] <= usual / 2 and not index_header
        odd = misfits[row] and (remark or filled[row] != grid.shape[1] - 1)
        outdone = names_follow and (remark or misfits[row] or filled[row] < filled[row + 1])
        if not (outdone or (wordy and (short or odd))):
            return row
    return min(MARGIN, len(grid) - 1) if len(grid) <= MARGIN else 0


def _end(grid: Ints, words: Words, top: int) -> int:
    """The row after the last, without totals and remarks."""
    end, usual = len(grid), np.median((grid[top : top + SAMPLE] != BLANK).sum(axis=1))
    while end > max(top + 2, len(grid) - MARGIN):
        places = np.flatnonzero(grid[end - 1])
        code = grid[end - 1, places[:1]]
        text, above = words.spell(code)[0], grid[top : end - 1, places[0]]
        remark = " " in text or not any(map(str.isalnum, text))
        lonely = len(places) == 1 and (usual > 2 or (usual == 2 and remark) or not above.any())
        aside = words.strays[code] and (lonely or TOTAL.fullmatch(text)) and code not in above
        if not (
            aside
            or _is_statistic(grid[top:], end - 1 - top, words)
            or _adds_up(grid[top:end], words)
        ):
            break
        end -= 1
    return end


def _is_statistic(rows: Ints, at: int, words: Words) -> bool:
    """It is named as one, and it lacks a cell that others have, or stands by another such row."""

    def name(row: Ints) -> str:
        texts = words.spell(row[row != BLANK][:1])
        return texts[0] if STATISTIC.fullmatch(texts[0]) or TOTAL.fullmatch(texts[0]) else ""

    place = int((rows[at] != BLANK).argmax())
    if not name(rows[at]) or rows[at, place] in rows[:at, place]:
        return False
    usually_filled = (rows[:at][:SAMPLE] != BLANK).mean(axis=0) > 0.8
    lacking = (usually_filled & words.gaps[rows[at]]).any()
    return bool(lacking) or at + 1 < len(rows) or bool(name(rows[at - 1]))


def _adds_up(rows: Ints, words: Words) -> bool:
    """Whether the last row's first few numbers are the sums of their columns, whatever its name."""
    cells = rows[:, np.flatnonzero(words.numeric[rows[-1]])[:4]]
    for values in (words.point[cells], words.comma[cells]):
        above = np.nan_to_num(values[:-1], posinf=0, neginf=0)
        with np.errstate(over="ignore", invalid="ignore"):
            equal = np.isclose(values[-1], above.sum(axis=0), rtol=1e-3, atol=0)
        if (equal & (np.count_nonzero(above, axis=0) >= 8)).sum() >= max(2, len(equal) - 1):
            return True
    return False


def _is_misfit_header(row: Ints, words: Words) -> bool:
    """Several names above data are no title, even if they are too few or too many."""
    return words.strays[row].sum() > 1 and not words.spell(row[:1])[0].startswith("#")


def _is_units(row: Ints, body: Ints, words: Words) -> bool:
    """A row with no number, and with no word that its column has again."""
    above_numbers = row[_numeric_columns(body, words)]
    if words.numeric[row].any() or words.gaps[above_numbers].all():
        return False
    return not ((body == row).any(axis=0) & words.strays[row]).any()


def _is_header(grid: Ints, words: Words) -> bool:
    first, body = grid[0], grid[1:]
    if not len(body):
        return not words.numeric[first].any()
    numeric = _numeric_columns(body, words)
    fresh = words.strays[first] & ~(body == first).any(axis=0)
    if (fresh & numeric).any() or (numeric.any() and words.strays[first].all()):
        return True
    recurring = words.strays[first] & ~fresh
    if not words.numeric[first[numeric]].any():
        return bool(fresh.any() and recurring.sum() <= fresh.sum() // 4)
    # Numbers above numbers: these are names only if they count the columns, as in pandas…
    count = words.point[first[words.numeric[first]]]
    if len(count) > 2 and count[0] in (0, 1) and (np.diff(count) == 1).all():
        fractions = np.nan_to_num(words.point[body[:SAMPLE]]) % 1
        if not recurring.any() and (len(count) > 4 or fractions.any()):
            return True
    # …or if a column of a few classes starts with a word of its own.
    return not recurring.any() and any(
        words.spell(first[a : a + 1])[0].lower() in LABEL_NAMES
        or np.unique(body[words.strays[body[:, a]], a], return_counts=True)[1].min() >= 10
        for a in np.flatnonzero(fresh & words.strays[body].any(axis=0))[:MARGIN]
    )
