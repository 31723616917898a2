"""The full-batch solver: L-BFGS, started from a guess at the inverse Hessian."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foldwise.cancellation import checkpoint, out_of_time

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Preconditioner = Callable[[np.ndarray], np.ndarray]

# Past moves remembered. Nocedal and Wright (2006, section 7.2) find little gain beyond this.
_MEMORY = 10
# Armijo's condition: a step must bring this share of the fall that its slope promised.
_SUFFICIENT_FALL = 1e-4


class _Step(NamedTuple):
    """A move, how the gradient and the guess changed over it, and the curvature along it."""

    move: np.ndarray
    change: np.ndarray
    guess_change: np.ndarray
    curvature: float


def minimise(
    objective: Objective,
    start: np.ndarray,
    precondition: Preconditioner = np.positive,
    tolerance: float = 1e-9,
    max_steps: int = 500,
) -> tuple[np.ndarray, int]:
    """Return the lowest point found and the steps taken: `max_steps` if it has not converged.

    It stops when a Newton step promises to lower the objective by less than `tolerance`, or,
    after one step at least, when time is up.
    """
    point = start
    value, gradient = objective(point)
    guess = precondition(gradient)
    memory: deque[_Step] = deque(maxlen=_MEMORY)
    for steps in range(max_steps):
        checkpoint()
        direction = -_inverse_hessian_times(gradient, guess, memory)
        slope = float(np.vdot(gradient, direction))
        if -slope / 2 < tolerance or (steps and out_of_time()):
            return point, steps
        length = 1.0
        while True:
            move = length * direction
            new_value, new_gradient = objective(point + move)
            if new_value <= value + _SUFFICIENT_FALL * length * slope:
                break
            # Back off to the bottom of the parabola through what is known.
            bottom = -slope * length / (2 * (new_value - value - slope * length))
            length *= bottom if bottom > 0.1 else 0.1
            if not -slope * length > tolerance:  # only rounding error is left
                return point, steps
        new_guess, change = precondition(new_gradient), new_gradient - gradient
        if (curvature := float(np.vdot(move, change))) > 0:
            memory.append(_Step(move, change, new_guess - guess, curvature))
        point, value, gradient, guess = point + move, new_value, new_gradient, new_guess
    return point, max_steps


def _inverse_hessian_times(
    gradient: np.ndarray, guess: np.ndarray, memory: deque[_Step]
) -> np.ndarray:
    """The two-loop recursion: the guess, corrected by how the gradient changed over past moves."""
    rest, result, shares = gradient.copy(), guess.copy(), []
    for step in reversed(memory):
        shares.append(np.vdot(step.move, rest) / step.curvature)
        rest -= shares[-1] * step.change
        result -= shares[-1] * step.guess_change
    if memory:
        result *= memory[-1].curvature / abs(np.vdot(memory[-1].change, memory[-1].guess_change))
    for step, share in zip(memory, reversed(shares), strict=True):
        result += (share - np.vdot(step.change, result) / step.curvature) * step.move
    return result
