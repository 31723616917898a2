"""A table as its file holds it: first its header, then its rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.limits import check_limit
from foldwise.reading.spelling import listed, places_by_key, text_key

if TYPE_CHECKING:
    from scipy import sparse

CHUNK_CELLS = 16_000_000  # at 8 bytes each until a chunk's small integers are narrowed


class TableFile(ABC):
    """An opened table: its header is known, and its rows are not yet read."""

    name: str
    names: list[str]
    has_header = True
    is_typed = False  # whether numbers are stored as numbers, and so have no spelling
    decimal: str | None = None  # as given, or as the first rows prove
    unclear_marks = ""
    index_name: str | None = None  # of the column that was a DataFrame's index

    @abstractmethod
    def chunks(self, text: Collection[int], rows: int) -> Iterator[Sheet]:
        """About `rows` rows at a time. The columns at the places `text` keep their spelling."""

    def position(self, row: int) -> str:
        return f"row {row + 1}"

    def read(self, text: Collection[int] = ()) -> Sheet:
        sheets = []
        for sheet in self.chunks(text, max(CHUNK_CELLS // len(self.names), 1)):
            sheets.append(sheet)
            check_limit(self.name, "rows", sum(map(len, sheets)))
        whole = stacked(sheets)
        # A word far down a column of numbers: the cells above it have lost their spelling.
        mixed = {
            place
            for place, kind in enumerate(whole.frame.dtypes.sort_index())
            if kind.kind not in "iuf" and not pd.api.types.is_string_dtype(whole.frame[place])
        }
        return self.read({*text, *mixed}) if mixed and not self.is_typed else whole

    def read_text(self) -> Sheet:
        """Every row but the empty ones, with no cell made a number."""
        return self.read(range(len(self.names))).without_empty_rows()

    def no_rows(self) -> InputError:
        return InputError(f"{self.name}: has a header but no rows. Check that it was saved whole.")

    @cached_property
    def keys(self) -> list[str]:
        return [text_key(name) for name in self.names]

    @cached_property
    def places_by_key(self) -> dict[str, list[int]]:
        return places_by_key(self.keys)

    def find(self, name: str) -> int | None:
        """The place of the column called `name`; in a file with no header, its number will do."""
        key = text_key(name if self.has_header or not name.isdigit() else f"column {name}")
        places = self.places_by_key.get(key, [])
        exact = [place for place in places if self.names[place] == name]
        if len(exact or places) > 1:
            raise InputError(f"{self.name}: several columns are called {name!r}. Rename them.")
        return next(iter(exact or places), None)

    def places(self, names: Iterable[str | None]) -> set[int]:
        """The places of those of `names` that the file has."""
        return {place for name in names if name and (place := self.find(name)) is not None}

    def require(self, name: str, option: str) -> int:
        place = self.find(name)
        if place is None:
            close = get_close_matches(name, self.names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(self.names)}."
            raise InputError(f"{self.name}: no column {name!r}, which {option} names. {hint}")
        return place


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows of a file. `frame` labels its columns by their places, and its rows by theirs.

    A LIBSVM file has its labels as the only column, and the rest in `matrix`. `row_names` is a
    pandas index that has no name but is more than 0, 1, 2.
    """

    file: TableFile
    frame: pd.DataFrame
    matrix: sparse.csr_array | None = None
    row_names: np.ndarray | None = None
    _columns: dict[int, Column] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> list[str]:
        return self.file.names

    def column(self, place: int) -> Column:
        if place not in self._columns:
            file, index = self.file, self.frame.index
            self._columns[place] = Column(
                self.names[place],
                self.frame[place],
                file.name,
                lambda row: file.position(int(index[row])),
                file.decimal,
                file.unclear_marks,
                file.is_typed,
            )
        return self._columns[place]

    def text(self, place: int) -> np.ndarray:
        """A column as str without its padding; a blank is ""."""
        return self.column(place).text

    def where(self, row: int, place: int | None = None) -> str:
        if place is None:
            return f"{self.file.name}, {self.column(0).position(row)}"
        return self.column(place).where(row)

    def take(self, rows: np.ndarray | slice) -> Sheet:
        matrix = None if self.matrix is None else self.matrix[rows]
        row_names = None if self.row_names is None else self.row_names[rows]
        return Sheet(self.file, self.frame.iloc[rows], matrix, row_names)

    def with_text(self, places: Iterable[int]) -> Sheet:
        """These rows, read again if pandas has made numbers of cells whose spelling is needed."""
        parsed = {place for place in places if not self.column(place).is_text}
        if self.file.is_typed or not parsed:
            return self
        text = parsed | {at for at in range(len(self.names)) if self.column(at).is_text}
        return replace(self, frame=self.file.read(text).frame.loc[self.frame.index])

    @cached_property
    def is_empty(self) -> np.ndarray:
        """(rows,) marks on the lines of nothing but separators."""
        empty = np.full(len(self), not self.file.is_typed)
        for place in range(len(self.names)):
            if not empty.any():
                break
            cells = self.frame[place][empty]
            is_text = cells.dtype.kind == "O"
            empty[empty] = cells.astype(str).str.strip() == "" if is_text else cells.isna()
        return empty

    def without_empty_rows(self) -> Sheet:
        return self.take(~self.is_empty) if self.is_empty.any() else self


def stacked(sheets: list[Sheet]) -> Sheet:
    first = sheets[0]
    if len(sheets) == 1:
        return first
    matrices = [sheet.matrix for sheet in sheets if sheet.matrix is not None]
    row_names = [sheet.row_names for sheet in sheets if sheet.row_names is not None]
    return Sheet(
        first.file,
        pd.concat([sheet.frame for sheet in sheets]),
        stacked_matrices(matrices) if matrices else None,
        np.concatenate(row_names) if row_names else None,
    )


def stacked_matrices(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    from scipy import sparse  # slow to import, and only LIBSVM text needs it

    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)
    return sparse.vstack(matrices, format="csr")
