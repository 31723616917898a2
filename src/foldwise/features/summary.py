"""Each number column's mean, spread and range over the rows given."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.contest.table import Table
from foldwise.features.terms import Numbers


@dataclass(frozen=True)
class Summary:
    """`shift` is the end of the range at which most rows lie, if they do, otherwise the mean."""

    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    shift: np.ndarray
    blanks: np.ndarray

    @classmethod
    def of(cls, table: Table) -> Self:
        X, rows = table.numbers, len(table)
        if isinstance(X, np.ndarray):
            low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
        else:
            low, high = X.min(axis=0).toarray(), X.max(axis=0).toarray()
        # Summed in units of a power of two near the greatest value, so no square overflows.
        unit = np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1].clip(-1000))
        if not isinstance(X, np.ndarray):
            X, none = X * (1 / unit), np.zeros(X.shape[1])
            mean = X.mean(axis=0)
            deviation = np.sqrt(np.maximum((X**2).mean(axis=0) - mean**2, 0))
            return cls(mean * unit, deviation * unit, low, high, none, none)
        blank, centred = np.isnan(X), X / unit
        blanks = blank.sum(axis=0)
        centred[blank] = 0
        mean = centred.sum(axis=0) / np.maximum(rows - blanks, 1)
        centred -= mean
        centred[blank] = 0
        mean, deviation = (
            mean * unit,
            np.sqrt(np.einsum("ij,ij->j", centred, centred) / rows) * unit,
        )
        shift = mean
        for end in (low, high):
            shift = np.where(2 * np.equal(X, end).sum(axis=0) > rows, end, shift)
        return cls(mean, deviation, low, high, shift, blanks)

    @property
    def varying(self) -> np.ndarray:
        return np.flatnonzero((self.low < self.high) & (self.deviation > 0))

    def numbers(self, *, clipped: bool, shifted: bool = True) -> Numbers:
        """The term of the columns that vary; a blank becomes the mean."""
        kept = self.varying
        # Even unclipped, a wild test value must not overflow a model's single precision.
        with np.errstate(over="ignore"):
            margin = 0 if clipped else 1e6 * self.deviation[kept]
            low, high = self.low[kept] - margin, self.high[kept] + margin
        return Numbers(kept, self.mean[kept], low, high, self.shift[kept] * shifted)
