"""A quick screen for new columns: which explain what the old ones, each alone, leave over?"""

from collections.abc import Sequence

import numpy as np

from foldwise.cancellation import checkpoint

_RANGES = 16
_SWEEPS = 2
_MOST_KEPT = 8
# In standard errors. A few dozen candidates do not reach it by luck.
_MIN_EVIDENCE = 5.0
_STEP = 0.5  # the share of a kept candidate's effect that is subtracted, to keep its copies out


class Leftovers:
    """What an additive model of the columns leaves of the targets. It is found by backfitting
    (Hastie and Tibshirani 1990): each column in turn takes its ranges' means out of the residuals.

    `strength` is the variance that each column took.
    """

    def __init__(self, X: np.ndarray, categorical: Sequence[int], targets: np.ndarray) -> None:
        self.residuals = np.array((targets - targets.mean(axis=0)).T, float)  # (outputs, rows)
        cells = [
            own.astype(np.intp) + 1 if index in categorical else _ranges(own)
            for index, own in enumerate(X.T)
        ]
        self.strength = np.zeros(len(cells))
        for _ in range(_SWEEPS):
            for index, cell in enumerate(cells):
                checkpoint()
                self.strength[index] += self._take_out(cell, _STEP)
        for cell in cells:
            self._take_out(cell, 1.0)

    def best(self, candidates: Sequence[np.ndarray]) -> list[int]:
        """The places of the candidates that explain most of the residuals, taken greedily."""
        cells = dict(enumerate(map(_ranges, candidates)))
        chosen: list[int] = []
        while len(chosen) < _MOST_KEPT:
            checkpoint()
            evidence = {place: self._evidence(cell) for place, cell in cells.items()}
            cells = {place: cells[place] for place in cells if evidence[place] > _MIN_EVIDENCE}
            if not cells:
                break
            chosen.append(max(cells, key=evidence.__getitem__))
            self._take_out(cells.pop(chosen[-1]), _STEP)
        return chosen

    def _take_out(self, cell: np.ndarray, share: float) -> float:
        rows, taken = np.bincount(cell), 0.0
        for residual in self.residuals:
            means = np.bincount(cell, residual) / (rows + 1)
            residual -= share * means[cell]
            taken += float(rows @ means**2)
        return taken

    def _evidence(self, cell: np.ndarray) -> float:
        """A chi-squared test that each range's mean residual is 0, in standard errors."""
        squares = sum(
            (np.bincount(cell, own) ** 2 / (np.bincount(cell, own**2) + 1e-12)).sum()
            for own in self.residuals
        )
        freedom = np.count_nonzero(np.bincount(cell)) * len(self.residuals)
        return float((squares - freedom) / (2 * freedom) ** 0.5)


def _ranges(values: np.ndarray) -> np.ndarray:
    """About equally filled; a blank joins the lowest."""
    marks = np.sort(values)[np.arange(1, _RANGES) * len(values) // _RANGES]
    return (values > marks[:, None]).sum(axis=0, dtype=np.uint8).astype(np.intp)
