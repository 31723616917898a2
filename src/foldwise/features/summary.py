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
        if not isinstance(X, np.ndarray):
            mean, none = X.mean(axis=0), np.zeros(X.shape[1])
            deviation = np.sqrt(np.maximum((X**2).mean(axis=0) - mean**2, 0))
            low, high = X.min(axis=0).toarray(), X.max(axis=0).toarray()
            return cls(mean, deviation, low, high, none, none)
        blank = np.isnan(X)
        blanks = blank.sum(axis=0)
        mean = X.sum(axis=0, where=~blank) / np.maximum(rows - blanks, 1)
        centred = X - mean
        centred[blank] = 0
        deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / rows)
        low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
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
        far = np.full(len(kept), np.inf)
        low, high = (self.low[kept], self.high[kept]) if clipped else (-far, far)
        return Numbers(kept, self.mean[kept], low, high, self.shift[kept] * shifted)
