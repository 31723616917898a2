"""Small classification problems, and the numerical gradient to check derivatives against."""

import numpy as np


def problem(classes=2, rows=300, features=6, seed=0):
    """Overlapping classes. Later columns are ever emptier, so that sparse storage matters."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    X *= rng.random(X.shape) < np.geomspace(1, 0.02 if features > 10 else 0.5, features)
    scores = X @ rng.normal(size=(features, classes)) + rng.gumbel(size=(rows, classes))
    return X, scores.argmax(axis=1)


def exclusive_or(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def finite_differences(function, point, step=1e-6):
    gradient = np.empty_like(point)
    for place in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[place] = step
        gradient[place] = (function(point + nudge) - function(point - nudge)) / (2 * step)
    return gradient
