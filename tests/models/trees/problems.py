"""Rows for every loss, from one bent function of a few columns."""

import time
from contextlib import contextmanager

import numpy as np

from foldwise.cancellation import wrap_up_at
from foldwise.dealing import Deck
from foldwise.models.losses import Absolute, Logistic, Softmax, Squared
from foldwise.models.model import Rows

TASKS = {
    "two classes": (Logistic(), 1),
    "yes/no targets": (Logistic(), 3),
    "classes": (Softmax(), 3),
    "many classes": (Softmax(), 14),
    "mean": (Squared(), 1),
    "means": (Squared(), 2),
    "median": (Absolute(), 1),
}


def rows_of(X, targets, weight=None, **deck):
    targets = np.asarray(targets, np.float32).reshape(len(X), -1)
    return Rows(X, targets, Deck(np.zeros(len(X), np.intp), **deck), weight)


def task(name, count=1000, seed=0):
    """The rows, their loss, and the true scores."""
    (loss, outputs), rng = TASKS[name], np.random.default_rng(seed)
    X = rng.normal(size=(count, 4))
    turn = 2 * np.pi * np.arange(outputs) / max(outputs, 3) + 0.7
    truth = 3 * np.outer(np.tanh(X[:, 0]), np.cos(turn)) + 3 * np.outer(
        abs(X[:, 1]) - 0.8, np.sin(turn)
    )
    if isinstance(loss, Softmax):
        targets = np.eye(outputs)[(truth + rng.gumbel(size=truth.shape)).argmax(axis=1)]
    elif isinstance(loss, Logistic):
        targets = truth + rng.logistic(size=truth.shape) > 0
    else:
        truth /= 2
        targets = truth + rng.normal(0, 0.3, truth.shape)
    return rows_of(X, targets), loss, truth


@contextmanager
def no_time_left():
    token = wrap_up_at.set(time.monotonic() - 1)
    yield
    wrap_up_at.reset(token)
