"""Loads a course's own methods, from the one Python file that the command line names."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

from mlviz.environment import OWN_METHOD as OWN_METHOD
from mlviz.errors import InputError
from mlviz.knobs import knobs_of
from mlviz.methods.about import About
from mlviz.methods.base import Learner

# Within this package, so that a process which unpickles such a method first loads the file.
MODULE = "mlviz.methods.own"


def own_methods(taken: Collection[str]) -> list[type[Learner]]:
    """None, unless the environment names a file. `taken` are the ids in use."""
    if not (given := os.environ.get(OWN_METHOD)):
        return []
    path = Path(given)
    classes = (item for item in vars(_run(path)).values() if isinstance(item, type))
    learners = [c for c in dict.fromkeys(classes) if issubclass(c, Learner)]
    methods = [c for c in learners if c.__module__ == MODULE and "about" in vars(c)]
    if not methods:
        raise InputError(
            f"{path.name} defines no method: a subclass of Learner with an `about` of its own."
        )
    for place, method in enumerate(methods):
        if fault := _fault(method, [*taken, *(other.about.id for other in methods[:place])]):
            raise InputError(f"{path.name}, class {method.__name__}: {fault}")
    return methods


def _run(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    module = sys.modules[MODULE] = ModuleType(MODULE)  # dataclasses look their module up
    module.__file__ = str(path)
    try:
        # Not imported, which would leave a __pycache__ in the course's folder.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        cause = getattr(error, "msg", error)
        raise InputError(f"{path.name}, line {line}: {type(error).__name__}: {cause}") from None
    return module


def _fault(method: type[Learner], taken: Collection[str]) -> str:
    if not isinstance(method.about, About):
        return "Its `about` must be an About."
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", method.about.id):
        return "Its id may have only small letters, digits, - and _."
    if method.about.id in taken:
        return f"Another method has the id {method.about.id!r}."
    if inspect.isabstract(method):
        return f"It lacks {', '.join(sorted(method.__abstractmethods__))}."
    try:
        knobs_of(method)
    except (NameError, TypeError, ValueError) as error:
        return f"Its knobs cannot be read: {error}."
    return ""
