"""The readers of tables whose cells already have types: Parquet files and DataFrames."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.contest.ids import id_places
from foldwise.contest.limits import check_limit
from foldwise.contest.sheet import CODED_TEXT, Part, Reader, Sheet, as_strings
from foldwise.contest.sources import File, open_bytes
from foldwise.errors import InputError

_BLOCK_CELLS = 1 << 20


class TypedReader(Reader):
    def __init__(self, name: str, names: Iterable[object]) -> None:
        self.name, self.names = name, [str(column).strip() for column in names]
        check_limit(name, "columns", len(self.names))
        if not self.names:
            raise InputError(f"{name}: has no columns. Check that it is the right table.")
        self._block_rows = max(_BLOCK_CELLS // len(self.names), 4096)

    def _sheet(self, columns: Mapping[int, pa.Array], text: Collection[int]) -> Sheet:
        plain = {}
        for place, cells in columns.items():
            if cells.type == CODED_TEXT:
                plain[str(place)] = cells
                continue
            if pa.types.is_dictionary(cells.type):
                cells = cells.dictionary_decode()
            if pa.types.is_boolean(cells.type):
                cells = pa.array(["False", "True"]).take(cells.cast(pa.int8()))
            is_number = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
            try:
                if pa.types.is_float16(cells.type):
                    cells = cells.cast(pa.float32())
                plain[str(place)] = cells if is_number and place not in text else as_strings(cells)
            except pa.ArrowException:
                raise InputError(
                    f"{self.name}, column {self.names[place]!r}: holds {cells.type}, not numbers, "
                    "text or dates. Remove the column or flatten it."
                ) from None
        return Sheet(self, pa.table(plain))


class FrameReader(TypedReader):
    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        named = [level for level in frame.index.names if level and level not in frame.columns]
        self._frame = frame.reset_index(named) if named else frame  # ids are often the index
        super().__init__(name, self._frame.columns)

    def parts(self, text: Collection[int], only: Collection[int]) -> Iterator[Part]:
        for first in range(0, len(self._frame), self._block_rows):
            rows = self._frame.iloc[first : first + self._block_rows]
            columns = {
                place: _to_arrow(cells)
                for place, (_, cells) in enumerate(rows.items())
                if not only or place in only
            }
            yield partial(self._sheet, columns, text)


def _to_arrow(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = pd.Series(np.asarray(cells))
    if isinstance(getattr(cells.dtype, "categories", cells).dtype, pd.IntervalDtype):
        cells = cells.astype("str")  # the ranges of pd.cut are levels
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError):  # objects of several types
        array = pa.array(cells.astype("str"))
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


class ParquetReader(TypedReader):
    def __init__(self, file: File) -> None:
        self._file = file
        with self._open() as parquet:
            names, self._rows = parquet.schema_arrow.names, parquet.metadata.num_rows
        self._columns = [name for name in names if not name.startswith("__index_level_")]
        super().__init__(str(file), self._columns)

    @contextmanager
    def _open(self, coded: list[str] | None = None) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile  # slow to import, and seldom needed

        with open_bytes(self._file) as stream:
            try:
                yield ParquetFile(
                    stream, read_dictionary=coded, buffer_size=1 << 16, pre_buffer=False
                )
            except pa.ArrowException as error:
                raise OSError(error) from None

    def read(self, text: Collection[int] = (), only: Collection[int] = ()) -> Sheet:
        check_limit(self.name, "rows", self._rows)
        return super().read(text, only)

    def parts(self, text: Collection[int], only: Collection[int]) -> Iterator[Part]:
        size = 0
        names = {
            place: name for place, name in enumerate(self._columns) if not only or place in only
        }
        plain = set(id_places(self)).intersection(text)  # coding pays only where values repeat
        with self._open([name for place, name in names.items() if place not in plain]) as parquet:
            wanted = list(names.values())
            for batch in parquet.iter_batches(self._block_rows, columns=wanted, use_threads=False):
                size += batch.nbytes
                check_limit(self.name, "bytes unpacked", size)
                yield partial(self._sheet, dict(zip(names, batch.columns, strict=True)), text)
