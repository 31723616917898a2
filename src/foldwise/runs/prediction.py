"""Turning test rows into an entry: in a run, and again later from its saved model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.columns.table import Table
from foldwise.contest.chunks import read_test_chunks
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.contest.threads import limited_to
from foldwise.errors import InputError
from foldwise.files import replacing
from foldwise.runs import saving
from foldwise.tasks.decisions import decide
from foldwise.training.blend import blend
from foldwise.training.jobs import run_jobs
from foldwise.training.member import Member


@dataclass(frozen=True)
class SavedModel:
    """All that model.npz holds. Rows are predicted `chunk_rows` at a time, in a run too, because
    BLAS may round a row differently in a matrix of another size.
    """

    schema: Schema
    shape: EntryShape
    models: dict[str, list[Member]]
    weights: dict[str, float]
    factors: np.ndarray
    chunk_rows: int


def chunk_rows_for(table: Table) -> int:
    stored = (table.numbers.size + table.codes.size) / len(table)
    return int(np.clip(4_000_000 // max(stored, 1), 256, 32_768))


def model_probabilities(
    models: Mapping[str, list[Member]], table: Table, threads: int | None
) -> dict[str, np.ndarray]:
    """Each model's probabilities: the mean of its members'."""
    jobs = [partial(member.predict, table) for members in models.values() for member in members]
    done = dict(run_jobs(jobs, threads))
    in_order = map(done.pop, range(len(jobs)))
    return {
        name: np.mean([next(in_order) for _ in members], axis=0) for name, members in models.items()
    }


def entry_values(
    by_model: Mapping[str, np.ndarray], weights: dict[str, float], factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and labels of one model, or of a blend of several."""
    parts = [by_model[name] for name in weights]
    combined = parts[0] if len(parts) == 1 else blend(parts, np.array(list(weights.values())))
    return combined, decide(combined, factors)


def predict(
    model: str | Path,
    test: str | Path | pd.DataFrame,
    out: str | Path,
    *,
    encoding: str | None = None,
    jobs: int | None = None,
) -> int:
    """Write the entry of a saved model for a test file or DataFrame; returns its row count."""
    saved, out = saving.load(Path(model), SavedModel), Path(out)
    source = test if isinstance(test, pd.DataFrame) else Path(test)
    for given in (Path(model), source):
        if isinstance(given, Path) and out.exists() and given.exists() and out.samefile(given):
            raise InputError(f"--out {out} is an input, and would be lost. Name another file.")
    if out.is_dir():
        raise InputError(f"--out {out} is a folder. Name a file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    rows = 0
    with replacing(out) as stream, limited_to(jobs):
        for ids, table in read_test_chunks(source, saved.schema, saved.chunk_rows, encoding):
            by_model = model_probabilities(saved.models, table, jobs)
            values = entry_values(by_model, saved.weights, saved.factors)
            saved.shape.write(stream, ids, *values, header=rows == 0)
            rows += len(ids)
    return rows
