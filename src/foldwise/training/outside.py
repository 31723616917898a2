"""A user's own estimator, in scikit-learn's style, as one more model."""

import copy
import inspect
import pkgutil
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.cancellation import Cancelled
from foldwise.errors import InputError, RunError
from foldwise.models.base import Classifier, Scorer
from foldwise.models.matrices import Matrix, dense
from foldwise.options import MODEL_NAMES

_MAX_DENSE_CELLS = 200_000_000


@dataclass(frozen=True)
class OutsideScorer:
    estimator: Any
    n_classes: int

    def scores(self, X: Matrix) -> np.ndarray:
        name, X = type(self.estimator).__name__, _acceptable(self.estimator, X)
        try:
            predicted = np.asarray(self.estimator.predict_proba(X), dtype=float)
        except Exception as error:
            raise RunError(f"{name} could not predict: {error}") from error
        if predicted.shape != (X.shape[0], self.n_classes) or not np.isfinite(predicted).all():
            raise RunError(
                f"{name}.predict_proba must give a finite number for each row and class."
            )
        return np.log(np.maximum(predicted, 1e-15))


def load_estimator(model: Any) -> Any:
    """`model` is an estimator, its class, or "module:Class"."""
    if isinstance(model, str) and not re.fullmatch(r"\w[\w.]*:\w+", model):
        raise InputError(
            f"--model {model}: no such model. Choose from {', '.join(MODEL_NAMES)}, "
            "or name your own as module:Class."
        )
    try:
        found = pkgutil.resolve_name(model) if isinstance(model, str) else model
        estimator = found() if isinstance(found, type) or inspect.isfunction(found) else found
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"--model {model}: {error}. Name an installed class that needs no arguments."
        ) from error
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
        owner, _, setting = name.rpartition("__")
        home = type(given.get(owner, estimator)).__module__
        if value is None and setting == "random_state":
            estimator.set_params(**{name: seed})
        elif value is None and setting == "n_jobs" and not home.startswith("sklearn."):
            estimator.set_params(**{name: 1})  # in scikit-learn, None is one job already
    X, (classes, indices) = _acceptable(estimator, X), np.unique(y, return_inverse=True)
    try:
        estimator.fit(X, indices)
    except Cancelled:
        raise
    except Exception as error:
        raise RunError(f"{type(estimator).__name__} could not be fitted: {error}") from error
    return (
        estimator.scorer_
        if isinstance(estimator, Classifier)
        else OutsideScorer(estimator, len(classes))
    )


def _acceptable(estimator: Any, X: Matrix) -> Matrix:
    if isinstance(X, np.ndarray) or accepts(estimator, "sparse"):
        return X
    if X.shape[0] * X.shape[1] > _MAX_DENSE_CELLS:
        raise InputError(
            f"{type(estimator).__name__} takes no sparse matrix, and {X.shape[0]:,} rows of "
            f"{X.shape[1]:,} features are too many to fill in. Drop the many-levelled columns."
        )
    return dense(X)
