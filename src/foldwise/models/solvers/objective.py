"""What every solver of a linear model minimises.

Solvers see w and b as one array, (features + 1, ..., outputs), with b in the last row.
"""

import numpy as np

from foldwise.models.losses import Loss
from foldwise.models.matrices import Matrix, transposed_times
from foldwise.models.solvers.design import Design


def linear_scores(X: Matrix | Design, parameters: np.ndarray) -> np.ndarray:
    """X w + b, as (rows, ..., outputs)."""
    flat = parameters.reshape(len(parameters), -1).astype(X.dtype, copy=False)
    return (X @ flat[:-1] + flat[-1]).reshape(X.shape[0], *parameters.shape[1:])


def objective(
    loss: Loss,
    X: Matrix | Design,
    targets: np.ndarray,
    weight: np.ndarray | None,
    penalty: np.ndarray,
    parameters: np.ndarray,
) -> tuple[float, np.ndarray]:
    """mean loss + penalty / 2 * |w|^2, and its gradient: X' (d loss / d scores) / n + penalty * w.

    The rows' `weight` has a mean of 1 over the whole data, of which X may be a batch.
    """
    rows, w = X.shape[0], parameters[:-1]
    losses, score_gradient = loss.value_and_gradient(linear_scores(X, parameters), targets)
    losses, score_gradient = losses.reshape(rows, -1), score_gradient.reshape(rows, -1)
    if weight is not None:
        losses, score_gradient = losses * weight[:, None], score_gradient * weight[:, None]
    pull = penalty * w
    gradient = np.empty_like(parameters)
    gradient[:-1] = transposed_times(X, score_gradient).reshape(w.shape) / rows + pull
    gradient[-1] = score_gradient.sum(axis=0, dtype=float).reshape(w.shape[1:]) / rows
    return float(losses.sum(dtype=float) / rows + np.vdot(pull, w) / 2), gradient
