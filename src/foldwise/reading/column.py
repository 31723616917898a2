"""One column's cells as text, numbers or dates. The work is done once for each distinct value."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.numerals import is_blank, to_numbers


@dataclass(frozen=True, eq=False)
class Column:
    """`position(row)` names a row's line for a message.

    `decimal` is the file's mark, if it shows one. `unclear_marks` are those with which 1.234 or
    1,234 could otherwise mean two things there.
    """

    name: str
    cells: pd.Series
    file_name: str
    position: Callable[[int], str]
    decimal: str | None = None
    unclear_marks: str = ""
    is_typed: bool = False  # whether the cells came with their types, as from a DataFrame
    memo: dict[Any, Any] = field(default_factory=dict, init=False)  # of costly derived values

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def is_text(self) -> bool:
        return self.cells.dtype.kind not in "iuf"

    @cached_property
    def is_nested(self) -> bool:
        """Whether the cells are lists, records or bytes, as Parquet allows."""
        if self.cells.dtype != object or (first := self.cells.dropna()).empty:
            return False
        return pd.api.types.is_list_like(first.iloc[0]) or isinstance(first.iloc[0], bytes)

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        try:
            rows, cells = pd.factorize(self.cells)
        except TypeError:
            rows, cells = pd.factorize(self.cells.map(str, na_action="ignore"))
        spelt = cells.to_numpy(object)
        is_tidy = cells.inferred_type == "string" and cells.str.strip().equals(cells)
        if is_tidy and (rows >= 0).all():
            return spelt, rows.astype(np.min_scalar_type(len(spelt)))
        blank = [""] if (rows < 0).any() else []
        merged, values = pd.factorize(np.array([*map(spell, spelt), *blank], object))
        return values, merged.astype(np.min_scalar_type(len(values)))[rows]

    @property
    def values(self) -> np.ndarray:
        """The distinct cells, as text without its padding. A missing one is ""."""
        return self._distinct[0]

    @property
    def rows(self) -> np.ndarray:
        """Each row's place in `values`."""
        return self._distinct[1]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.rows)

    @cached_property
    def text(self) -> np.ndarray:
        """(rows,) of str."""
        return self.values[self.rows]

    @cached_property
    def blank(self) -> np.ndarray:
        """Which of `values` would mean "no value" among numbers."""
        return is_blank(self.values)

    @cached_property
    def value_numbers(self) -> np.ndarray:
        """`values` as numbers, NaN where they are not."""
        return to_numbers(self.values, self.decimal)

    @cached_property
    def is_fraction(self) -> np.ndarray:
        """Which of `values` are numbers that are not whole."""
        return np.asarray(np.floor(self.value_numbers) < self.value_numbers)

    def share(self, chosen: np.ndarray) -> float:
        """The share of the filled cells that hold one of the `chosen` values."""
        filled = ~self.blank
        return float(self.counts @ (chosen & filled) / max(self.counts @ filled, 1))

    def take(self, rows: np.ndarray) -> "Column":
        """The cells at `rows`, and a blank where that is -1."""
        cells = self.cells.reset_index(drop=True).reindex(rows)
        return replace(self, cells=cells, position=lambda row: self.position(rows[row]))

    def where(self, row: int) -> str:
        """'train.csv, line 7, column 'Age''. It reads the file again."""
        return f"{self.file_name}, {self.position(row)}, column {self.name!r}"

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        """Stop at the first row that holds one of the `wrong` values."""
        if wrong.any():
            row = int(wrong[self.rows].argmax())
            raise InputError(f"{self.where(row)}: {self.values[self.rows[row]][:60]!r} {cause}.")


def spell(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, pd.Timedelta):
        return str(cell.asm8.astype(int))
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))  # blanks make floats of whole numbers
    return str(cell)
