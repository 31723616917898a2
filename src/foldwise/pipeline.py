"""One run: contest, folds, models, candidates, then entry, saved model and report."""

import sys
import time
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from foldwise.contest.config import resolve_settings
from foldwise.contest.load import Contest, load_contest
from foldwise.errors import InputError, RunError
from foldwise.files import replacing
from foldwise.options import Settings
from foldwise.report.run import FinishedRun
from foldwise.report.write import write_report
from foldwise.runs import outputs
from foldwise.runs.history import ENTRY, open_run
from foldwise.tasks.metrics import METRICS
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import Study, Validated, cross_validate, job_plan
from foldwise.training.folds import make_splits
from foldwise.training.recipes import Recipe, line_up, unused_options

# Of a time limit, the share kept for predicting the test rows and writing the files.
_FINISHING_SHARE = 0.15
# What the command spends on imports, before the clock can start.
_START_UP_SECONDS = 0.7


@dataclass(frozen=True)
class Submission:
    """A finished run. `scores` has a row for each entry, the chosen one first.

    `entry` and `entry_path` are None if the contest has no test rows. `folder` is the run's own.
    `unfinished` names the models that a time limit cut off.
    """

    metric: str
    chosen: str
    cv_score: float
    scores: pd.DataFrame
    entry: pd.DataFrame | None
    entry_path: Path | None
    report: dict[str, Any]
    folder: Path
    unfinished: list[str]


def submit(
    contest: str | Path | pd.DataFrame,
    out: str | Path = "submission",
    *,
    copy_to: str | Path | None = None,
    quiet: bool = False,
    **options: Any,
) -> Submission:
    """Cross-validate models on a contest's folder, zip, training file or training DataFrame.

    `options` are the command's, with underscores. `test`, `sample` and `labels` may be DataFrames.
    `copy_to` names one more file to receive the entry.
    """
    started, out = time.monotonic(), Path(out)
    source = contest if isinstance(contest, pd.DataFrame) else Path(contest)
    name = "DataFrame" if isinstance(source, pd.DataFrame) else str(source)
    frames = {key: value for key, value in options.items() if isinstance(value, pd.DataFrame)}
    notes: list[str] = []

    def note(text: str) -> None:
        notes.append(text)
        if not quiet:
            tqdm.write(text, file=sys.stderr)

    with open_run(out) as run, threadpool_limits(1):
        settings = resolve_settings(source, {k: v for k, v in options.items() if k not in frames})
        loaded = load_contest(source, settings, frames)
        for text in loaded.notes:
            note(text)
        study = study_of(loaded, settings)
        deadline = settings.time_limit and started + _fitting_seconds(settings.time_limit)
        if copy_to is not None:
            outputs.check_destination(Path(copy_to), loaded)
        recipes = line_up(loaded.train, settings)
        for text in unused_options(recipes, settings):
            note(f"Warning: {text}")
        models = _validate(study, recipes, deadline, quiet)
        finished = {model.recipe.name for model in models}
        if unfinished := [recipe.name for recipe in recipes if recipe.name not in finished]:
            note(f"The time limit came before {', '.join(unfinished)} could finish.")
        candidates = rank_candidates(study, models)
        chosen = candidates[0]

        values = outputs.write_entries(run.folder, loaded, models, candidates, settings.jobs, note)
        outputs.write_oof(run.folder, loaded, study, candidates)
        outputs.write_model(run.folder, loaded, models, chosen, note)
        if settings.full_report and not quiet:
            tqdm.write("Making the report's extra fits ...", file=sys.stderr)
        report = write_report(
            FinishedRun(run.id, name, loaded, study, models, candidates, notes, started, deadline),
            run.folder,
        )
        for text in run.publish(
            contest=name,
            metric=loaded.metric,
            chosen=chosen.name,
            cv_score=chosen.score,
            scores={one.name: one.score for one in candidates},
            settings=vars(settings),
            seconds=time.monotonic() - started,
            shape=asdict(loaded.shape),
            class_shares=outputs.class_shares(loaded),
        ):
            note(text)
    if copy_to is not None:
        with replacing(Path(copy_to)) as stream:
            stream.write((run.folder / ENTRY).read_bytes())

    scores = pd.DataFrame(
        {loaded.metric: one.score, "logloss": one.log_loss} for one in candidates
    ).set_axis([one.name for one in candidates])
    entry = None
    if values is not None and loaded.test_ids is not None:
        entry = loaded.shape.frame(loaded.test_ids, *values)
    path = None if entry is None else out / ENTRY
    return Submission(
        loaded.metric,
        chosen.name,
        chosen.score,
        scores,
        entry,
        path,
        report,
        run.folder,
        unfinished,
    )


def study_of(contest: Contest, settings: Settings) -> Study:
    n_classes = len(contest.classes)
    if contest.metric == "f1" and n_classes > 2:
        raise InputError(
            f"f1 scores two classes, but there are {n_classes}. Use --metric f1-macro."
        )
    splits = make_splits(contest.y, settings, contest.split_key)
    return Study(contest.train, contest.y, n_classes, splits, METRICS[contest.metric], settings)


def _fitting_seconds(limit: float) -> float:
    return max((1 - _FINISHING_SHARE) * limit - _START_UP_SECONDS, limit / 2)


def _validate(
    study: Study,
    recipes: list[Recipe],
    deadline: float | None,
    quiet: bool,
) -> list[Validated]:
    """Cross-validate, with a progress bar on a terminal and a line for each finished model."""
    bar = tqdm(total=len(job_plan(study, recipes)), unit="fit", leave=False, disable=quiet or None)

    def progress(name: str, model: Validated | None) -> None:
        bar.set_description(name, refresh=False)
        bar.update()
        if model and not quiet:
            setting = f" at {model.recipe.tuned} {model.value:g}" if model.recipe.tuned else ""
            score = model.validation[model.best, 1]
            bar.write(f"{name}: {study.metric.title} {score:.4f}{setting}", file=sys.stderr)

    with bar, redirect_stdout(sys.stderr):  # outside estimators like to print
        models = cross_validate(study, recipes, deadline, progress)
    if not models:
        raise RunError(f"No model finished in {study.settings.time_limit:g} s. Raise --time-limit.")
    return models
