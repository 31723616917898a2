"""The typed rows that features are made from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

UNSEEN = -1


@dataclass(frozen=True)
class Columns:
    """Readable names for a table's columns, and each category's levels in sorted order."""

    numbers: list[str]
    categories: list[str]
    levels: list[list[str]]


@dataclass(frozen=True)
class Table:
    """`numbers` is (rows, numbers) float64, NaN where blank; CSR if the file was sparse.

    `codes` is (rows, categories) int32: a place in `columns.levels`, or UNSEEN for a level that
    the training file lacks. A blank is the level "".
    """

    numbers: np.ndarray | sparse.csr_array
    codes: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.numbers[rows], self.codes[rows], self.columns)
