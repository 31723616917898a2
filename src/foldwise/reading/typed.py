"""Tables whose cells already have types: DataFrames and Parquet files."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.errors import InputError
from foldwise.reading.limits import check_limit
from foldwise.reading.sheet import Sheet, TableFile
from foldwise.reading.sources import File, damaged, open_bytes


class FrameFile(TableFile):
    is_typed = True
    _index: pd.Index | None = None  # of all the rows, if `_frame` holds only the header

    def __init__(self, frame: pd.DataFrame, name: str, decimal: str | None = None) -> None:
        self.name, self._frame, self.decimal = name, frame, decimal
        self.names = [str(column).strip() for column in _index_as_columns(frame[:0]).columns]
        self.index_name = str(frame.index.name).strip() if frame.index.name else None
        check_limit(name, "columns", len(self.names))
        if not self.names:
            raise InputError(f"{name}: has no columns. Check that it is the right table.")

    def chunks(self, text: Collection[int], rows: int) -> Iterator[Sheet]:
        first, is_counted = 0, self._is_counted()
        for frame in self._frames(rows):
            frame = _index_as_columns(frame)
            places = pd.RangeIndex(first, first + len(frame))
            plain = frame.set_axis(places).set_axis(range(len(self.names)), axis=1)
            row_names = None if is_counted else np.array(list(map(str, frame.index)), object)
            yield Sheet(self, plain, row_names=row_names)
            first += len(frame)
        if not first:
            raise self.no_rows()

    def _is_counted(self) -> bool:
        """Whether the index says nothing: it is 0, 1, 2, or has become columns."""
        index = self._frame.index if self._index is None else self._index
        return any(index.names) or (len(index) > 0 and index.equals(pd.RangeIndex(len(index))))

    def _frames(self, rows: int) -> Iterator[pd.DataFrame]:
        for first in range(0, len(self._frame), rows):
            yield self._frame.iloc[first : first + rows]


class ParquetFile(FrameFile):
    """`pandas.read_parquet` cannot read in chunks, so this calls the library beneath it."""

    def __init__(self, file: File, decimal: str | None) -> None:
        self._file = file
        with self._open() as parquet:
            schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
            self._index = _range_index(schema.pandas_metadata, rows)
            super().__init__(self._indexed(schema.empty_table().to_pandas(), 0), str(file), decimal)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet  # slow to import, and seldom needed

        with open_bytes(self._file) as stream:
            try:
                yield pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            except pa.ArrowException as error:
                raise damaged(self._file, error) from None

    def _frames(self, rows: int) -> Iterator[pd.DataFrame]:
        first = size = 0
        with self._open() as parquet:
            for batch in parquet.iter_batches(rows):
                size += batch.nbytes
                check_limit(self.name, "bytes unpacked", size)
                yield self._indexed(batch.to_pandas(), first)
                first += len(batch)

    def _indexed(self, frame: pd.DataFrame, first: int) -> pd.DataFrame:
        if self._index is None:
            return frame
        return frame.set_axis(self._index[first : first + len(frame)])


def _range_index(metadata: dict[str, Any] | None, rows: int) -> pd.RangeIndex | None:
    """An index that counts is saved only as its bounds. None if the index is saved as columns."""
    match (metadata or {}).get("index_columns", []):
        case [{"start": start, "stop": stop, "step": step, "name": name}]:
            index = pd.RangeIndex(start, stop, step, name=name)
            return index if len(index) == rows else pd.RangeIndex(rows)
        case []:
            return pd.RangeIndex(rows)
    return None


def _index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    named = [level for level in frame.index.names if level and level not in frame.columns]
    return frame.reset_index(named) if named else frame
