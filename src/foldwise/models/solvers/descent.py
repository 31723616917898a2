"""Mini-batch gradient descent and its update rules."""

from collections.abc import Callable, Iterator

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.matrices import Matrix, by_row

Rule = Callable[[np.ndarray, int], np.ndarray]
"""Turns the gradient at step t = 1, 2, ... into a step. It may overwrite the gradient."""

_TINY = 1e-8
_AVERAGE_EVERY = 4


def sgd(rate: float, like: np.ndarray) -> Rule:
    """step = rate / sqrt(t) * g"""
    return lambda gradient, t: rate / t**0.5 * gradient


def momentum(rate: float, like: np.ndarray) -> Rule:
    """v = 0.9 v + g;  step = rate * v"""
    velocity = np.zeros_like(like)

    def step(gradient: np.ndarray, t: int) -> np.ndarray:
        velocity[...] = 0.9 * velocity + gradient
        return rate * velocity

    return step


def adagrad(rate: float, like: np.ndarray) -> Rule:
    """step = rate * g / sqrt(sum of every g^2 so far)"""
    squares = np.full_like(like, _TINY**2)

    def step(gradient: np.ndarray, t: int) -> np.ndarray:
        nonlocal squares
        squares += gradient**2
        gradient /= np.sqrt(squares)
        gradient *= rate
        return gradient

    return step


def adam(rate: float, like: np.ndarray) -> Rule:
    """step = rate * (running mean of g) / sqrt(running mean of g^2)"""
    first, second = np.zeros_like(like), np.zeros_like(like)

    def step(gradient: np.ndarray, t: int) -> np.ndarray:
        nonlocal first, second
        # Decaying sums, kept in place; dividing by their total weights makes them means.
        first *= 0.9
        first += gradient
        second *= 0.999
        second += np.square(gradient, out=gradient)
        first_weight, second_root = (1 - 0.9**t) / 0.1, ((1 - 0.999**t) / 0.001) ** 0.5
        spread = np.sqrt(second, out=gradient)
        spread += _TINY * second_root
        ratio = np.divide(first, spread, out=gradient)
        ratio *= rate * second_root / first_weight
        return ratio

    return step


RULES = {"sgd": sgd, "momentum": momentum, "adagrad": adagrad, "adam": adam}


def descend(
    parameters: np.ndarray,
    gradient: Callable[[Matrix, np.ndarray], np.ndarray],
    X: Matrix,
    targets: np.ndarray,
    *,
    rule: str,
    rate: float,
    batch_size: int,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Update `parameters` in place, epoch after epoch, yielding their recent average after each.

    The average is the better model: the noise of single batches cancels out of it.
    """
    if rule not in RULES:
        raise ValueError(f"Unknown solver {rule!r}; descent has {', '.join(RULES)}")
    X, step = by_row(X), RULES[rule](rate, parameters)
    average = parameters.copy()
    t = averaged = 0
    while True:
        order = rng.permutation(len(targets))
        for start in range(0, len(order), batch_size):
            checkpoint()
            batch = order[start : start + batch_size]
            t += 1
            slope = gradient(X[batch], targets[batch])
            if len(batch) < min(batch_size, len(order)):
                slope *= len(batch) / batch_size  # every row counts the same, the last ones too
            parameters -= step(slope, t)
            if t % _AVERAGE_EVERY == 0 or start + batch_size >= len(order):
                averaged += 1
                average += 6 / (averaged + 5) * (parameters - average)
        if not np.isfinite(average).all():
            raise FloatingPointError("gradient descent diverged; lower the learning rate")
        yield average


def history_of(measured: list[list[np.ndarray]]) -> dict[str, list[float]]:
    """Name the curves in [epoch][training, validation][loss, accuracy]."""
    curves = np.array(measured).transpose(1, 2, 0)
    return {
        f"{rows}_{what}": curve.tolist()
        for rows, pair in zip(("training", "validation"), curves, strict=False)
        for what, curve in zip(("loss", "accuracy"), pair, strict=True)
    }
