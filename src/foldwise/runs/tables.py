"""A run's numbers as tables: oof.csv, predictions.csv and weights.csv."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from foldwise.contest.load import Contest
from foldwise.features.encoder import Encoder
from foldwise.files import replacing, spreadsheet_text
from foldwise.models.linear import LinearScorer
from foldwise.tasks.metrics import by_target
from foldwise.tasks.task import Task
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Validated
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
    _write(folder / "oof.csv", columns)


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
    _write(folder / "predictions.csv", columns)


def write_weights(folder: Path, study: Study, models: Sequence[Validated]) -> None:
    """The linear models' weights, for each feature before its scaling. Nothing if there are none."""
    tables = []
    for model in models:
        member = model.members[0] if model.refitted else None
        if not (
            member
            and isinstance(member.scorer, LinearScorer)
            and isinstance(member.inputs, Encoder)
        ):
            continue
        names = member.inputs.names(study.table_for(member, np.arange(1)).columns)
        weights = member.scorer.weights * member.inputs.scale[:, None] * member.scale.deviation
        values = np.vstack([member.scale.undo(member.scorer.intercept), weights])
        outputs = np.array([*study.task.columns(study.targets[:1])])[member.fitted]
        table = pd.DataFrame(values, columns=[f"weight{suffix}" for suffix in outputs])
        table.insert(0, "feature", ["(intercept)", *names])
        table.insert(0, "model", model.name)
        tables.append(table)
    if tables:
        _write(folder / "weights.csv", {k: v.to_numpy() for k, v in pd.concat(tables).items()})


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


def _write(path: Path, columns: Mapping[Any, np.ndarray]) -> None:
    """Arrow writes floats ten times as fast as pandas."""
    guarded = {
        spreadsheet_text(name): _guarded(values) if values.dtype == object else values
        for name, values in columns.items()
    }
    with replacing(path) as stream:
        pyarrow.csv.write_csv(pa.table(guarded), stream)


def _guarded(texts: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    return np.array([spreadsheet_text(text) for text in distinct], object)[codes]
