"""Row losses, each with its derivative.

`scores` is (rows, ..., outputs): one output for two classes, otherwise one a class. `targets` holds
0s and 1s and broadcasts against it. Middle axes let several models be trained side by side.
"""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def targets_of(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Class indices (rows,) to targets (rows, outputs)."""
    classes = np.arange(1 if n_classes == 2 else 0, n_classes)
    return (y == classes[:, None]).T.astype(np.float32)


def prior_scores(targets: np.ndarray) -> np.ndarray:
    """The constant scores (outputs,) that predict each class's share."""
    share = np.clip(targets.mean(axis=0, dtype=float), 1e-12, 1 - 1e-12)
    return np.log(share / (1 - share) if len(share) == 1 else share)


def activate(scores: np.ndarray) -> np.ndarray:
    """The sigmoid of one output, or the softmax of several. No exponential can overflow."""
    if scores.shape[-1] == 1:
        return 1 / (1 + np.exp(-np.maximum(scores, -80)))
    scores = np.asfortranarray(scores)  # numpy reduces a short axis fastest when it is outermost
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores (rows, outputs) to probabilities (rows, classes)."""
    scores = scores.astype(float)
    if scores.shape[-1] == 1:
        return np.concatenate([activate(-scores), activate(scores)], axis=-1)
    return activate(scores)


def cross_entropy(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """loss = log(sum of exp(s)) - s[true class], and d loss / d s = p - t.

    With one output, the other class's score is 0.
    """
    scores = np.asfortranarray(scores)
    predicted = activate(scores)
    if scores.shape[-1] == 1:
        log_sum = np.maximum(scores, 0) - np.log(np.maximum(predicted, 1 - predicted))
        return (log_sum - targets * scores)[..., 0], predicted - targets
    # The likeliest class gives the sum without overflow: p = exp(s) / sum.
    log_sum = scores.max(axis=-1) - np.log(predicted.max(axis=-1))
    return log_sum - (targets * scores).sum(axis=-1), predicted - targets


def cross_entropy_derivatives(
    scores: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The slope p - t and the curvature p (1 - p) of cross-entropy in each score."""
    predicted = activate(scores)
    return predicted - targets, predicted * (1 - predicted)


def hinge(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """loss = max(0, 1 - sign * s), summed over outputs: each class against the rest."""
    sign = 2 * targets - 1
    shortfall = np.maximum(1 - sign * scores, 0)
    return shortfall.sum(axis=-1), -sign * (shortfall > 0)


def loss_and_accuracy(loss: Loss, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The means over rows, as (2, ...)."""
    if scores.shape[-1] == 1:
        right = ((scores > 0) == targets)[..., 0]
    else:
        right = scores.argmax(axis=-1) == targets.argmax(axis=-1)
    return np.array([loss(scores, targets)[0].mean(axis=0, dtype=float), right.mean(axis=0)])
