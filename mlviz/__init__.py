"""Metric learning that you can watch: scikit-learn estimators that yield every iterate."""
# ruff: noqa: F401, F403

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlviz.errors import DataNote, InputError
    from mlviz.export.data import load_data
    from mlviz.export.saved import load_run
    from mlviz.methods import *
    from mlviz.methods.kernel import Kernelized
    from mlviz.methods.knn_classifier import KNNClassifier
    from mlviz.notebook import show, watch
    from mlviz.programming.checking import check
    from mlviz.step import Step, Stop

# The public names that are not in the catalogue of methods.
_MODULE_OF = {
    "DataNote": "errors",
    "InputError": "errors",
    "load_data": "export.data",
    "load_run": "export.saved",
    "Kernelized": "methods.kernel",
    "KNNClassifier": "methods.knn_classifier",
    "show": "notebook",
    "watch": "notebook",
    "check": "programming.checking",
    "Step": "step",
    "Stop": "step",
}


def _methods() -> dict[str, type]:
    return {method.__name__: method for method in import_module("mlviz.methods").METHODS.values()}


def __getattr__(name: str) -> Any:
    # Importing numba and scikit-learn takes seconds, which `mlviz --help` should not pay.
    if name in _MODULE_OF:
        return getattr(import_module(f"mlviz.{_MODULE_OF[name]}"), name)
    if name == "__all__":
        return __dir__()
    if name[:1].isupper() and name in _methods():  # other names may be submodules
        return _methods()[name]
    raise AttributeError(f"module 'mlviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_MODULE_OF, *_methods()]
