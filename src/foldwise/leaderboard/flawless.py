"""The quick way through for an entry with nothing to report, which most entries are."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.contest.lines import BLOCK_SIZE
from foldwise.contest.shape import EntryShape
from foldwise.contest.threads import run_all
from foldwise.leaderboard.entry import in_class_order, matching_rows

_LARGEST = 1 << 28  # a larger file goes the long way, which enforces the limits


class FlawlessReader:
    def __init__(self, shape: EntryShape, ids: pa.Array) -> None:
        self._shape, self._ids = shape, ids
        self._marks = "".join(shape.labels).encode()
        self._blank = np.empty(0, np.uint8)
        if shape.kind == "label" and all(len(label.encode()) == 1 for label in shape.labels):
            stream, first = io.BytesIO(), np.zeros(len(ids), int)
            shape.write(stream, ids, np.empty(0), first)
            if b'"' not in stream.getvalue():
                self._blank = np.frombuffer(stream.getvalue(), np.uint8)
        self._slots = np.flatnonzero(self._blank == ord("\n"))[1:] - 1

    def read(self, path: Path) -> np.ndarray | None:
        """The prediction in the contest's order, or None if anything needs a closer look."""
        with suppress(OSError, ValueError):
            if path.suffix == ".csv" and path.is_file() and path.stat().st_size <= _LARGEST:
                data = path.read_bytes()
                labels = self._compare(data)
                return self._parse(data) if labels is None else labels
        return None

    def _compare(self, data: bytes) -> np.ndarray | None:
        """With labels of one character, entries in order differ only in each row's last byte."""
        if not 0 < len(data) == len(self._blank):
            return None
        text = np.frombuffer(data, np.uint8).copy()
        classes = np.full(256, -1)
        classes[list(self._marks)] = range(len(self._marks))
        labels = classes.take(text[self._slots])
        text[self._slots] = self._marks[0]
        return labels if labels.min() >= 0 and np.array_equal(text, self._blank) else None

    def _parse(self, data: bytes) -> np.ndarray | None:
        start = data.find(b"\n") + 1
        header = data[:start].decode("utf-8-sig").rstrip("\r\n").split(",")
        if b'"' in data or header != self._shape.header:
            return None
        parts = run_all(partial(self._part, rows) for rows in _in_blocks(data, start))
        if not parts or any(values is None for _, values in parts):
            return None
        rows = matching_rows(pa.concat_arrays([ids for ids, _ in parts]), self._ids)
        return None if rows is None else np.concatenate([values for _, values in parts])[rows]

    def _part(self, rows: memoryview) -> tuple[pa.Array, np.ndarray | None]:
        shape = self._shape
        table = pyarrow.csv.read_csv(
            pa.BufferReader(rows),
            pyarrow.csv.ReadOptions(
                column_names=shape.header, use_threads=False, block_size=len(rows) + 1
            ),
            # Cells are only compared with valid text or cast to numbers, so need no UTF-8 check.
            convert_options=pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(shape.header, pa.string())
            ),
        )
        ids, *cells = (column.combine_chunks() for column in table.columns)
        return ids, _labels(cells[0], shape) if shape.kind == "label" else _numbers(cells, shape)


def _in_blocks(data: bytes, start: int) -> Iterator[memoryview]:
    while start < len(data):
        end = data.find(b"\n", start + BLOCK_SIZE) + 1 or len(data)
        yield memoryview(data)[start:end]
        start = end


def _labels(cells: pa.Array, shape: EntryShape) -> np.ndarray | None:
    classes = pc.index_in(cells, pa.array(shape.labels))
    return None if classes.null_count else np.asarray(classes)


def _numbers(columns: list[pa.Array], shape: EntryShape) -> np.ndarray | None:
    table = in_class_order([np.asarray(cells.cast(pa.float64())) for cells in columns], shape)
    in_range = table.min() >= 0 and table.max() <= 1
    return table if in_range and np.einsum("ij->i", table).min() > 0 else None
