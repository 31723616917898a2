"""The end of a run: its entry is written and checked, its report made, and both published."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.contest.load import Contest
from foldwise.errors import RunError
from foldwise.leaderboard.check import check_entry
from foldwise.report.run import FinishedRun
from foldwise.report.write import write_report
from foldwise.runs import outputs, tables
from foldwise.runs.current_run import Run
from foldwise.runs.fitted_models import deadline_of
from foldwise.runs.history import ENTRY
from foldwise.runs.notes import Notes
from foldwise.runs.prediction import combined
from foldwise.runs.result import Submission, score_table
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Validated
from foldwise.training.study import Study


@dataclass(frozen=True)
class Draft:
    """A run in progress. `source` names the contest as it was given, and `frames` the options
    that were DataFrames.
    """

    run: Run
    source: str
    contest: Contest
    notes: Notes
    started: float
    frames: list[str]

    def publish(
        self,
        study: Study,
        models: list[Validated],
        candidates: list[Candidate],
        test: dict[str, np.ndarray],
        blended: Sequence[str] = (),
    ) -> Submission:
        """`test` holds each model's test predictions, and `blended` a blend's folders."""
        run, contest, chosen = self.run, self.contest, candidates[0]
        self.notes.explain_choice(candidates, study.metric.sign)
        entry = self._write_entries(candidates, test) if test else None
        tables.write_oof(run.folder, contest, study, candidates)
        finished = FinishedRun(
            id=run.id,
            source=self.source,
            contest=contest,
            study=study,
            models=models,
            candidates=candidates,
            notes=self.notes.kept,
            started=self.started,
            deadline=deadline_of(study.settings.time_limit, self.started),
            blended=list(blended),
            out=run.out,
            frames=self.frames,
        )
        report = self._write_report(finished)
        for text in run.publish(
            contest=self.source,
            metric=study.metric.name,
            chosen=chosen.name,
            cv_score=chosen.score,
            scores=finished.scores,
            settings=vars(study.settings) | ({"blend": list(blended)} if blended else {}),
            seconds=time.monotonic() - self.started,
            shape=asdict(contest.shape),
            class_shares=contest.class_shares,
        ):
            self.notes(text)
        return Submission(
            metric=study.metric.name,
            chosen=chosen.name,
            cv_score=chosen.score,
            scores=score_table(study, candidates),
            entry=entry,
            entry_path=None if entry is None else run.out / ENTRY,
            report=report,
            report_path=run.out / "report.html" if report else None,
            folder=run.folder,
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
            folder / ENTRY, contest.shape, ids, contest.metric, contest.class_shares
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
