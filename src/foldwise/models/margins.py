"""Softmax losses that ask for a margin of angle: L-softmax and A-softmax (Liu et al. 2016, 2017).

A class's score is w . x = |w| |x| cos(angle), where x is the last hidden layer. In training, the
true class is scored as if its angle were m times as wide:

    |w| |x| psi(angle)      psi = (-1)^k cos(m angle) - 2 k,  where k = floor(m angle / pi)

so it has to lie m times nearer to win. A-softmax also holds every |w| at 1. Neither has a bias.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev

from foldwise.models.losses import Softmax
from foldwise.models.network import Network

MARGIN_LOSSES = ("l-softmax", "a-softmax")

# The whole margin from the start collapses x to 0. So the true class's score is a mixture, in which
# the margin's share grows over the first steps to 1 / (1 + lambda), with lambda = 5.
_FULL_SHARE, _GROWING_STEPS = 1 / 6, 100
# Dropout and ReLU can leave a row's x all 0.
_LEAST_LENGTH = 1e-6


@dataclass(frozen=True)
class Margin:
    m: int
    unit_weights: bool

    def value_and_gradients(
        self, x: np.ndarray, weights: np.ndarray, targets: np.ndarray, weight: np.ndarray, t: int
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The sum of each row's loss times its `weight` (rows, 1) at step t, and its gradients in
        `x` (rows, units) and in `weights` (units, classes).
        """
        share = _FULL_SHARE * min(t / _GROWING_STEPS, 1)
        w = self._used(weights)
        own = targets @ w.T  # each row's true class's w
        x_length, own_length = _length(x, axis=1), _length(own, axis=1)
        cosine = ((x * own).sum(axis=1, keepdims=True) / (x_length * own_length)).clip(-1, 1)
        psi, psi_slope = self._psi(cosine)
        # The true class loses |w| |x| gap.
        gap, gap_slope = share * (cosine - psi), share * (1 - psi_slope)
        scores = x @ w - targets * x_length * own_length * gap
        losses, by_score = Softmax().value_and_gradient(scores, targets)

        by_score = by_score * weight
        by_true = (by_score * targets).sum(axis=1, keepdims=True)
        by_lengths = gap - cosine * gap_slope
        by_x = by_score @ w.T - by_true * (by_lengths * own_length / x_length * x + gap_slope * own)
        by_own = -by_true * (by_lengths * x_length / own_length * own + gap_slope * x)
        by_w = x.T @ by_score + by_own.T @ targets
        if self.unit_weights:  # only turning a weight vector changes anything
            by_w = (by_w - w * (by_w * w).sum(axis=0)) / _length(weights, axis=0)
        return float(losses @ weight[:, 0]), by_x, by_w

    def for_prediction(self, network: Network, outputs: int) -> Network:
        """Prediction has no margin. Two classes become one output, their difference."""
        last = self._used(network.weights[-1])
        last = np.diff(last) if outputs == 1 else last
        return Network([*network.weights[:-1], last], [*network.biases[:-1], 0 * last[0]])

    def _used(self, weights: np.ndarray) -> np.ndarray:
        return weights / _length(weights, axis=0) if self.unit_weights else weights

    def _psi(self, cosine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """psi, and its derivative in the cosine."""
        k = np.minimum(np.floor(self.m * np.arccos(cosine) / np.pi), self.m - 1)
        multiple = Chebyshev.basis(int(self.m))  # cos(m angle) as a polynomial in cos(angle)
        sign = 1 - 2 * (k % 2)
        psi, slope = sign * multiple(cosine) - 2 * k, sign * multiple.deriv()(cosine)
        return psi.astype(cosine.dtype), slope.astype(cosine.dtype)


def _length(vectors: np.ndarray, axis: int) -> np.ndarray:
    return np.maximum(np.linalg.norm(vectors, axis=axis, keepdims=True), _LEAST_LENGTH)
