"""The shape that an entry must have, and writing one."""

import csv
import io
from dataclasses import dataclass, field
from typing import BinaryIO, Literal

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.labels import match_labels
from foldwise.reading.spelling import common_prefix, text_key
from foldwise.tasks.metrics import Metric

_PROBABILITY_FORMAT, _AMOUNT_FORMAT = "%.9g", "%.12g"


@dataclass(frozen=True)
class EntryShape:
    """`labels` spells each class. A per-class entry has `column_classes`: each column's class,
    or -1 for one that training never saw. If it is empty, the columns are in class order.

    Any other entry has a column for each target. A ranking has `top` labels in a cell.
    """

    id_column: str
    columns: list[str]
    labels: list[str]
    kind: Literal["label", "probability", "per-class", "amount", "ranking"]
    column_classes: list[int] = field(default_factory=list)
    id_last: bool = False
    top: int = 0

    @property
    def header(self) -> list[str]:
        return [*self.columns, self.id_column] if self.id_last else [self.id_column, *self.columns]

    def write(
        self, stream: BinaryIO, ids: np.ndarray, values: np.ndarray, header: bool = True
    ) -> None:
        """`values` are answers as tasks/metrics.py lays them out."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows([self.header] if header else [])
        writer.writerows(zip(*self._with_ids(ids, self._cells(values)), strict=True))
        stream.write(text.getvalue().encode())

    def frame(self, ids: np.ndarray, values: np.ndarray) -> pd.DataFrame:
        """The entry with the values that `write` writes; labels and ids are text."""
        kind = object if self.kind in ("label", "ranking") else float
        columns = self._with_ids(ids, [np.array(cells, kind) for cells in self._cells(values)])
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.header, axis=1)

    def _with_ids(self, ids: np.ndarray, columns: list) -> list:
        return [*columns, ids] if self.id_last else [ids, *columns]

    def _cells(self, values: np.ndarray) -> list[list[str]]:
        """The text of each column but the ids."""
        labels, size = np.array(self.labels, object), (len(values), len(self.columns))
        if self.kind == "ranking":
            return [[" ".join(row) for row in labels[values]]]
        if self.kind == "label":
            return list(labels[values.reshape(size)].T.tolist())
        if self.kind == "per-class" and self.column_classes:
            values = values[:, self.column_classes] * (np.array(self.column_classes) >= 0)
        elif self.kind == "probability":
            values = values[..., 1]
        form = _AMOUNT_FORMAT if self.kind == "amount" else _PROBABILITY_FORMAT
        return [[form % value for value in cells] for cells in values.reshape(size).T.tolist()]


def own_shape(id_name: str, names: list[str], classes: list[str], metric: Metric) -> EntryShape:
    """The entry that `metric` wants for the targets `names`, if no sample says otherwise."""
    if metric.wants == "amounts":
        return EntryShape(id_name, names, [], "amount")
    if metric.wants == "ranking":
        if spaced := [name for name in classes if len(name.split()) > 1]:
            raise InputError(
                f"{metric.name} puts several labels in a cell with spaces between them, so the "
                f"label {spaced[0]!r} would read as two. Spell it with _ in the training file."
            )
        return EntryShape(id_name, names, classes, "ranking", top=metric.top)
    if metric.wants != "probabilities":
        return EntryShape(id_name, names, classes, "label")
    if len(classes) == 2:
        return EntryShape(id_name, names, classes, "probability")
    return EntryShape(id_name, classes, classes, "per-class", list(range(len(classes))))


def class_columns(names: list[str], classes: list[str]) -> list[int] | None:
    """Each column's class, or -1; None unless every class has one. Class_1 may stand for 1."""
    for cut in range(len(common_prefix(names)) + 1):
        endings = [name[cut:] for name in names]
        as_names = list(map(text_key, classes)), list(map(text_key, endings))
        for places in (match_labels(classes, endings), match_labels(*as_names)):
            if sorted(places[places >= 0]) == list(range(len(classes))):
                return list(places.tolist())
    return None
