"""A run's numbers as tables: oof.csv and predictions.csv."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from foldwise.contest.load import Contest
from foldwise.files import replacing, spreadsheet_text
from foldwise.tasks.metrics import by_target
from foldwise.tasks.task import Task
from foldwise.training.candidates import Candidate
from foldwise.training.study import Study

# Beyond this many values in oof.csv, only the entry's own predictions are kept.
_MOST_CELLS = 20_000_000


def write_oof(folder: Path, contest: Contest, study: Study, candidates: list[Candidate]) -> None:
    """A row for each training row that was scored, in each repeat, in the file's order."""
    order = np.lexsort((study.oof_rows, study.oof_repeat))
    rows, task = study.oof_rows[order], study.task
    columns: dict[str, Any] = {"id": contest.train_ids[rows], "fold": study.oof_split[order] + 1}
    columns |= _spelt("label", task, study.y[rows], study.y[rows])
    if study.weight is not None:
        columns["weight"] = study.weight[rows]
    if study.deck.groups is not None:
        columns["unit"] = study.deck.groups[rows]
    for one in _kept(candidates):
        columns |= _of_model(one.name, task, one.predictions[order])
    columns |= _spelt("answer", task, study.y[rows], candidates[0].answers[order])
    write_table(folder / "oof.csv", columns)


def write_predictions(
    folder: Path,
    contest: Contest,
    candidates: list[Candidate],
    predictions: Mapping[str, np.ndarray],
) -> None:
    """The test rows' probabilities or amounts, under oof.csv's names."""
    columns: dict[str, Any] = {"id": contest.test_ids}
    for one in _kept(candidates):
        columns |= _of_model(one.name, contest.task, predictions[one.name])
    write_table(folder / "predictions.csv", columns)


def _kept(candidates: list[Candidate]) -> list[Candidate]:
    too_many = len(candidates) * candidates[0].predictions.size > _MOST_CELLS
    return candidates[:1] if too_many else candidates


def _of_model(name: str, task: Task, predictions: np.ndarray) -> dict[str, np.ndarray]:
    return {name + suffix: values for suffix, values in task.columns(predictions).items()}


def _spelt(name: str, task: Task, y: np.ndarray, answers: np.ndarray) -> dict[str, np.ndarray]:
    """Labels in words, amounts as they are, and probabilities as a model's columns are."""
    classes, columns = np.array(task.classes, object), {}
    for target, (_, own) in zip(task.names, by_target(y, answers), strict=True):
        key = f"{name}:{target}" if len(task.names) > 1 else name
        if task.classes and own.dtype.kind != "f":
            columns[key] = (
                classes[own] if own.ndim == 1 else np.array([*map(" ".join, classes[own])], object)
            )
        elif own.ndim == 1 or own.shape[1] == 2:
            columns[key] = own if own.ndim == 1 else own[:, 1]
        else:
            columns |= _of_model(key, task, own)
    return columns


def write_table(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    """Arrow writes floats ten times as fast as pandas."""
    guarded = {
        spreadsheet_text(name): pa.array(
            _guarded(values) if values.dtype == object else values,
            from_pandas=True,  # NaN is written as a blank
        )
        for name, values in columns.items()
    }
    with replacing(path) as stream:
        pyarrow.csv.write_csv(pa.table(guarded), stream)


def _guarded(texts: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    return np.array([spreadsheet_text(text) for text in distinct], object)[codes]
