"""What mlviz needs of SciPy, scikit-learn, numba and chardet, which the browser does not have.

Only the names listed here exist, and only with the arguments that mlviz gives them, so anything
else fails at once. The tests compare each with the real one.
"""

import json
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from mlviz.site.stand_ins import graphs, learning, sparse


def _names(module: ModuleType, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


MODULES: dict[str, dict[str, Any]] = {
    "chardet": {"detect": lambda data, **_: {"encoding": json.detect_encoding(data)}},
    "numba": {"config": SimpleNamespace(DISABLE_JIT=True)},
    "scipy": {},
    "scipy.linalg": _names(learning, "eigh"),
    "scipy.optimize": _names(graphs, "linear_sum_assignment"),
    "scipy.sparse": _names(sparse, "csr_array coo_array diags_array eye_array issparse")
    | _names(sparse, "hstack vstack"),
    "scipy.sparse.csgraph": _names(
        graphs, "connected_components minimum_spanning_tree shortest_path"
    ),
    "scipy.spatial": {},
    "scipy.spatial.distance": _names(learning, "cdist pdist"),
    "scipy.special": {"stdtrit": learning.unavailable},
    "sklearn": {},
    "sklearn.base": _names(learning, "BaseEstimator ClassifierMixin is_classifier")
    | {
        name: type(name, (), {}) for name in ("TransformerMixin", "ClassNamePrefixFeaturesOutMixin")
    },
    "sklearn.cluster": _names(learning, "KMeans"),
    "sklearn.datasets": {},  # `worker.py` fills it with what the builder saved
    "sklearn.decomposition": _names(learning, "PCA"),
    "sklearn.exceptions": {"ConvergenceWarning": UserWarning},
    "sklearn.metrics": _names(learning, "adjusted_rand_score"),
    "sklearn.preprocessing": _names(learning, "normalize"),
    "sklearn.utils": {"get_tags": learning.unavailable},
    "sklearn.utils.metaestimators": {"available_if": lambda _: lambda method: method},
    "sklearn.utils.validation": _names(learning, "validate_data column_or_1d")
    | dict.fromkeys(("check_array", "check_is_fitted"), learning.unavailable),
}


def install() -> None:
    """Call it before the rest of mlviz is imported."""
    for name, contents in MODULES.items():
        sys.modules[name] = module = ModuleType(name)
        vars(module).update(contents)
        parent, _, own = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], own, module)
