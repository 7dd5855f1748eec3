"""Metric learning that you can watch: scikit-learn estimators that yield every iterate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlviz.errors import DataNote, InputError
    from mlviz.export.data import load_data
    from mlviz.export.saved import load_run
    from mlviz.methods import (
        DAML,
        GBLMNN,
        HDSL,
        ISD,
        ITML,
        LMNN,
        MCML,
        MLR,
        MMC,
        MMLMNN,
        MTLMNN,
        NCA,
        OASIS,
        PLML,
        SCML,
        SGD,
        SLLC,
        TML,
        ARCt,
        Diag,
        EpsilonSVM,
        Euclidean,
        HandSet,
        Hinge,
        Kernelized,
        Laplacian,
        PenaltyPath,
        Riemannian,
        SchultzJoachims,
        Siamese,
        TraceFW,
        Whitening,
    )
    from mlviz.methods.knn_classifier import KNNClassifier
    from mlviz.step import Step, Stop

__all__ = [
    "DAML",
    "GBLMNN",
    "HDSL",
    "ISD",
    "ITML",
    "LMNN",
    "MCML",
    "MLR",
    "MMC",
    "MMLMNN",
    "MTLMNN",
    "NCA",
    "OASIS",
    "PLML",
    "SCML",
    "SGD",
    "SLLC",
    "TML",
    "ARCt",
    "DataNote",
    "Diag",
    "EpsilonSVM",
    "Euclidean",
    "HandSet",
    "Hinge",
    "InputError",
    "KNNClassifier",
    "Kernelized",
    "Laplacian",
    "PenaltyPath",
    "Riemannian",
    "SchultzJoachims",
    "Siamese",
    "Step",
    "Stop",
    "TraceFW",
    "Whitening",
    "load_data",
    "load_run",
]


def __getattr__(name: str) -> Any:
    # Importing numba and scikit-learn takes seconds, which `mlviz --help` should not pay.
    if name in __all__:
        for home in (
            "errors",
            "step",
            "methods",
            "methods.knn_classifier",
            "export.data",
            "export.saved",
        ):
            module = import_module(f"mlviz.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'mlviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
