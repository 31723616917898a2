"""Each number column's mean, spread and range over the rows given."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.columns.table import Table
from foldwise.features.access import slabs
from foldwise.features.terms import Numbers

_LEAST_DEVIATION = 1e-304  # dividing by less would overflow


@dataclass(frozen=True)
class Statistics:
    """`shift` is the end of the range at which most rows lie, if they do, otherwise the mean."""

    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    shift: np.ndarray
    blanks: np.ndarray

    @classmethod
    def of(cls, table: Table) -> Self:
        X = table.numbers
        if isinstance(X, np.ndarray):
            return cls(*np.hstack([_of_dense(X[:, slab]) for slab in slabs(*X.shape)]))
        low, high = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
        unit = _unit(low, high)
        X, none = X * (1 / unit), np.zeros(X.shape[1])
        mean = X.mean(axis=0)
        deviation = np.sqrt(np.maximum((X**2).mean(axis=0) - mean**2, 0))
        return cls(mean * unit, deviation * unit, low, high, none, none)

    @property
    def varying(self) -> np.ndarray:
        return np.flatnonzero((self.low < self.high) & (self.deviation > _LEAST_DEVIATION))

    def numbers(self, *, clipped: bool, shifted: bool = True) -> Numbers:
        """The term of the columns that vary; a blank becomes the mean."""
        kept = self.varying
        # Even unclipped, a wild test value must not overflow a model's single precision.
        with np.errstate(over="ignore"):
            margin = 0 if clipped else 1e6 * self.deviation[kept]
            low, high = self.low[kept] - margin, self.high[kept] + margin
        return Numbers(kept, self.mean[kept], low, high, self.shift[kept] * shifted)


def _of_dense(X: np.ndarray) -> np.ndarray:
    """The fields of a Statistics, as rows."""
    low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
    unit = _unit(low, high)
    blank, centred = np.isnan(X), X * (1 / unit)
    blanks = np.count_nonzero(blank, axis=0)
    where = blank if blanks.any() else slice(0)
    centred[where] = 0
    mean = centred.sum(axis=0) / np.maximum(len(X) - blanks, 1)
    centred -= mean
    centred[where] = 0
    deviation = np.sqrt(np.vecdot(centred.T, centred.T) / len(X))
    shift = mean * unit
    for end in (low, high):
        shift = np.where(2 * np.count_nonzero(end == X, axis=0) > len(X), end, shift)
    return np.array([mean * unit, deviation * unit, low, high, shift, blanks])


def _unit(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A power of two near each column's greatest value. In that unit, no square overflows."""
    return np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1].clip(-1000))
