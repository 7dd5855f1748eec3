"""The header of Orange's tab files: names, then types, then flags; or letters before each name."""

import re

from mlviz.arrays import Ints
from mlviz.reading.cells import Words

TYPES = {
    **dict.fromkeys(("c", "continuous", "s", "string", "text", "basket", "")),
    **dict.fromkeys(("d", "discrete"), "category"),
    **dict.fromkeys(("t", "time"), "date"),
}
FLAGS = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "meta"),
}
PREFIX = re.compile(r"(?=[a-zA-Z])([cmi]?)([CDST]?)#(.+)")


def read_header(grid: Ints, words: Words) -> tuple[int, list[str | None]] | None:
    """If the table starts that way: how many rows its header has, and what each column is."""
    if len(grid) < 4 or grid.shape[1] < 2:
        return None
    types, flags = words.spell(grid[1]), words.spell(grid[2])
    known = [kind for kind in types if kind and kind in TYPES]
    lists = [kind for kind in types if " " in kind]  # of a category's values
    if not known or len(known) + len(lists) + types.count("") < len(types):
        return None
    marks = [[word for word in flag.split() if "=" not in word] for flag in flags]
    flagged = all(word in FLAGS for mark in marks for word in mark)
    # Letters could be data too, but then their columns would hold them again.
    if ((grid[2 + flagged :] == grid[1]).any(axis=0) & words.strays[grid[1]]).sum() > len(
        known
    ) / 2:
        return None
    declared = [TYPES.get(kind, "category") for kind in types]
    if flagged:
        declared = [
            FLAGS[mark[0]] if mark else kind for mark, kind in zip(marks, declared, strict=True)
        ]
    return 2 + flagged, declared


def read_names(names: list[str]) -> tuple[list[str], list[str | None]]:
    """'cD#kind' is the label kind. Other names stay, and declare nothing."""
    found = [PREFIX.fullmatch(name) for name in names]
    return (
        [match[3] if match else name for match, name in zip(found, names, strict=True)],
        [match and (FLAGS.get(match[1]) or TYPES[match[2].lower()]) for match in found],
    )
