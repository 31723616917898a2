"""The quick way through for an entry with nothing to report, which most entries are."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.contest.shape import EntryShape
from foldwise.leaderboard.entry import in_class_order, matching_rows

_LARGEST = 1 << 28  # a larger file goes the long way, which enforces the limits


def read_flawless(path: Path, shape: EntryShape, ids: pa.Array) -> np.ndarray | None:
    """The prediction in the order of `ids`, or None if anything at all needs a closer look."""
    try:
        if path.suffix != ".csv" or not path.is_file() or path.stat().st_size > _LARGEST:
            return None
        data = path.read_bytes()
        if b'"' in data:
            return None
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1),
            # Cells are only compared with valid text or cast to numbers, so need no UTF-8 check.
            convert_options=pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(shape.header, pa.string())
            ),
        )
        if table.column_names != shape.header or len(table) != len(ids):
            return None
        own_ids, *columns = (column.chunk(0) for column in table.columns)
        prediction = (
            _labels(columns[0], shape) if shape.kind == "label" else _numbers(columns, shape)
        )
    except (OSError, ValueError):
        return None
    rows = matching_rows(own_ids, ids)
    return None if prediction is None or rows is None else prediction[rows]


def _labels(cells: pa.Array, shape: EntryShape) -> np.ndarray | None:
    classes = pc.index_in(cells, pa.array(shape.labels))
    return None if classes.null_count else np.asarray(classes)


def _numbers(columns: list[pa.Array], shape: EntryShape) -> np.ndarray | None:
    table = in_class_order([np.asarray(cells.cast(pa.float64())) for cells in columns], shape)
    in_range = table.min() >= 0 and table.max() <= 1
    return table if in_range and (table @ np.ones(table.shape[1])).min() > 0 else None
