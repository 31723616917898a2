"""A run's entries, out-of-fold predictions and saved model, written into its folder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foldwise.contest.load import Contest
from foldwise.errors import InputError, RunError
from foldwise.files import replacing
from foldwise.leaderboard.check import check_entry
from foldwise.runs import saving
from foldwise.runs.history import ENTRY, digest
from foldwise.runs.prediction import SavedModel, chunk_rows_for, entry_values, model_probabilities
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Study, Validated
from foldwise.training.outside import OutsideScorer


def check_destination(path: Path, contest: Contest) -> None:
    """Find out before the work, not after it, that the entry cannot be copied to `path`."""
    if contest.test is None:
        raise InputError(f"There are no test rows, so there is no entry for {path}. Give --test.")
    if path.is_dir() or (path.exists() and digest(path) in contest.inputs.values()):
        raise InputError(f"{path} is a folder or one of the inputs. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)


def write_entries(
    folder: Path,
    contest: Contest,
    models: list[Validated],
    candidates: list[Candidate],
    threads: int | None,
    note: Callable[[str], None],
) -> tuple[np.ndarray, np.ndarray] | None:
    """Write every candidate's entry; check the first's, and return its values."""
    if contest.test is None or contest.test_ids is None:
        return None
    members = {model.recipe.name: model.members for model in models}
    step = chunk_rows_for(contest.train)
    chunks = [
        model_probabilities(members, contest.test.take(slice(start, start + step)), threads)
        for start in range(0, len(contest.test), step)
    ]
    by_model = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in members}
    values = [entry_values(by_model, one.weights, one.factors) for one in candidates]
    names = [f"submission-{one.name}.csv" for one in candidates]
    for name, entry in zip([ENTRY, *names], [values[0], *values], strict=True):
        with replacing(folder / name) as stream:
            contest.shape.write(stream, contest.test_ids, *entry)

    verdict = check_entry(
        folder / ENTRY, contest.shape, contest.test_ids, contest.metric, class_shares(contest)
    )
    if verdict.errors:
        raise RunError(f"The entry failed its check: {' '.join(verdict.errors)}")
    for warning in verdict.warnings:
        note(f"Warning: {warning}")
    return values[0]


def write_oof(folder: Path, contest: Contest, study: Study, candidates: list[Candidate]) -> None:
    """A row for each training row that was scored, in each repeat, in the file's order."""
    order = np.lexsort((study.oof_rows, study.oof_repeat))
    classes = pa.array(contest.classes)
    columns = {
        "id": contest.train_ids.take(study.oof_rows[order]),
        "fold": study.oof_split[order] + 1,
        "label": classes.take(study.oof_y[order]),
    }
    for one in candidates:
        for index in [1] if study.n_classes == 2 else range(study.n_classes):
            name = one.name if study.n_classes == 2 else f"{one.name}:{contest.classes[index]}"
            columns[name] = one.probabilities[order, index]
    with replacing(folder / "oof.csv") as stream:
        pyarrow.csv.write_csv(pa.table(columns), stream)


def write_model(
    folder: Path,
    contest: Contest,
    models: list[Validated],
    chosen: Candidate,
    note: Callable[[str], None],
) -> None:
    used = {one.recipe.name: one.members for one in models if one.recipe.name in chosen.weights}
    for name, members in used.items():
        if any(isinstance(member.scorer, OutsideScorer) for member in members):
            note(
                f"No model.npz: the entry uses {name}, an outside estimator, which cannot be saved."
            )
            return
    step = chunk_rows_for(contest.train)
    saved = SavedModel(contest.schema, contest.shape, used, chosen.weights, chosen.factors, step)
    with replacing(folder / "model.npz") as stream:
        saving.save(stream, saved)


def class_shares(contest: Contest) -> list[float]:
    return (np.bincount(contest.y, minlength=len(contest.classes)) / len(contest.y)).tolist()
