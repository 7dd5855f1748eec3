"""Numbers and names as they appear in sentences and formulas."""

import re
from collections.abc import Sequence
from typing import SupportsFloat


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(names: Sequence[object], most: int = 5) -> str:
    """Quote the first few names and count the rest, unless that would hide only one."""
    most += len(names) == most + 1
    shown = ", ".join(repr(shortened(str(name))) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: SupportsFloat, noun: str) -> str:
    """'1 pair', '2 pairs'."""
    return f"{float(count):,.0f} {noun}" + ("" if count == 1 else "s")


def number(value: float, digits: int = 4) -> str:
    """Some significant digits, with an exponent only for the very large or small."""
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def latex(value: float) -> str:
    mantissa, _, exponent = f"{value:.5g}".partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def size(n_bytes: float) -> str:
    """'3.2 GB'."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if n_bytes < 999.5:
            return f"{n_bytes:.3g} {unit}"
        n_bytes /= 1000
    return f"{number(n_bytes, 3)} TB"


def duration(seconds: float) -> str:
    """'3 minutes', for an estimate."""
    for unit, length in (("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return counted(round(seconds / length), unit)
    return counted(max(round(seconds), 1), "second")


def change(before: float, after: float) -> str:
    """'fell from 3 to 2', with as many digits as it takes to see a difference."""
    for digits in (4, 5, 6):
        if number(before, digits) != number(after, digits):
            verb = "fell" if after < before else "rose"
            return f"{verb} from {number(before, digits)} to {number(after, digits)}"
    return f"stayed at {number(after)}"


def as_text(text: str) -> str:
    """Keep Markdown from reading anything into text that a user may have written."""
    # An invisible joiner breaks up what would become a link or an emoji even when escaped.
    text = re.sub(r"(?i)(www(?=\.)|[:@](?=\S))", "\\1\u2060", " ".join(text.split()))
    return re.sub(r"([\\`*\[\]<>$~|&#!:]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)
