"""The shape that an entry must have, and writing one."""

from dataclasses import dataclass, field
from typing import BinaryIO, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_DIGITS = 9


@dataclass(frozen=True)
class EntryShape:
    """`labels` spells each class. A per-class entry has `column_classes`: each column's class,
    or -1 for one that training never saw. If it is empty, the columns are in class order.
    """

    id_column: str
    columns: list[str]
    labels: list[str]
    kind: Literal["label", "probability", "per-class"]
    column_classes: list[int] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [self.id_column, *self.columns]

    def frame(self, ids: pa.Array, probabilities: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
        """The entry with the values that `write` writes; labels and ids are text."""
        columns = map(np.array, [pa.array(ids), *self._values(probabilities, labels)])
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.header, axis=1)

    def write(
        self,
        stream: BinaryIO,
        ids: pa.Array,
        probabilities: np.ndarray,
        labels: np.ndarray,
        header: bool = True,
    ) -> None:
        if header:
            stream.write(
                ",".join(csv_cells(np.array(self.header, object)).to_pylist()).encode() + b"\n"
            )
        if len(ids):
            cells = map(csv_cells, [ids, *self._values(probabilities, labels)])
            rows = pc.binary_join_element_wise(*cells, ",")
            whole = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
            stream.write(whole[0].as_buffer().to_pybytes() + b"\n")

    def _values(self, probabilities: np.ndarray, labels: np.ndarray) -> list[np.ndarray | pa.Array]:
        if self.kind == "label":
            return [pa.array(self.labels).take(labels)]
        places = [1] if self.kind == "probability" else self.column_classes
        return [
            _rounded(probabilities[:, place]) if place >= 0 else np.zeros(len(probabilities))
            for place in places or range(len(self.columns))
        ]


def _rounded(probabilities: np.ndarray) -> np.ndarray:
    """To nine significant digits, down to 1e-14: powers of ten are exact only up to 1e22."""
    values = np.asarray(probabilities, float)
    zeros = np.searchsorted(-(10.0 ** -np.arange(1, 14)), -values)
    scale = np.array([float(10**power) for power in range(_DIGITS, 23)])[zeros]
    return np.asarray(np.rint(values * scale) / scale)


def csv_cells(values: np.ndarray | pa.Array) -> pa.Array:
    """CSV cells, quoted only where they must be."""
    text = pa.array(values).cast(pa.string())
    written = bytes(text.buffers()[2] or b"")  # one search of all the cells is far quicker
    if not any(mark in written for mark in b'",\r\n'):
        return text
    special = pc.match_substring_regex(text, '[",\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)
