"""Small problems, and the numerical gradient to check derivatives against."""

from contextlib import contextmanager

import numpy as np

from foldwise.cancellation import wrap_up_at
from foldwise.dealing import Deck
from foldwise.models.losses import Logistic, Softmax
from foldwise.models.model import Rows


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


def amounts(outputs=1, rows=300, features=6, seed=0):
    """A noisy plane for each output, as (rows, outputs)."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, X @ rng.normal(size=(features, outputs)) / 2 + rng.normal(0, 0.3, (rows, outputs))


def targets_of(y, classes):
    return (y[:, None] == np.arange(classes == 2, classes)).astype(np.float32)


def rows_of(X, y, weight=None, **deck):
    """`y` is class numbers (rows,), or the targets (rows, outputs) themselves."""
    if y.ndim == 1:
        return Rows(X, targets_of(y, y.max() + 1), Deck(y, **deck), weight)
    return Rows(X, y.astype(np.float32), Deck(np.zeros(len(y), int), **deck), weight)


def loss_of(classes):
    return Logistic() if classes == 2 else Softmax()


@contextmanager
def no_time_left():
    token = wrap_up_at.set(-np.inf)
    try:
        yield
    finally:
        wrap_up_at.reset(token)
