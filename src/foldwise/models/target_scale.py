"""Standardising amounts, so that a model's penalties and rates suit targets of any size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.models.losses import Loss


@dataclass(frozen=True)
class TargetScale:
    """(outputs,) each. Targets that are 0s and 1s are left as they are."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, targets: np.ndarray, loss: Loss) -> Self:
        if not loss.fits_amounts:
            return cls(np.zeros(targets.shape[1]), np.ones(targets.shape[1]))
        deviation = targets.std(axis=0, dtype=float)
        return cls(targets.mean(axis=0, dtype=float), np.where(deviation > 0, deviation, 1))

    def apply(self, targets: np.ndarray) -> np.ndarray:
        return np.asfortranarray((targets - self.mean) / self.deviation, np.float32)

    def undo(self, scores: np.ndarray) -> np.ndarray:
        return scores * self.deviation + self.mean
