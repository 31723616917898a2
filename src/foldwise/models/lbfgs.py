"""The full-batch solver: L-BFGS, started from a guess at the inverse Hessian."""

from collections import deque
from collections.abc import Callable

import numpy as np

from foldwise.cancellation import checkpoint

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Preconditioner = Callable[[np.ndarray], np.ndarray]

_MEMORY = 10


def minimise(
    objective: Objective,
    start: np.ndarray,
    precondition: Preconditioner = np.positive,
    tolerance: float = 1e-9,
    max_steps: int = 500,
) -> tuple[np.ndarray, int]:
    """Return the lowest point found and the steps taken: `max_steps` if it has not converged.

    It stops when a Newton step promises to lower the objective by less than `tolerance`.
    """
    point = start
    value, gradient = objective(point)
    memory: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    for steps in range(max_steps):
        checkpoint()
        direction = -_inverse_hessian_times(gradient, memory, precondition)
        slope = float(np.vdot(gradient, direction))
        if -slope / 2 < tolerance:
            return point, steps
        length = 1.0
        while True:
            new_value, new_gradient = objective(point + length * direction)
            if new_value <= value + 1e-4 * length * slope:
                break
            # Back off to the bottom of the parabola through what is known.
            bottom = -slope * length / (2 * (new_value - value - slope * length))
            length *= bottom if bottom > 0.1 else 0.1
            if not -slope * length > tolerance:  # only rounding error is left
                return point, steps
        move, change = length * direction, new_gradient - gradient
        if (bend := float(np.vdot(move, change))) > 0:
            memory.append((move, change, bend))
        point, value, gradient = point + move, new_value, new_gradient
    return point, max_steps


def _inverse_hessian_times(
    gradient: np.ndarray,
    memory: deque[tuple[np.ndarray, np.ndarray, float]],
    precondition: Preconditioner,
) -> np.ndarray:
    """The two-loop recursion: the guess, corrected by how the gradient changed over past moves."""
    vector = gradient.copy()
    shares = []
    for move, change, bend in reversed(memory):
        shares.append(np.vdot(move, vector) / bend)
        vector -= shares[-1] * change
    vector = precondition(vector)
    if memory:
        _, change, bend = memory[-1]
        vector *= bend / np.vdot(change, precondition(change))
    for (move, change, bend), share in zip(memory, reversed(shares), strict=True):
        vector += (share - np.vdot(change, vector) / bend) * move
    return vector
