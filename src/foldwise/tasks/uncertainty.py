"""How much of a score is luck: a seeded, paired bootstrap.

Rows are dealt at random into blocks, and the blocks are resampled. Random blocks are as
independent as rows, so the spread is the same, but a resample costs the same at any size.
With no more rows than blocks this is the ordinary bootstrap.
"""

import numpy as np

from foldwise.tasks.formulas import Blocks
from foldwise.tasks.metrics import Metric, by_target

BLOCKS = 1000
RESAMPLES = 1000
LEVEL = 0.95
ROUNDING = 1e-12  # equal entries can differ by this much, as sums are taken in any order
# A metric without sums is called once a resample, so it gets fewer.
_CALLS = 200


class Bootstrap:
    """One set of resamples of `y`. All answers meet the same ones, so differences are paired.

    Rows that share one of the `units`, such as a group or a row scored twice, are not independent,
    and so are resampled together.
    """

    def __init__(
        self,
        metric: Metric,
        y: np.ndarray,
        seed: int = 0,
        weight: np.ndarray | None = None,
        units: np.ndarray | None = None,
    ) -> None:
        rng = np.random.default_rng(seed)
        unit = np.arange(len(y)) if units is None else np.unique(units, return_inverse=True)[1]
        count = int(unit.max()) + 1
        size = min(BLOCKS, count)
        self._metric, self._y, self._weight = metric, np.asarray(y), weight
        of_row = (rng.permutation(count) % size)[unit]
        self._blocks = Blocks(of_row, size, np.ones(len(y)) if weight is None else weight)
        draws = rng.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
        # (resamples, blocks): how often each block is drawn.
        self._counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) * 1.0

    def scores(self, answers: np.ndarray) -> np.ndarray:
        """The score on each resample."""
        return np.mean([self._of_one(*pair) for pair in by_target(self._y, answers)], axis=0)

    def _of_one(self, y: np.ndarray, answers: np.ndarray) -> np.ndarray:
        metric = self._metric
        if metric.tally is not None:
            return metric.formula(
                np.tensordot(self._counts, metric.tally(y, answers, self._blocks), 1)
            )
        scores = []
        for counts in self._counts[:_CALLS].astype(np.intp):
            rows = np.repeat(np.arange(len(y)), counts[self._blocks.of_row])
            weight = None if self._weight is None else self._weight[rows]
            try:
                scores.append(metric(y[rows], answers[rows], weight))
            except ValueError:  # a user's function may refuse a resample that lacks a class
                scores.append(np.nan)
        return np.array(scores)


def interval(scores: np.ndarray) -> tuple[float, float]:
    """The central 95% of one entry's resampled scores, or of two entries' differences."""
    defined = np.sort(scores[~np.isnan(scores)])
    if len(defined) == 0:
        return float("nan"), float("nan")
    tail = int(len(defined) * (1 - LEVEL) / 2)
    return float(defined[tail]), float(defined[-1 - tail])


def is_above(scores: np.ndarray, others: np.ndarray) -> bool:
    """Whether resampled scores exceed the others by more than luck could explain."""
    return interval(scores - others)[0] > ROUNDING


def within_noise(scores: np.ndarray, others: np.ndarray) -> bool:
    return not (is_above(scores, others) or is_above(others, scores))
