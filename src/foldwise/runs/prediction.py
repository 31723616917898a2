"""Turning test rows into an entry: in a run, and again later from its saved model."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.columns.table import Table
from foldwise.contest.chunks import read_test_chunks
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.errors import InputError
from foldwise.files import replacing
from foldwise.runs import saving
from foldwise.tasks.decisions import Decision, decide
from foldwise.tasks.task import Task
from foldwise.training.blend import Combiner
from foldwise.training.jobs import run_jobs
from foldwise.training.member import Member

_CHUNK_CELLS = 4_000_000


@dataclass(frozen=True)
class SavedModel:
    """All that model.npz holds. Rows are predicted `chunk_rows` at a time, in a run too, because
    BLAS may round a row differently in a matrix of another size.
    """

    schema: Schema
    shape: EntryShape
    task: Task
    models: dict[str, list[Member]]
    combiner: Combiner | None
    decisions: list[Decision]
    chunk_rows: int


def chunk_rows_for(table: Table) -> int:
    stored = (table.numbers.size + table.codes.size) / len(table)
    return int(np.clip(_CHUNK_CELLS // max(stored, 1), 256, 32_768))


def model_predictions(
    models: Mapping[str, list[Member]],
    table: Table,
    threads: int | None,
    frame: pd.DataFrame | None = None,
) -> dict[str, np.ndarray]:
    """Each model's predictions: the mean of its members'. A transform reads `frame` instead."""

    def predicted(member: Member) -> np.ndarray:
        own = table if frame is None or not member.transform else member.transform.table(frame)
        return member.predict(own)

    jobs = [partial(predicted, member) for members in models.values() for member in members]
    done = iter(run_jobs(jobs, threads))
    return {name: np.mean([next(done) for _ in own], axis=0) for name, own in models.items()}


def combined(combiner: Combiner | None, predictions: list[np.ndarray]) -> np.ndarray:
    return predictions[0] if combiner is None else combiner.combine(predictions)


def entry_values(
    shape: EntryShape, task: Task, decisions: list[Decision], predictions: np.ndarray
) -> np.ndarray:
    """The metric's answers, unless the sample asks for the other of labels and probabilities."""
    estimates = task.estimates(predictions)
    answers = decide(decisions, estimates)
    are_probabilities = task.kind == "classes" and answers.dtype.kind == "f"
    if shape.kind in ("probability", "per-class") and not are_probabilities:
        return estimates
    return answers.argmax(axis=-1) if shape.kind == "label" and are_probabilities else answers


def predict(
    model: str | Path,
    test: str | Path | pd.DataFrame,
    out: str | Path,
    *,
    side: Sequence[str | Path] = (),
    probabilities: bool = False,
    encoding: str | None = None,
    jobs: int | None = None,
) -> int:
    """Write the entry of a saved model for a test file or DataFrame; returns its row count.

    `side` names the side tables, if the run joined some and they are not beside the test file.
    """
    saved, out = saving.load(Path(model), SavedModel), Path(out)
    source = test if isinstance(test, pd.DataFrame) else Path(test)
    sides = [Path(one) for one in side]
    for given in (Path(model), source, *sides):
        if isinstance(given, Path) and out.exists() and given.exists() and out.samefile(given):
            raise InputError(f"--out {out} is an input, and would be lost. Name another file.")
    if out.is_dir():
        raise InputError(f"--out {out} is a folder. Name a file.")
    shape = _of_probabilities(saved) if probabilities else saved.shape
    out.parent.mkdir(parents=True, exist_ok=True)
    rows, warn = 0, partial(print, file=sys.stderr)
    with replacing(out) as stream:
        chunks = read_test_chunks(source, saved.schema, saved.chunk_rows, encoding, sides, warn)
        for ids, table in chunks:
            by_model = model_predictions(saved.models, table, jobs)
            predictions = combined(saved.combiner, list(by_model.values()))
            values = entry_values(shape, saved.task, saved.decisions, predictions)
            shape.write(stream, ids, values, header=rows == 0)
            rows += len(ids)
    return rows


def _of_probabilities(saved: SavedModel) -> EntryShape:
    shape = saved.shape
    if saved.task.kind != "classes":
        raise InputError("--probabilities is for classes, and this model predicts amounts.")
    if shape.kind in ("probability", "per-class"):
        return shape
    if saved.task.loss == "logistic":
        return replace(shape, kind="probability")
    return replace(shape, columns=shape.labels, kind="per-class", column_classes=[])
