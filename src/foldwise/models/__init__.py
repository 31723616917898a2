"""Arrays in, probabilities out: losses, solvers and one module a model."""

from typing import Any

from foldwise.models.generative import GaussianGenerative
from foldwise.models.logistic import LogisticRegression
from foldwise.models.mlp import MultilayerPerceptron
from foldwise.models.svm import LinearSVM

__all__ = ["GaussianGenerative", "LinearSVM", "LogisticRegression", "MultilayerPerceptron"]


def __getattr__(name: str) -> Any:
    """BoostedTrees is imported on first use, so that only its users load numba."""
    if name != "BoostedTrees":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from foldwise.models.trees.boosting import BoostedTrees

    return BoostedTrees
