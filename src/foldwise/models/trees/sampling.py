"""What one boosted tree gets to see: some rows, some features, and a mix of the outputs."""

import numpy as np

from foldwise.models.losses import Pair
from foldwise.models.trees.histograms import CAPACITY, pack
from foldwise.models.trees.kernel import kernel, summing, unsigned

_MIN_FEATURES = 3  # with fewer, a tree could hardly find an interaction
_MIXED_OUTPUTS = 4  # one alone gives splits that serve the others poorly
_FLOOR = 0.1  # of the mean gain: the credit of a feature that has gained nothing yet
_TINY = 1e-30  # keeps a division finite in single precision


@kernel
def sample_rows(
    gradient: np.ndarray, hessian: np.ndarray, share: float, draws: np.ndarray, packed: np.ndarray
) -> tuple[np.ndarray, float]:
    """Minimal variance sampling (Ibragimov and Gusev 2019) of at most about `share` of the rows.

    A row's chance grows with its gradient, and it is weighted by one over that chance, so every
    sum stays right on average while well-predicted rows are mostly skipped.

    `draws` are uniform. Fills `packed` for the rows drawn; returns them, and what a packed 1 means.
    """
    count = unsigned(len(gradient))
    size = np.empty(len(gradient), np.float32)
    for place in range(count):
        size[place] = np.sqrt(gradient[place] ** 2 + hessian[place] ** 2)
    # A row of this size or more is sure to be drawn.
    sure = np.float32(max(_sum(size) / (share * count), _TINY) if share < 1 else _TINY)

    rows = np.empty(len(gradient), np.uint32)
    drawn = unsigned(0)
    for place in range(count):
        rows[drawn] = place
        drawn += unsigned(draws[place] * sure < size[place])
    rows = rows[:drawn]

    # No weighted gradient or Hessian exceeds its row's weighted size.
    total = _TINY
    for row in rows:
        total += float(max(size[row], sure))
    unit = total / CAPACITY
    for row in rows:
        weight = max(size[row], sure) / (size[row] * unit)
        packed[row] = pack(gradient[row] * weight, hessian[row] * weight)
    return rows, unit


@summing
def _sum(values: np.ndarray) -> float:
    total = 0.0
    for place in range(unsigned(len(values))):
        total += values[place]
    return total


def sample_features(gains: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Favours the features that have gained most so far, but never rules one out."""
    floor = _FLOOR * gains.sum() / len(gains)
    return _draw(gains + floor, max(round(share * len(gains)), _MIN_FEATURES), rng)


def sketch(gradient: np.ndarray, hessian: np.ndarray, rng: np.random.Generator) -> Pair:
    """From (outputs, rows) to (rows,), so that splits cost no more for many outputs than for one.

    These are the derivatives along a random direction (as in SketchBoost; Iosipoi and Vakhrushev
    2022). It mixes a few outputs, favouring those with most left to learn.
    """
    if len(gradient) == 1:
        return gradient[0], hessian[0]
    outputs = _draw(np.vecdot(gradient, gradient), _MIXED_OUTPUTS, rng)
    direction = rng.standard_normal(len(outputs), np.float32)
    return direction @ gradient[outputs], direction**2 @ hessian[outputs]


def _draw(squares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Places in order, without replacement, with odds that are the roots of `squares`."""
    arrival = rng.standard_exponential(len(squares)) / np.sqrt(squares + _TINY)
    return np.sort(arrival.argsort()[:count]).astype(np.uintp)
