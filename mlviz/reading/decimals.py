"""Decides, column by column, whether 1,234 is about one or about a thousand."""

import numpy as np

from mlviz.arrays import Floats, Ints, Mask
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading.cells import Words
from mlviz.reading.numerals import matches, spelled
from mlviz.reading.table import Table
from mlviz.words import listed


def choose_numbers(
    table: Table,
    names: list[str],
    codes: Ints,
    words: Words,
    decimal: str,
    separator: str | None,
    notes: list[str],
) -> Floats:
    """The value of each cell. Like `codes`, it has a row for each column."""
    by_point, by_comma = ~np.isnan(words.point), ~np.isnan(words.comma)
    numeric = words.numeric[codes].sum(axis=1) > words.strays[codes].sum(axis=1)
    commas = np.full(len(codes), decimal == "comma")
    if decimal == AUTO:
        # A column's own evidence comes first, then that of the others.
        for_point = (by_point & ~by_comma)[codes].sum(axis=1) * numeric
        for_comma = (by_comma & ~by_point)[codes].sum(axis=1) * numeric
        commas = for_comma > for_point
        either = (by_point & by_comma & (words.point != words.comma))[codes]
        undecided = numeric & (for_point + for_comma == 0) & either.any(axis=1)
        points = (for_point > for_comma).any()
        if commas.any() != points:
            commas[undecided] = not points
        else:
            for a in np.flatnonzero(undecided).tolist():
                row = int(either[a].argmax())
                text = words.spell(codes[a, row : row + 1])[0]
                if "," in text or separator == "semicolon" or points:
                    readings = (spelled(way[codes[a, row]]) for way in (words.point, words.comma))
                    raise InputError(
                        f"{table.place(row)} has {text!r} in column {names[a]!r}, which could be "
                        f"{' or '.join(readings)}. Set decimal to point or comma."
                    )
        if commas.any():
            which = listed([names[a] for a in np.flatnonzero(commas)])
            notes.append(f"Read with a decimal comma: {which}.")
    numbers = words.point[codes]
    numbers[commas] = words.comma[codes[commas]]
    _note_dress(names, codes, words, numbers, commas, notes)
    return numbers


def _note_dress(
    names: list[str], codes: Ints, words: Words, numbers: Floats, commas: Mask, notes: list[str]
) -> None:
    """Show how signs and thousands separators were read. The largest cell would have them."""
    rows, columns = np.fmax(np.abs(numbers), -1).argmax(axis=1), np.arange(len(names))
    texts, values = words.text.take(codes[columns, rows]), numbers[columns, rows]
    plain = np.where(commas, matches(texts, "[0-9eE,+-]*"), matches(texts, "[0-9eE.+-]*"))
    if len(dressed := np.flatnonzero(~plain & ~np.isnan(values))):
        a = int(dressed[0])
        notes.append(
            f"Signs or thousands separators were read in {listed([names[b] for b in dressed])}: "
            f"{texts[a].as_py()!r} is {spelled(values[a])}."
        )
