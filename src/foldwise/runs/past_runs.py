"""Reading the predictions of past runs, or of a notebook, so that they can be blended."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.contest.load import Contest
from foldwise.errors import InputError
from foldwise.options import CONTEST_SETTINGS
from foldwise.reading.spelling import text_key
from foldwise.runs.history import RECORD, History, Record, read_record
from foldwise.runs.prediction_files import PredictionFile
from foldwise.training.candidates import BLEND, STACK
from foldwise.training.folds import Split

ByModel = dict[str, np.ndarray]
_FILES = ("train", "test", "labels", "sample")


def with_shared_options(folders: list[Path], given: dict[str, Any]) -> dict[str, Any]:
    """The options given, and how the runs read and scored the contest, where they all agree."""
    records = filter(None, map(_record_of, folders))
    known = [record.settings | {"metric": record.metric} for record in records]
    shared = {
        name: value
        for name, value in (known[0] if known else {}).items()
        if name in CONTEST_SETTINGS
        and name not in _FILES
        and all(other.get(name) == value for other in known)
    }
    if ":" in str(shared.get("metric")):  # a record may come from anyone, so it never names code
        del shared["metric"]
    options = shared | {name: value for name, value in given.items() if value is not None}
    for name in ("metric", "positive"):  # each changes what a score means
        if name not in options and (used := sorted({str(one.get(name)) for one in known})):
            raise InputError(
                f"These runs have --{name} {' and '.join(used)}. Give the blend its own --{name}."
            )
    return options


def lasting_names(folders: list[Path]) -> list[str]:
    """An output folder changes with each run, so it is named by the run that it now shows."""
    return [
        str(
            History(folder).folder(record)
            if record and record.id != folder.resolve().name
            else folder
        )
        for folder, record in zip(folders, map(_record_of, folders), strict=True)
    ]


def _record_of(folder: Path) -> Record | None:
    """The folder is a run's own, or an output folder with its latest run's files, or neither."""
    if (folder / RECORD).exists():
        return read_record(folder / RECORD)
    return History(folder).origin(folder / "oof.csv")


def read(
    folders: list[Path], contest: Contest, note: Callable[[str], None]
) -> tuple[list[Split], ByModel, ByModel]:
    """The folds that the folders share, and each model's out-of-fold and test predictions."""
    if contest.test_ids is None:
        raise InputError("The contest has no test rows, so there is nothing to blend for.")
    if not folders or len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("Name each folder to blend once.")
    oofs = [PredictionFile(folder / "oof.csv", contest) for folder in folders]
    scored = np.flatnonzero(~contest.is_extra)
    oofs[0].require_within(contest.train_ids[scored], "the contest's training rows")
    rows = scored[pd.Index(contest.train_ids[scored]).isin(oofs[0].ids)]
    for oof in oofs[1:]:
        oof.require_within(contest.train_ids[rows], str(oofs[0].path))
    fold = _shared_folds(oofs, contest.train_ids[rows], note)
    if fold is None:
        dealt = np.random.default_rng(contest.settings.seed).permutation(len(rows))
        fold = dealt % min(contest.settings.folds, len(rows))
    splits = [Split(rows[fold != index], rows[fold == index]) for index in np.unique(fold)]
    rows = np.concatenate([split.validation for split in splits])

    by_model: ByModel = {}
    for_test: ByModel = {}
    for folder, oof in zip(folders, oofs, strict=True):
        own = oof.models(contest.train_ids[rows], contest.y[rows])
        test = PredictionFile(folder / "predictions.csv", contest).models(contest.test_ids)
        for name, (held, tested) in _paired(folder, own, test).items():
            name = re.sub(r"[^\w.-]+", "_", f"{folder.resolve().name}.{name}".rstrip("."))
            while name.lower() in (BLEND, STACK, *map(str.lower, by_model)):
                name += "_"
            by_model[name], for_test[name] = held, tested
    return splits, by_model, for_test


def _shared_folds(
    oofs: list[PredictionFile], ids: np.ndarray, note: Callable[[str], None]
) -> np.ndarray | None:
    """With other folds, one model has trained on the rows by which another's weight is judged."""
    shared, source = None, None
    for oof in oofs:
        if (fold := oof.folds(ids)) is None:
            note(f"Warning: {oof.path} has no fold column, so its folds cannot be checked.")
        elif shared is None:
            shared, source = fold, oof.path
        elif (fold != shared).any():
            raise InputError(
                f"{oof.path} has other folds than {source}, so the blend's score would flatter. "
                "Make both with the same --seed and --folds, or from one fold column."
            )
    return shared


def _paired(folder: Path, oof: ByModel, test: ByModel) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """A run's own blend is left out where its models are there to be blended afresh."""
    if len(oof) == len(test) == 1:  # a notebook may call them "oof" and "prediction"
        test = dict(zip(oof, test.values(), strict=True))
    alike = {text_key(name): own for name, own in test.items()}
    test = {name: alike[text_key(name)] for name in oof if text_key(name) in alike} | test
    names = [name for name in oof if name in test]
    if not names:
        raise InputError(
            f"{folder}: oof.csv and predictions.csv share no column of predictions. "
            "Give each model's the same name in both."
        )
    names = [name for name in names if name not in (BLEND, STACK)] or names
    return {name: (oof[name], test[name]) for name in names}
