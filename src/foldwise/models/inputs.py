"""Checking what a user hands to an estimator. Some messages are worded as scikit-learn requires."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.models.matrices import Matrix


def if_loaded(module: str, name: str, otherwise: Any) -> Any:
    """A name from a library that the caller has imported. One who has not can neither hold its
    values nor catch its exceptions, so `otherwise` serves as well.
    """
    return getattr(sys.modules.get(module), name, otherwise)


def is_missing(values: np.ndarray) -> np.ndarray:
    """NaN, None, and pandas' NA and NaT."""
    without_pandas = np.vectorize(lambda one: one is None or one != one, otypes=[bool])
    return if_loaded("pandas", "isna", without_pandas)(values)


def as_floats(values: Any) -> np.ndarray:
    """Anything array-like, with NaN for whatever is missing."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if array.dtype == object:
        array = np.where(is_missing(array), np.nan, array)
    return array if array.dtype in (np.float32, np.float64) else array.astype(float)


def as_matrix(X: Any, allows_missing: bool) -> Matrix:
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        values = X.data = as_floats(X.data)
    else:
        values = X = as_floats(X)
    if X.ndim != 2:
        raise ValueError(f"X must be (rows, features), not {X.shape}. Reshape your data.")
    if not X.shape[1]:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    if not allows_missing and not np.isfinite(values).all():
        raise ValueError("X holds NaN or infinity, which this model cannot use")
    return X


def as_columns(y: Any, rows: int) -> np.ndarray:
    """Labels or amounts as (rows, targets), none of them missing."""
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None")
    array = np.asarray(y)
    if array.ndim not in (1, 2) or len(array) != rows or not array.size:
        raise ValueError(f"X has {rows} rows, but y has the shape {array.shape}")
    # In a list of words, numpy would turn NaN into the word "nan".
    blanks = is_missing(np.asarray(y, object) if array.dtype.kind == "U" else array).sum()
    if blanks or (array.dtype.kind == "f" and np.isinf(array).any()):
        raise ValueError("y holds NaN, a missing value or infinity; leave those rows out")
    return array.reshape(rows, -1)


def as_weights(sample_weight: Any, rows: int) -> np.ndarray:
    weight = np.ones(rows) if sample_weight is None else as_floats(sample_weight).astype(float)
    if weight.shape != (rows,):
        raise ValueError(f"X has {rows} rows, but sample_weight has the shape {weight.shape}")
    if not (np.isfinite(weight).all() and (weight >= 0).all() and weight.any()):
        raise ValueError("sample_weight must be finite, never negative, and not all zero")
    return weight
