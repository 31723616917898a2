"""How much of a score is luck: a seeded, paired bootstrap.

Rows are dealt at random into blocks, and the blocks are resampled. Random blocks are as
independent as rows, so the spread is the same, but a resample costs the same at any size.
With no more rows than blocks this is the ordinary bootstrap.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from foldwise.tasks.metrics import Metric

BLOCKS = 1000
RESAMPLES = 1000
LEVEL = 0.95
ROUNDING = 1e-12  # equal entries can differ by this much, as sums are taken in any order


class Bootstrap:
    """One set of resamples of `y`, on which any number of predictions can be scored."""

    def __init__(self, metric: Metric, y: np.ndarray, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        blocks = min(BLOCKS, len(y))
        self._metric, self._y = metric, np.asarray(y)
        self._block = rng.permutation(len(y)) % blocks
        draws = rng.integers(blocks, size=(RESAMPLES, blocks))
        draws += blocks * np.arange(RESAMPLES)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        self._weights = counts.astype(float)

    def tally(self, prediction: np.ndarray) -> np.ndarray:
        """The metric's sums in each block: all that `scores` needs of a prediction."""
        return self._metric.tally(self._y, np.asarray(prediction), self._block)

    def scores(self, tallies: Sequence[np.ndarray]) -> Iterator[tuple[float, np.ndarray]]:
        """Each entry's score on all the rows, and on each resample. One product serves them all."""
        if not tallies:
            return
        columns = [sums.reshape(len(sums), -1).T for sums in tallies]
        products = np.split(np.vstack(columns) @ self._weights.T, np.cumsum([*map(len, columns)]))
        for sums, product in zip(tallies, products, strict=False):
            resampled = np.moveaxis(product.reshape(*sums.shape[1:], RESAMPLES), -1, 0)
            yield float(self._metric.formula(sums.sum(0))), self._metric.formula(resampled)


def resampled_scores(
    metric: Metric, y: np.ndarray, predictions: Iterable[np.ndarray], seed: int = 0
) -> np.ndarray:
    """(entries, resamples). All entries meet the same resamples, so differences are paired."""
    bootstrap = Bootstrap(metric, y, seed)
    tallies = [bootstrap.tally(prediction) for prediction in predictions]
    return np.array([resampled for _, resampled in bootstrap.scores(tallies)])


def interval(scores: np.ndarray) -> tuple[float, float]:
    """The central 95% of one entry's resampled scores, or of two entries' differences."""
    defined = np.sort(scores[~np.isnan(scores)])
    if len(defined) == 0:
        return float("nan"), float("nan")
    tail = int(len(defined) * (1 - LEVEL) / 2)
    return float(defined[tail]), float(defined[-1 - tail])


def within_noise(scores: np.ndarray, others: np.ndarray) -> bool:
    """Whether luck could explain the gap between two entries' resampled scores."""
    low, high = interval(scores - others)
    return not (low > ROUNDING or high < -ROUNDING)
