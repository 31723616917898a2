"""Losses: each one's value, gradient, Hessian, best constant and link.

`scores` is a model's raw output, (rows, ..., outputs), and `targets` broadcasts against it. Middle
axes let several models be trained side by side. A Hessian is given by its diagonal.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

Pair = tuple[np.ndarray, np.ndarray]

# Keeps the logarithm of a probability finite.
_LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True)
class Loss:
    fits_amounts: ClassVar[bool] = False
    """Whether the targets are on a scale of their own, and so want standardising."""

    def value_and_gradient(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        """Each row's loss, summed over outputs, and its derivative in each score."""
        raise NotImplementedError

    def gradient_and_hessian(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        raise NotImplementedError

    def best_constant(self, targets: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        """The scores (outputs,) with the least loss, if every row must get the same."""
        return self.link(np.average(targets.astype(float), axis=0, weights=weight))

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """The inverse link: from scores to probabilities or amounts."""
        return scores

    def link(self, predictions: np.ndarray) -> np.ndarray:
        return predictions

    def dispersion(self, mean_loss: float) -> float:
        """What the loss must be divided by to be a negative log likelihood."""
        return 1.0

    def mean(
        self, scores: np.ndarray, targets: np.ndarray, weight: np.ndarray | None = None
    ) -> float:
        values = self.value_and_gradient(scores, targets)[0]
        return float(np.average(values.astype(float), weights=weight))


@dataclass(frozen=True)
class Logistic(Loss):
    """One sigmoid an output: two classes, or several yes/no targets.

    p = 1 / (1 + exp(-s))      loss = log(1 + exp(s)) - t s      gradient = p - t
    """

    def value_and_gradient(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        p = self.predict(scores)
        softplus = np.maximum(scores, 0) - np.log(np.maximum(p, 1 - p))  # cannot overflow
        return (softplus - targets * scores).sum(axis=-1), p - targets

    def gradient_and_hessian(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        p = self.predict(scores)
        return p - targets, p * (1 - p)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-np.maximum(scores, -80)))  # exp(89) overflows single precision

    def link(self, predictions: np.ndarray) -> np.ndarray:
        p = np.clip(predictions, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY, dtype=float)
        return np.log(p / (1 - p))


@dataclass(frozen=True)
class Softmax(Loss):
    """One output a class.

    p = exp(s) / sum(exp(s))      loss = log(sum(exp(s))) - s[true class]      gradient = p - t
    """

    def value_and_gradient(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        scores = np.asfortranarray(scores)
        p = self.predict(scores)
        log_sum = scores.max(axis=-1) - np.log(p.max(axis=-1))  # the likeliest class gives it
        return log_sum - (targets * scores).sum(axis=-1), p - targets

    def gradient_and_hessian(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        p = self.predict(scores)
        return p - targets, p * (1 - p)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        scores = np.asfortranarray(scores)  # numpy reduces a short axis fastest when outermost
        powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return powers / powers.sum(axis=-1, keepdims=True)

    def link(self, predictions: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(predictions, _LEAST_PROBABILITY, dtype=float))


@dataclass(frozen=True)
class Squared(Loss):
    """Fits the mean.      loss = (s - t)^2 / 2      gradient = s - t"""

    fits_amounts = True

    def value_and_gradient(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        residual = scores - targets
        return (residual**2).sum(axis=-1) / 2, residual

    def gradient_and_hessian(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        residual = scores - targets
        return residual, np.ones_like(residual)

    def dispersion(self, mean_loss: float) -> float:
        return 2 * mean_loss  # the Gaussian's variance


@dataclass(frozen=True)
class Absolute(Loss):
    """Fits the median. The corner is rounded over `smoothing`, in standardised targets' units.

    loss = sqrt(r^2 + smoothing^2), where r = s - t      gradient = r / loss

    The true Hessian is nearly 0 away from the corner, so Newton steps would overshoot. In its place
    stands 1 / loss, the curvature of the parabola above the loss (reweighted least squares).
    """

    fits_amounts = True

    smoothing: float = 0.05

    def value_and_gradient(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        residual = scores - targets
        size = np.sqrt(residual**2 + self.smoothing**2)
        return size.sum(axis=-1), residual / size

    def gradient_and_hessian(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        residual = scores - targets
        hessian = 1 / np.sqrt(residual**2 + self.smoothing**2)
        return residual * hessian, hessian

    def best_constant(self, targets: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        median = np.quantile(targets, 0.5, axis=0, weights=weight, method="inverted_cdf")
        return median.astype(float)

    def dispersion(self, mean_loss: float) -> float:
        return mean_loss  # the Laplace distribution's scale


@dataclass(frozen=True)
class Hinge(Loss):
    """Each class against the rest.      loss = max(0, 1 - sign * s), where sign = 2 t - 1"""

    def value_and_gradient(self, scores: np.ndarray, targets: np.ndarray) -> Pair:
        sign = 2 * targets - 1
        shortfall = np.maximum(1 - sign * scores, 0)
        return shortfall.sum(axis=-1), -sign * (shortfall > 0)


LOSSES: dict[str, Loss] = {
    "logistic": Logistic(),
    "softmax": Softmax(),
    "squared": Squared(),
    "absolute": Absolute(),
}
"""By the names that tasks and saved models use."""
