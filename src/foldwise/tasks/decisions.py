"""Decisions: from one target's estimates to the answers that its metric wants.

A metric offers options, made from some rows' `y` and estimates. The first is the usual one;
training/deciding.py tries the others out of fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class AsTheyAre:
    def apply(self, estimates: np.ndarray) -> np.ndarray:
        return estimates


@dataclass(frozen=True)
class Likeliest:
    """The class with the greatest probability times its own factor.

    For two classes, the factors (t, 1 - t) are the threshold t.
    """

    factors: np.ndarray

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        if len(self.factors) == 2:
            return (estimates[:, 1] > self.factors[0] / self.factors.sum()).astype(np.intp)
        return (estimates * self.factors).argmax(axis=1)


@dataclass(frozen=True)
class Priors:
    """Bayes' rule for other class shares: each probability times its factor, scaled to sum to 1."""

    factors: np.ndarray

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        weighted = estimates * self.factors
        return weighted / weighted.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class TopClasses:
    count: int

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        return np.argsort(-estimates, axis=1, kind="stable")[:, : self.count]


@dataclass(frozen=True)
class Cuts:
    """An estimate's grade is the number of `cuts` below it."""

    cuts: np.ndarray

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.cuts, estimates)


@dataclass(frozen=True)
class Rescaled:
    factor: float

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        return estimates * self.factor


Decision = AsTheyAre | Likeliest | Priors | TopClasses | Cuts | Rescaled
Options = Callable[[np.ndarray, np.ndarray], Sequence[Decision]]


def decide(decisions: Sequence[Decision], estimates: np.ndarray) -> np.ndarray:
    """The answers, given a decision for each target."""
    if len(decisions) == 1:
        return decisions[0].apply(estimates)
    return np.stack([one.apply(estimates[:, t]) for t, one in enumerate(decisions)], axis=1)


def as_they_are(y: np.ndarray, estimates: np.ndarray) -> list[Decision]:
    return [AsTheyAre()]


def class_factors(y: np.ndarray, estimates: np.ndarray) -> list[Decision]:
    """Thresholds, or factors that trade accuracy for balance. The mildest come first."""
    counts = np.maximum(estimates.sum(axis=0), 1)  # those expected, so that no label has a say
    if len(counts) > 2:
        return [Likeliest(counts**-power) for power in np.linspace(0, 1.2, 13)]
    # A very rare class needs thresholds near its own share, which may be below 0.01.
    odds = counts[1] / counts[0] * np.geomspace(0.25, 4, 9)
    thresholds = np.concatenate([THRESHOLDS, odds / (1 + odds)])
    thresholds = thresholds[np.argsort(np.abs(thresholds - 0.5), kind="stable")]
    return [Likeliest(np.array([threshold, 1 - threshold])) for threshold in thresholds]


def even_priors(y: np.ndarray, estimates: np.ndarray) -> list[Decision]:
    return [Priors(1 / np.maximum(np.bincount(y, minlength=estimates.shape[1]), 1))]


def top_classes(count: int) -> Options:
    return partial(_top_classes, count)


def ordinal_cuts(y: np.ndarray, estimates: np.ndarray) -> list[Decision]:
    """Kappa is highest when the answers are spread as widely as the truth, so estimates are
    stretched to that spread and then rounded. The other options cut at the grades' own shares,
    or stretch less or more. Freer cuts than these overfit the rare grades.
    """
    halfway = np.arange(y.max()) + 0.5
    squeeze = estimates.std() / y.std() if y.std() and estimates.std() else 1.0

    def stretched(by: float) -> Cuts:
        return Cuts(estimates.mean() + (halfway - y.mean()) * squeeze / by)

    at_shares = Cuts(np.quantile(estimates, np.cumsum(np.bincount(y))[:-1] / len(y)))
    return [stretched(1), at_shares, *map(stretched, (0.9, 1.1, 0.8, 1.2))]


def rescalings(y: np.ndarray, estimates: np.ndarray) -> list[Decision]:
    """A percentage error costs more above the truth than below it, so less than the median pays."""
    return [Rescaled(float(factor)) for factor in (*np.geomspace(1, 0.2, 33), 1.05, 1.1)]


def _top_classes(count: int, y: np.ndarray, estimates: np.ndarray) -> list[Decision]:
    return [TopClasses(count)]
