"""What one boosted tree gets to see: some of the rows, some of the features, and a few outputs."""

import numpy as np

from foldwise.models.trees.histograms import CAPACITY, pack
from foldwise.models.trees.kernel import kernel, unsigned

_MIN_FEATURES = 3  # with fewer, a tree could hardly find an interaction
_FLOOR = 0.1  # of the mean gain: the credit of a feature that has gained nothing yet
_TINY = 1e-30  # keeps a division finite in single precision


@kernel
def sample_rows(
    gradient: np.ndarray, hessian: np.ndarray, share: float, draws: np.ndarray, packed: np.ndarray
) -> tuple[np.ndarray, float]:
    """Minimal variance sampling (Ibragimov and Gusev 2019) of at most about `share` of the rows.

    A row's chance grows with its gradient, and it is weighted by one over that chance, so every
    sum stays right on average while well-predicted rows are mostly skipped.

    `gradient` and `hessian` are (outputs, rows), and `draws` are uniform. Fills `packed` for the
    rows drawn. Returns them, and what a packed 1 stands for.
    """
    outputs, count = unsigned(gradient.shape[0]), unsigned(gradient.shape[1])
    size = np.zeros(count, np.float32)
    for output in range(outputs):
        for row in range(count):
            size[row] += gradient[output, row] ** 2 + hessian[output, row] ** 2
    total = _TINY
    for row in range(count):
        size[row] = np.sqrt(size[row])
        total += size[row]
    # A row of this size or more is sure to be drawn.
    sure = np.float32(max(total / (share * count), _TINY) if share < 1 else _TINY)

    rows = np.empty(count, np.uint32)
    drawn = unsigned(0)
    for row in range(count):
        rows[drawn] = row
        drawn += unsigned(draws[row] * sure < size[row])
    rows = rows[:drawn]

    # No weighted gradient or Hessian exceeds its row's weighted size.
    total = _TINY
    for row in rows:
        total += float(max(size[row], sure))
    unit = total / CAPACITY
    for output in range(outputs):
        for row in rows:
            weight = max(size[row], sure) / (size[row] * unit)
            packed[row * outputs + output] = pack(
                gradient[output, row] * weight, hessian[output, row] * weight
            )
    return rows, unit


def sample_features(gains: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Favours the features that have gained most so far, but never rules one out."""
    floor = _FLOOR * gains.sum() / len(gains)
    return _draw(gains + floor, max(round(share * len(gains)), _MIN_FEATURES), rng)


def sample_outputs(gradient: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The outputs to find splits on, so that many classes cost no more than a few (SketchBoost's
    random sampling; Iosipoi and Vakhrushev 2022). Favours those with most left to learn.
    """
    return _draw(np.vecdot(gradient, gradient), count, rng)


def _draw(squares: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Places in order, without replacement, with odds that are the roots of `squares`."""
    arrival = rng.standard_exponential(len(squares)) / np.sqrt(squares + _TINY)
    return np.sort(arrival.argsort()[:count]).astype(np.uintp)
