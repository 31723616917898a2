"""Mini-batch gradient descent and its update rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from foldwise.cancellation import checkpoint, out_of_time
from foldwise.models.model import Model, require

Step = Callable[[np.ndarray, int], np.ndarray]
"""Turns the gradient at time t = 1, 2, ... into the step to subtract."""

# Keeps a weight whose gradient has always been 0 from dividing by 0.
_EPSILON = 1e-8
# In the Polyak average, the parameters at time t count as t to this power, so that the poor early
# ones soon fade (polynomial decay: Shamir and Zhang 2013).
_RECENCY = 5
# Neighbouring steps are nearly alike, so the average loses nothing by skipping some.
_AVERAGE_EVERY = 4


def sgd(rate: float, like: np.ndarray) -> Step:
    """step = rate / sqrt(t) * g"""
    return lambda gradient, t: rate / t**0.5 * gradient


def momentum(rate: float, like: np.ndarray, decay: float = 0.9) -> Step:
    """v = 0.9 v + g;  step = rate * v"""
    velocity = np.zeros_like(like)

    def step(gradient: np.ndarray, t: int) -> np.ndarray:
        nonlocal velocity
        velocity = decay * velocity + gradient
        return rate * velocity

    return step


def adagrad(rate: float, like: np.ndarray) -> Step:
    """step = rate * g / sqrt(sum of every g^2 so far)      (Duchi et al. 2011)"""
    squares = np.zeros_like(like)

    def step(gradient: np.ndarray, t: int) -> np.ndarray:
        nonlocal squares
        squares += gradient**2
        return rate * gradient / (np.sqrt(squares) + _EPSILON)

    return step


def adam(rate: float, like: np.ndarray, beta1: float = 0.9, beta2: float = 0.999) -> Step:
    """step = rate * (running mean of g) / sqrt(running mean of g^2)      (Kingma and Ba 2015)"""
    mean, mean_square = np.zeros_like(like), np.zeros_like(like)

    def step(gradient: np.ndarray, t: int) -> np.ndarray:
        nonlocal mean, mean_square
        mean += (1 - beta1) * (gradient - mean)
        mean_square += (1 - beta2) * (gradient**2 - mean_square)
        corrected_rate = rate * (1 - beta2**t) ** 0.5 / (1 - beta1**t)  # both means began at 0
        return corrected_rate * mean / (np.sqrt(mean_square) + _EPSILON)

    return step


@dataclass(frozen=True)
class UpdateRule:
    """`start(rate, parameters)` gives a fresh Step. The rates are the defaults, for columns of
    unit scale. An `adaptive` rule's steps do not grow with the size of the gradient.
    """

    start: Callable[[float, np.ndarray], Step]
    linear_rate: float
    network_rate: float
    adaptive: bool = False


RULES = {
    "sgd": UpdateRule(sgd, linear_rate=1.0, network_rate=1.0),
    "momentum": UpdateRule(momentum, linear_rate=0.03, network_rate=0.05),
    "adagrad": UpdateRule(adagrad, linear_rate=0.2, network_rate=0.02, adaptive=True),
    "adam": UpdateRule(adam, linear_rate=0.01, network_rate=0.004, adaptive=True),
}


@dataclass(eq=False, kw_only=True)
class DescentModel(Model):
    """The settings of a model that descends. `solver` is a key of RULES; None suits the data."""

    solver: str = "adam"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    seed: int = 0

    def solvers(self) -> list[str]:
        return list(RULES)

    def check_settings(self) -> None:
        solvers = self.solvers()
        require(self.solver in solvers, "solver", f"one of {', '.join(solvers)}", self.solver)
        for name, value in [
            ("epochs", self.epochs),
            ("batch_size", self.batch_size),
            ("learning_rate", self.learning_rate),
        ]:
            require(value is None or value > 0, name, "above 0", value)


def descend(
    parameters: np.ndarray,
    gradient_of: Callable[[np.ndarray], np.ndarray],
    step: Step,
    *,
    rows: int,
    batch_size: int,
    epochs: int,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Update `parameters` in place. `gradient_of` is given the numbers of a batch's rows.

    After each epoch, and when time is up, yields the parameters' running average (Polyak
    averaging). It is the better model, because the noise of single batches cancels out of it.
    """
    average = parameters.copy()
    t = averaged = 0
    for _ in range(epochs):
        order = rng.permutation(rows)
        for start in range(0, rows, batch_size):
            checkpoint()
            batch = order[start : start + batch_size]
            t += 1
            gradient = gradient_of(batch)
            if len(batch) < min(batch_size, rows):
                gradient *= len(batch) / batch_size  # every row counts the same, the last ones too
            parameters -= step(gradient, t)
            if t % _AVERAGE_EVERY == 0 or start + batch_size >= rows:
                averaged += 1
                average += (_RECENCY + 1) / (averaged + _RECENCY) * (parameters - average)
                if out_of_time():
                    break
        if not np.isfinite(average).all():
            raise FloatingPointError("gradient descent diverged; lower the learning rate")
        yield average
        if out_of_time():
            return
