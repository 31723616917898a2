"""A user's own estimator, in scikit-learn's style, as one more model."""

import copy
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from foldwise.errors import InputError, RunError
from foldwise.models.base import Classifier, Scorer
from foldwise.models.matrices import Matrix, dense
from foldwise.options import MODEL_NAMES

_MAX_DENSE_CELLS = 200_000_000


@dataclass(frozen=True)
class OutsideScorer:
    estimator: Any

    def scores(self, X: Matrix) -> np.ndarray:
        predicted = self.estimator.predict_proba(_acceptable(self.estimator, X))
        return np.log(np.maximum(np.asarray(predicted, dtype=float), 1e-15))


def load_estimator(model: Any) -> Any:
    """`model` is an estimator, its class, or "module:Class"."""
    if isinstance(model, str):
        module, _, name = model.partition(":")
        if not name or not module or module.startswith("."):
            raise InputError(
                f"--model {model}: no such model. Choose from {', '.join(MODEL_NAMES)}, "
                "or name your own as module:Class."
            )
        try:
            model = getattr(import_module(module), name)()
        except (ImportError, AttributeError, TypeError) as error:
            raise InputError(
                f"--model {model}: {error}. Name an installed class that needs no arguments."
            ) from error
    estimator = model() if isinstance(model, type) else model
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise InputError(f"The model {type(estimator).__name__} needs fit and predict_proba.")
    return estimator


def accepts(estimator: Any, what: str) -> bool:
    """Whether its scikit-learn tags promise `allow_nan` or `sparse`."""
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    return bool(tags and getattr(tags.input_tags, what))


def fit_estimator(template: Any, X: Matrix, y: np.ndarray, seed: int) -> Scorer:
    estimator = copy.deepcopy(template)
    given = estimator.get_params() if hasattr(estimator, "get_params") else {}
    # Left unset, these would make runs differ, or start threads beyond --jobs.
    for name, value in given.items():
        setting = name.rpartition("__")[2]
        if value is None and setting in ("random_state", "n_jobs"):
            estimator.set_params(**{name: seed if setting == "random_state" else 1})
    X = _acceptable(estimator, X)
    try:
        estimator.fit(X, np.unique(y, return_inverse=True)[1])
    except (ValueError, TypeError) as error:
        raise RunError(f"{type(estimator).__name__} could not be fitted: {error}") from error
    return estimator.scorer_ if isinstance(estimator, Classifier) else OutsideScorer(estimator)


def _acceptable(estimator: Any, X: Matrix) -> Matrix:
    if isinstance(X, np.ndarray) or accepts(estimator, "sparse"):
        return X
    if X.shape[0] * X.shape[1] > _MAX_DENSE_CELLS:
        raise InputError(
            f"{type(estimator).__name__} takes no sparse matrix, and {X.shape[0]:,} rows of "
            f"{X.shape[1]:,} features are too many to fill in. Drop the many-levelled columns."
        )
    return dense(X)
