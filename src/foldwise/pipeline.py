"""One run: contest, folds, models, candidates, then entry, saved model and report."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from foldwise.contest.config import frames_apart, resolve_settings
from foldwise.contest.load import Contest, load_contest
from foldwise.files import replacing
from foldwise.publishing import Draft
from foldwise.runs import outputs, past_runs
from foldwise.runs.current_run import Run, open_run
from foldwise.runs.fitted_models import fit_models
from foldwise.runs.history import ENTRY
from foldwise.runs.notes import Notes
from foldwise.runs.result import Submission
from foldwise.runs.weights import write_weights
from foldwise.training.candidates import rank_candidates
from foldwise.training.extra_rows import with_extra_rows
from foldwise.training.folds import Split, check_weights, make_deck, make_splits
from foldwise.training.study import Study
from foldwise.training.transform import load_transform

# Among more models than this, one would beat their blend by luck, so none may challenge it.
_MOST_CHALLENGERS = 10


def submit(
    contest: str | Path | pd.DataFrame,
    out: str | Path = "submission",
    *,
    copy_to: str | Path | None = None,
    quiet: bool = False,
    **options: Any,
) -> Submission:
    """Cross-validate models on a contest's folder, zip, training file or training DataFrame.

    `options` are the command's, with underscores. `test`, `sample`, `labels` and `extra` may be
    DataFrames. `copy_to` names one more file to receive the entry.
    """
    with open_run(Path(out)) as run, threadpool_limits(1):
        draft = _begin(run, contest, options, quiet)
        if copy_to is not None:
            outputs.check_destination(Path(copy_to), draft.contest)
        study = study_of(draft.contest)
        fitted = fit_models(study, draft.notes, draft.started)
        models = fitted.line_up + fitted.searched
        oofs = {model.name: model.oof for model in models}
        candidates = rank_candidates(study, oofs, frozenset(one.name for one in fitted.searched))
        test = outputs.predict_test_rows(draft.contest, models)
        outputs.write_model(run.folder, draft.contest, models, candidates[0], draft.notes)
        write_weights(run.folder, study, fitted.line_up)
        result = draft.publish(study, models, candidates, test)
    if copy_to is not None:
        with replacing(Path(copy_to)) as stream:
            stream.write((run.folder / ENTRY).read_bytes())
    return replace(result, unfinished=fitted.unfinished)


def blend(
    folders: Sequence[str | Path],
    contest: str | Path | pd.DataFrame,
    out: str | Path = "submission",
    *,
    quiet: bool = False,
    **options: Any,
) -> Submission:
    """Blend the predictions in folders that each have an oof.csv and a predictions.csv."""
    paths = [Path(one) for one in ([folders] if isinstance(folders, str | Path) else folders)]
    with open_run(Path(out)) as run, threadpool_limits(1):
        draft = _begin(run, contest, past_runs.with_shared_options(paths, options), quiet)
        splits, oofs, test = past_runs.read(paths, draft.contest, draft.notes)
        study = study_of(draft.contest, splits)
        too_many = frozenset(oofs if len(oofs) > _MOST_CHALLENGERS else ())
        candidates = rank_candidates(study, oofs, too_many)
        return draft.publish(study, [], candidates, test, past_runs.lasting_names(paths))


def study_of(contest: Contest, splits: list[Split] | None = None) -> Study:
    settings, key = contest.settings, contest.split_key
    deck = make_deck(contest.task.strata(contest.y), settings, key)
    if splits is None:
        scored = np.flatnonzero(~contest.is_extra)
        # Their own strata, so that a run with extra rows has the folds of one without.
        own = replace(deck.take(scored), strata=contest.task.strata(contest.y[scored]))
        splits = make_splits(own, settings, None if key is None else key[scored])
        splits = with_extra_rows(splits, contest.is_extra, contest.train, deck)
        check_weights(splits, contest.weight)
    transform = None if settings.transform is None else load_transform(settings.transform)
    rows = contest.train, contest.y, contest.task, contest.metric, deck, splits
    return Study(*rows, settings, contest.weight, contest.train_frame, transform)


def _begin(
    run: Run, contest: str | Path | pd.DataFrame, options: dict[str, Any], quiet: bool
) -> Draft:
    started, notes = time.monotonic(), Notes(quiet)
    source = contest if isinstance(contest, pd.DataFrame) else Path(contest)
    frames, options = frames_apart(options)
    loaded = load_contest(source, resolve_settings(source, options), frames)
    if loaded.settings.has_outside_models:
        loaded = loaded.for_outside_models()
    for text in loaded.notes:
        notes(text)
    name = "DataFrame" if isinstance(source, pd.DataFrame) else str(source)
    return Draft(run, name, loaded, notes, started, list(frames))
