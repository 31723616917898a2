"""A run's entries and saved model, written into its folder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from foldwise.contest.load import Contest
from foldwise.errors import InputError
from foldwise.files import replacing
from foldwise.runs import saving
from foldwise.runs.history import ENTRY, digest
from foldwise.runs.prediction import SavedModel, chunk_rows_for, entry_values, model_predictions
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Validated
from foldwise.training.outside import OutsideScorer


def check_destination(path: Path, contest: Contest) -> None:
    """Find out before the work, not after it, that the entry cannot be copied to `path`."""
    if contest.test is None:
        raise InputError(f"There are no test rows, so there is no entry for {path}. Give --test.")
    if path.is_dir() or (path.exists() and digest(path) in contest.inputs.values()):
        raise InputError(f"{path} is a folder or one of the inputs. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)


def predict_test_rows(contest: Contest, models: list[Validated]) -> dict[str, np.ndarray]:
    """By model; empty if there are no test rows."""
    if contest.test is None:
        return {}
    members, jobs = {model.name: model.members for model in models}, contest.settings.jobs
    if contest.test_frame is not None:  # the user's transform meets all the test rows at once
        return model_predictions(members, contest.test, jobs, contest.test_frame)
    step = chunk_rows_for(contest.train)
    chunks = [
        model_predictions(members, contest.test.take(slice(start, start + step)), jobs)
        for start in range(0, len(contest.test), step)
    ]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in members}


def write_entries(
    folder: Path, contest: Contest, candidates: list[Candidate], predictions: dict[str, np.ndarray]
) -> np.ndarray:
    """Write every candidate's entry from its test `predictions`; returns the first's values."""
    assert contest.test_ids is not None
    values = [
        entry_values(contest.shape, contest.task, one.decisions, predictions[one.name])
        for one in candidates
    ]
    for one, own in zip(candidates, values, strict=True):
        with replacing(folder / f"submission-{one.name}.csv") as stream:
            contest.shape.write(stream, contest.test_ids, own)
    with replacing(folder / ENTRY) as stream:
        stream.write((folder / f"submission-{candidates[0].name}.csv").read_bytes())
    return values[0]


def write_model(
    folder: Path,
    contest: Contest,
    models: list[Validated],
    chosen: Candidate,
    note: Callable[[str], None],
) -> None:
    by_name = {model.name: model.members for model in models}
    used = {name: by_name[name] for name in chosen.weights}
    if contest.settings.transform is not None:
        return note("No model.npz: the run uses --transform, and code cannot be saved.")
    for name, members in used.items():
        if any(isinstance(member.scorer, OutsideScorer) for member in members):
            return note(
                f"No model.npz: the entry uses {name}, an outside estimator, which cannot be saved."
            )
    parts = contest.schema, contest.shape, contest.task, used, chosen.combiner, chosen.decisions
    with replacing(folder / "model.npz") as stream:
        saving.save(stream, SavedModel(*parts, chunk_rows_for(contest.train)))
