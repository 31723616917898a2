"""Arrays in, scores out: losses, solvers and one module a model.

The names here are the models as estimators, with scikit-learn's conventions.
"""

from importlib import import_module
from typing import Any

# Imported on first use, so that only the trees' users load numba.
_HOMES = {
    "LogisticRegression": "linear",
    "Ridge": "linear",
    "GaussianGenerative": "generative",
    "LinearSVM": "svm",
    "MultilayerPerceptron": "mlp",
    "MultilayerPerceptronRegressor": "mlp",
    "BoostedTrees": "trees.boosting",
    "BoostedTreesRegressor": "trees.boosting",
    "RandomForest": "trees.forest",
    "RandomForestRegressor": "trees.forest",
    "KernelRidge": "kernel_ridge",
    "KernelRidgeClassifier": "kernel_ridge",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
