"""An oof.csv or a predictions.csv, from a run or a notebook, lined up with the contest by id."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.contest.ids import INDEX_KEYS
from foldwise.contest.load import Contest
from foldwise.contest.shape import class_columns
from foldwise.errors import InputError
from foldwise.files import without_guard
from foldwise.reading.formats import read_text_table
from foldwise.reading.labels import match_labels
from foldwise.reading.spelling import text_key
from foldwise.tasks.task import Task

_LOG_MARGIN = 2.0  # below the least target: about a seventh of it
_FOLD_KEYS = ("fold", "kfold", "folds")
_NOT_PREDICTIONS = ("answer", "weight", "unit", *_FOLD_KEYS, *INDEX_KEYS)


class PredictionFile:
    """Of a row that was scored in several repeats, the first counts."""

    def __init__(self, path: Path, contest: Contest) -> None:
        if not path.is_file():
            raise InputError(
                f"{path}: no such file. A folder to blend needs oof.csv and predictions.csv, "
                "which a new run of `foldwise submit` writes."
            )
        self.path, self.task, self.sheet = path, contest.task, read_text_table(path, "utf-8")
        # An amount of 0 or less has no logarithm, and a far lower one would swamp the blend.
        is_logged = getattr(self.task, "log_offset", None) == 0
        self._least = self.task.targets(contest.y).min() - _LOG_MARGIN if is_logged else -np.inf
        self.names = [without_guard(name) for name in self.sheet.names]
        self._id_place = self._find(contest.shape.id_column, "id")
        if self._id_place is None:
            raise InputError(f"{path}: has no column called id. Add the rows' ids.")
        ids = pd.Index([without_guard(text) for text in self.sheet.text(self._id_place)])
        # An array of ids and predictions side by side turns the id 7 into 7.0.
        assert contest.test_ids is not None
        is_known = ids.isin(np.append(contest.train_ids, contest.test_ids))
        ids = ids.where(is_known, ids.str.removesuffix(".0"))
        self._first = np.flatnonzero(~ids.duplicated())
        self.ids = ids[self._first]

    def require_within(self, known: np.ndarray, source: str) -> None:
        if len(strangers := self.ids.difference(pd.Index(known))):
            raise InputError(
                f"{self.path}: the id {strangers[0]!r} is not in {source}. "
                "Blend predictions of the same rows."
            )

    def folds(self, ids: np.ndarray) -> np.ndarray | None:
        """Numbered in order of appearance, so that two files' names for them do not matter."""
        place = self._find(*_FOLD_KEYS)
        return None if place is None else pd.factorize(self.sheet.text(place)[self._rows(ids)])[0]

    def models(self, ids: np.ndarray, y: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Each model's predictions. A column that repeats the truth, `y`, is no model's."""
        rows, grouped = self._rows(ids), defaultdict(list)
        several = len(self.task.outputs) > 1
        for place, name in enumerate(self.names):
            model, colon, _ = name.partition(":")
            if place == self._id_place or text_key(model) in _NOT_PREDICTIONS:
                continue
            if y is None or not self._is_truth(place, rows, y):
                grouped["" if several and not colon else model].append(place)
        if y is not None and "label" in grouped and len(grouped) > 1:
            raise InputError(f"{self.path}: its labels are not this contest's. Check --contest.")
        models = {
            name: self._predictions(numeric, rows)
            for name, places in grouped.items()
            if (numeric := [place for place in places if self._has_numbers(place)])
        }
        return _as_one_model(models, self.task) or models

    def _find(self, *names: str) -> int | None:
        keys = list(map(text_key, self.names))
        return next((keys.index(key) for key in map(text_key, names) if key in keys), None)

    def _rows(self, ids: np.ndarray) -> np.ndarray:
        places = self.ids.get_indexer(pd.Index(ids))
        if (places < 0).any():
            raise InputError(
                f"{self.path}: lacks the id {ids[places.argmin()]!r}. "
                "Blend predictions of the same rows."
            )
        return self._first[places]

    def _has_numbers(self, place: int) -> bool:
        return bool(np.isfinite(self.sheet.column(place).value_numbers).any())

    def _is_truth(self, place: int, rows: np.ndarray, y: np.ndarray) -> bool:
        column = self.sheet.column(place)
        numbers = column.value_numbers[column.rows][rows]
        forms = [numbers]
        if self.task.classes and len(column.values) <= len(self.task.classes):
            labels = match_labels(self.task.classes, [without_guard(one) for one in column.values])
            forms.append(np.asarray(labels)[column.rows][rows])
        targets = y.reshape(len(y), -1).T
        return any(np.allclose(form, own, 1e-9, 0) for form in forms for own in targets)

    def _predictions(self, places: list[int], rows: np.ndarray) -> np.ndarray:
        task, outputs = self.task, self.task.outputs
        if len(outputs) > 1:
            names = [self.names[place].split(":", 1)[-1] for place in places]
            order = class_columns(names, outputs)
            if order is None:
                raise InputError(
                    f"{self.path}: a model needs a column for each of {', '.join(outputs[:5])}, "
                    "named as they are or as MODEL:NAME."
                )
            places = [places[order.index(output)] for output in range(len(outputs))]
        values = []
        for column in map(self.sheet.column, places):
            numbers = column.value_numbers
            column.refuse(~np.isfinite(numbers), "is not a number. Give probabilities or amounts")
            if task.kind == "classes":
                column.refuse((numbers < 0) | (numbers > 1), "is not a probability. Give those")
            values.append(numbers[column.rows][rows])
        if task.kind == "classes" and np.isin(values, (0, 1)).all():
            raise InputError(
                f"{self.path}: {self.names[places[0]]!r} holds only 0s and 1s. "
                "Give probabilities, not labels."
            )
        return np.maximum(task.from_columns(np.column_stack(values)), self._least)


def _as_one_model(columns: dict[str, np.ndarray], task: Task) -> dict[str, np.ndarray] | None:
    """Two columns that are named after two classes, and sum to 1, are one model's."""
    if len(columns) != 2 or task.loss != "logistic" or len(task.names) > 1:
        return None
    order, values = class_columns(list(columns), task.classes), list(columns.values())
    if order is None or not np.allclose(values[0] + values[1], 1, atol=0.01):
        return None
    return {"": values[order.index(1)]}
