"""One column's cells as numbers, dates or text. The work is done once for each distinct value."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.dates import to_times
from foldwise.contest.numerals import (
    decimal_mark,
    is_ambiguous,
    is_blank,
    to_numbers,
    unclear_decimal,
)
from foldwise.contest.sheet import Sheet, as_strings, is_text
from foldwise.contest.threads import unlocked_property
from foldwise.errors import InputError

_TRUTH = pa.array(["false", "true"])


@dataclass
class Column:
    """`derived` keeps a step's result for each distinct value, from inference until encoding."""

    sheet: Sheet
    place: int
    day_first: bool | None = None
    derived: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.sheet.names[self.place]

    @unlocked_property
    def cells(self) -> pa.ChunkedArray:
        return self.sheet.cells(self.place)

    @unlocked_property
    def is_text(self) -> bool:
        return is_text(self.cells.type)

    @unlocked_property
    def _distinct(self) -> tuple[pa.Array, np.ndarray, np.ndarray, bool]:
        coded = self.cells.dictionary_encode(null_encoding="encode").combine_chunks()
        values = pc.utf8_trim_whitespace(as_strings(coded.dictionary))
        rows = np.asarray(
            coded.indices.fill_null(len(values)) if coded.null_count else coded.indices
        )
        # A column that came coded may have nulls, and may list values that no row has.
        counts = np.bincount(rows, minlength=len(values) + 1)
        used = counts > 0
        if used[-1] or not used[:-1].all():
            values = pa.concat_arrays([values, pa.array([""])]).filter(used)
            rows = (np.cumsum(used) - 1)[rows]
        rows = rows.astype(np.min_scalar_type(len(values)))
        return values, rows, counts[used], values.equals(coded.dictionary)

    @property
    def values(self) -> pa.Array:
        """The distinct cells, as text."""
        return self._distinct[0]

    @property
    def rows(self) -> np.ndarray:
        """Each row's place in `values`."""
        return self._distinct[1]

    @property
    def counts(self) -> np.ndarray:
        return self._distinct[2]

    @property
    def is_tidy(self) -> bool:
        """Whether `values` are the cells as written. If not, two of them may have become equal."""
        return self._distinct[3]

    def spread(self, by_value: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` with each row's entry of `by_value`."""
        by_value.astype(out.dtype, copy=False).take(self.rows, out=out, mode="clip")  # unbuffered

    @unlocked_property
    def blank(self) -> np.ndarray:
        return is_blank(self.values)

    @unlocked_property
    def value_numbers(self) -> np.ndarray:
        """`values` as numbers, NaN where they are not."""
        return to_numbers(self.values, self.sheet.reader.decimal)

    def numbers(self) -> np.ndarray:
        """Each row's number, NaN where blank. Integers keep their narrow type."""
        if self.is_text:
            truth = np.asarray(pc.index_in(pc.ascii_lower(self.values), _TRUTH), float)
            parsed = np.where(np.isnan(truth), self.value_numbers, truth)
            self.refuse(
                np.isnan(parsed) & ~self.blank,
                "is not a number. Correct it or leave it blank; if the column holds categories, "
                f"pass --categorical {self.name!r}",
            )
            for mark in self.sheet.reader.unclear_marks:
                odd = is_ambiguous(self.values, mark)
                if odd.any() and decimal_mark(self.values) != ".":
                    raise unclear_decimal(*self._first(odd))
            numbers = parsed[self.rows]
        else:
            numbers = np.asarray(self.cells.to_numpy())
        if numbers.dtype.kind == "f" and np.isinf(numbers).any():
            raise InputError(
                f"{self.sheet.where(int(np.isinf(numbers).argmax()), self.place)}: the number is "
                "infinite. Make it finite or leave it blank."
            )
        return numbers

    @unlocked_property
    def value_times(self) -> pd.DatetimeIndex:
        """`values` as dates, NaT where blank."""
        times, unread = to_times(self.values, self.day_first)
        self.refuse(
            unread,
            "is not a date in the training file's form. Correct it or leave it blank; pass "
            f"--day-first or --no-day-first for its order, or --categorical {self.name!r}",
        )
        return times

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        """Stop at the first row that holds one of the `wrong` values."""
        if wrong.any():
            where, value = self._first(wrong)
            raise InputError(f"{where}: {value[:60]!r} {cause}.")

    def _first(self, chosen: np.ndarray) -> tuple[str, str]:
        row = int(chosen[self.rows].argmax())
        return self.sheet.where(row, self.place), self.values[self.rows[row]].as_py()
