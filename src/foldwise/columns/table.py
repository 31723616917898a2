"""The typed rows that features are made from."""

from dataclasses import dataclass
from typing import Any, Self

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

    Dense arrays are stored column by column, as files are typed and features are fitted.
    """

    numbers: np.ndarray | sparse.csr_array
    codes: np.ndarray
    columns: Columns

    def __post_init__(self) -> None:
        for name in ("numbers", "codes"):
            array = getattr(self, name)
            if isinstance(array, np.ndarray) and array.strides[0] != array.itemsize:
                object.__setattr__(self, name, np.asfortranarray(array))

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(_rows(self.numbers, rows), _rows(self.codes, rows), self.columns)


def _rows(array: Any, rows: np.ndarray | slice) -> Any:
    if isinstance(array, np.ndarray) and isinstance(rows, np.ndarray) and rows.dtype != bool:
        return array.T.take(rows, axis=1).T  # array[rows] would come out row by row
    return array[rows]
