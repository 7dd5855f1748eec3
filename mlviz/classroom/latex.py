"""Finds LaTeX that cannot be typeset, before a class sees it in red."""

import re

from mlviz.classroom.datafile import SINGLE_QUOTES
from mlviz.errors import InputError
from mlviz.words import shortened

LITERAL = re.compile(r"(`+).+?\1|\\\\|\\\$", re.DOTALL)  # code, and escapes that hide or are a $
MATH = re.compile(r"(\$\$?)(.+?)\1", re.DOTALL)
# What TOML makes of \top, \beta, \frac or \rho in double quotes. A line break may be meant, unless
# it begins \nabla, \neq or \notin, or is the only one and begins \nu.
ESCAPED = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f]|\n(abla|eq|otin)(?![a-z])|\A[^\n]*\nu(?![a-z])[^\n]*\Z"
)


def check_formula(latex: str) -> None:
    from math_core import LatexError, LatexToMathML  # the static site reads lessons without it

    if ESCAPED.search(latex):
        shown = shortened(repr(latex)[1:-1], 40)
        raise InputError(f"The LaTeX {shown} holds a control character. {SINGLE_QUOTES}")
    parser = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
    try:
        parser.convert_with_local_state(latex, displaystyle=True)
    except LatexError as error:
        cause = re.sub(r"^\d+: ", "", str(error))
        raise InputError(f"The LaTeX {shortened(latex.strip(), 40)} is broken. {cause}") from None


def check_markdown(text: str) -> None:
    """Each formula between $ signs."""
    text = LITERAL.sub(lambda found: found[0] if found[0] == "\\\\" else " ", text)
    for formula in MATH.finditer(text):
        check_formula(formula[2])
    if "$" in MATH.sub("", text):
        raise InputError(r"A formula has no closing $. For a dollar sign, write \$.")
