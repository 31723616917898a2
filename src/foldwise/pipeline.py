"""One run: contest, folds, models, candidates, then entry, saved model and report."""

import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from foldwise.contest.config import resolve_settings
from foldwise.contest.load import Contest, load_contest
from foldwise.errors import RunError
from foldwise.files import replacing
from foldwise.leaderboard.check import check_entry
from foldwise.report.run import FinishedRun
from foldwise.report.write import write_report
from foldwise.runs import outputs, past_runs, tables
from foldwise.runs.history import ENTRY, Run, open_run
from foldwise.runs.notes import Notes
from foldwise.runs.prediction import combined
from foldwise.runs.result import Submission
from foldwise.training.candidates import Candidate, rank_candidates
from foldwise.training.cluster import cluster_pool
from foldwise.training.crossval import Trainer, Validated
from foldwise.training.extra_rows import with_extra_rows
from foldwise.training.folds import Split, make_deck, make_splits
from foldwise.training.jobs import thread_pool
from foldwise.training.line_up import line_up, unused_options
from foldwise.training.schedule import fit_line_up
from foldwise.training.search import Search
from foldwise.training.study import Study
from foldwise.training.transform import load_transform

# Of a time limit or a budget, the share kept for predicting the test rows and writing the files.
_FINISHING_SHARE = 0.15
# What the command spends on imports, before the clock can start.
_START_UP_SECONDS = 0.7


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
        work = _Work.begin(run, contest, options, quiet)
        if copy_to is not None:
            outputs.check_destination(Path(copy_to), work.contest)
        study = study_of(work.contest)
        models, searched, unfinished = work.fit(study)
        oofs = {model.name: model.oof for model in models}
        candidates = rank_candidates(study, oofs, searched)
        test = outputs.predict_test_rows(work.contest, models)
        outputs.write_model(run.folder, work.contest, models, candidates[0], work.notes)
        tables.write_weights(run.folder, study, [one for one in models if one.name not in searched])
        result = work.finish(study, models, candidates, test)
    if copy_to is not None:
        with replacing(Path(copy_to)) as stream:
            stream.write((run.folder / ENTRY).read_bytes())
    return replace(result, unfinished=unfinished)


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
        work = _Work.begin(run, contest, past_runs.shared_options(paths) | options, quiet)
        splits, oofs, test = past_runs.read(paths, work.contest, work.notes)
        study = study_of(work.contest, splits)
        candidates = rank_candidates(study, oofs, frozenset(oofs if len(oofs) > 10 else ()))
        return work.finish(study, [], candidates, test, [str(path) for path in paths])


def study_of(contest: Contest, splits: list[Split] | None = None) -> Study:
    settings, key = contest.settings, contest.split_key
    deck = make_deck(contest.task.strata(contest.y), settings, key)
    if splits is None:
        scored = np.flatnonzero(~contest.is_extra)
        splits = make_splits(deck.take(scored), settings, None if key is None else key[scored])
        splits = with_extra_rows(splits, contest.is_extra, contest.train, deck)
    transform = None if settings.transform is None else load_transform(settings.transform)
    rows = contest.train, contest.y, contest.task, contest.metric, deck, splits
    return Study(*rows, settings, contest.weight, contest.train_frame, transform)


@dataclass(frozen=True)
class _Work:
    """A run in progress. `source` names the contest as it was given, and `frames` the options
    that were DataFrames.
    """

    run: Run
    source: str
    contest: Contest
    notes: Notes
    started: float
    frames: list[str]

    @classmethod
    def begin(
        cls, run: Run, contest: str | Path | pd.DataFrame, options: dict[str, Any], quiet: bool
    ) -> "_Work":
        started, notes = time.monotonic(), Notes(quiet)
        source = contest if isinstance(contest, pd.DataFrame) else Path(contest)
        frames = {key: value for key, value in options.items() if isinstance(value, pd.DataFrame)}
        settings = resolve_settings(source, {k: v for k, v in options.items() if k not in frames})
        loaded = load_contest(source, settings, frames)
        for text in loaded.notes:
            notes(text)
        name = "DataFrame" if isinstance(source, pd.DataFrame) else str(source)
        return cls(run, name, loaded, notes, started, list(frames))

    def fit(self, study: Study) -> tuple[list[Validated], frozenset[str], list[str]]:
        """The models, the names of those that a search added, and of those that never finished."""
        settings, notes, recipes = study.settings, self.notes, line_up(study)
        for text in unused_options(recipes, settings):
            notes(f"Warning: {text}")
        announce = partial(notes.announce, study.loss_title)
        workers = cluster_pool(settings.cluster) if settings.cluster else thread_pool(settings.jobs)
        bar = tqdm(unit=" fits", leave=False, disable=notes.quiet or None)
        with workers as pool, bar, redirect_stdout(sys.stderr):  # outside estimators like to print
            trainer = Trainer(study, pool, bar.update)
            models, dropped = fit_line_up(
                trainer, recipes, self._deadline(settings.time_limit), announce
            )
            if dropped:
                notes(f"Left out, as a first fold added nothing to the blend: {', '.join(dropped)}")
            ended = {*dropped, *(model.name for model in models)}
            if unfinished := [recipe.name for recipe in recipes if recipe.name not in ended]:
                notes(f"The time limit came before {', '.join(unfinished)} could finish.")
            found = (
                self._search(Search(trainer, models)) if settings.budget or settings.trials else []
            )
        return models + found, frozenset(model.name for model in found), unfinished

    def _search(self, search: Search) -> list[Validated]:
        study = search.trainer.study
        settings, title = study.settings, study.loss_title
        limit = min(filter(None, [settings.budget, settings.time_limit]), default=None)
        try:
            with suppress(TimeoutError):
                search.run(
                    settings.trials, self._deadline(limit), partial(self.notes.announce, title)
                )
            self.notes(f"The search finished {search.trials} trials.")
        except KeyboardInterrupt:
            self.notes(
                f"Interrupted after {search.trials} trials. The best entry so far is being written; "
                "Ctrl-C again gives it up."
            )
        return list(search.found.values())

    def _deadline(self, limit: float | None) -> float | None:
        if limit is None:
            return None
        return self.started + max((1 - _FINISHING_SHARE) * limit - _START_UP_SECONDS, limit / 2)

    def finish(
        self,
        study: Study,
        models: list[Validated],
        candidates: list[Candidate],
        test: dict[str, np.ndarray],
        blended: Sequence[str] = (),
    ) -> Submission:
        """Write the run's files and publish them. `test` holds each model's test predictions."""
        run, contest, chosen = self.run, self.contest, candidates[0]
        entry = self._write_entries(candidates, test) if test else None
        tables.write_oof(run.folder, contest, study, candidates)
        deadline = self._deadline(study.settings.time_limit)
        finished = FinishedRun(
            run.id,
            self.source,
            contest,
            study,
            models,
            candidates,
            self.notes.kept,
            self.started,
            deadline,
            list(blended),
            run.out,
            self.frames,
        )
        report = self._write_report(finished)
        for text in run.publish(
            contest=self.source,
            metric=study.metric.name,
            chosen=chosen.name,
            cv_score=chosen.score,
            scores={one.name: one.score for one in candidates},
            settings=vars(study.settings) | ({"blend": list(blended)} if blended else {}),
            seconds=time.monotonic() - self.started,
            shape=asdict(contest.shape),
            class_shares=outputs.class_shares(contest),
        ):
            self.notes(text)
        loss = "logloss" if study.task.kind == "classes" else "loss"
        scores = {one.name: {loss: one.loss, study.metric.name: one.score} for one in candidates}
        return Submission(
            metric=study.metric.name,
            chosen=chosen.name,
            cv_score=chosen.score,
            scores=pd.DataFrame.from_dict(scores, "index").iloc[:, ::-1],
            entry=entry,
            entry_path=None if entry is None else run.out / ENTRY,
            report=report,
            report_path=run.out / "report.html" if report else None,
            folder=run.folder,
            unfinished=[],
        )

    def _write_entries(
        self, candidates: list[Candidate], test: dict[str, np.ndarray]
    ) -> pd.DataFrame:
        folder, contest, ids = self.run.folder, self.contest, self.contest.test_ids
        assert ids is not None
        predictions = {
            one.name: combined(one.combiner, [test[name] for name in one.weights])
            for one in candidates
        }
        values = outputs.write_entries(folder, contest, candidates, predictions)
        tables.write_predictions(folder, contest, candidates, predictions)
        verdict = check_entry(
            folder / ENTRY, contest.shape, ids, contest.metric, outputs.class_shares(contest)
        )
        if verdict.errors:
            raise RunError(f"The entry failed its check: {' '.join(verdict.errors)}")
        for warning in verdict.warnings:
            self.notes(f"Warning: {warning}")
        return contest.shape.frame(ids, values)

    def _write_report(self, finished: FinishedRun) -> dict[str, Any]:
        if finished.study.settings.full_report:
            self.notes.say("Making the report's extra fits ...")
        try:
            report = write_report(finished, self.run.folder)
        except OSError:
            raise  # a full disk is the whole run's failure
        except Exception as error:  # no fault of the report may withhold a finished entry
            self.notes(f"Warning: there is no report: {type(error).__name__}: {error}")
            return {}
        for check in report["checks"].values():
            warning = f"Warning: {check['text']}"
            if check["status"] == "warning" and warning not in self.notes.kept:
                self.notes.say("\n".join(filter(None, [warning, check.get("command")])))
        return report
