"""Everything that a report says, gathered in the layout of report.json."""

import time
from typing import Any

import numpy as np
import pandas as pd

from foldwise.report import advice
from foldwise.report.analyses import checks
from foldwise.report.analyses.adversarial import train_against_test
from foldwise.report.analyses.comparison import Comparison, without_features
from foldwise.report.analyses.course import describe_course
from foldwise.report.analyses.curves import describe_model
from foldwise.report.analyses.drivers import describe_drivers
from foldwise.report.analyses.learning import learning_curve
from foldwise.report.analyses.mistakes import describe_mistakes
from foldwise.report.analyses.verdict import Judge
from foldwise.report.commands import Commands
from foldwise.report.reproduce import describe_reproduction
from foldwise.report.run import FinishedRun
from foldwise.report.summary import describe_answer, describe_data
from foldwise.training.suiting import suited_features

FORMAT = 1


def gather(run: FinishedRun) -> dict[str, Any]:
    """Values may be numpy's, and NaN where undefined. A part that does not apply is None or empty,
    and the page leaves its section out.
    """
    study, settings, chosen = run.study, run.study.settings, run.chosen
    comparison, commands = Comparison(study), Commands(run)
    strengths = checks.column_strengths(study)
    judge = Judge(study, run.ranked_models, *without_features(study))
    made = _checks(run, strengths, commands)
    return {
        "format": FORMAT,
        "metric": study.metric.name,
        "chosen": chosen.name,
        "cv_score": chosen.score,
        "metric_title": study.metric.title,
        "metric_assumed": run.contest.metric_assumed,
        "higher_is_better": study.metric.higher_is_better,
        "loss_title": study.loss_title,
        "data": describe_data(run),
        "answer": describe_answer(run, comparison) | {"without_features": judge.blind_score},
        "warnings": _warnings(run, made),
        "entries": [
            comparison.entry(one) | {"gap": None if one is chosen else comparison.gap(chosen, one)}
            for one in run.candidates
        ],
        **_of_models(run, judge, commands),
        **describe_mistakes(study, chosen, run.contest.train_ids),
        "drivers": describe_drivers(run, strengths),
        "checks": made,
        "course": describe_course(run, comparison),
        "reproduce": describe_reproduction(run, commands),
        "commands": {
            "again": commands.same("again"),
            "full_report": commands.changed("full", full_report=True) if run.models else None,
        },
        "run": {
            "id": run.id,
            "source": run.source,
            "blended": run.blended,
            "note": settings.note,
            "features": suited_features(study),
            "full_report": settings.full_report,
            "notes": run.notes,
            "seconds": time.monotonic() - run.started,
        },
    }


def _of_models(run: FinishedRun, judge: Judge, commands: Commands) -> dict[str, Any]:
    if not run.models:
        return {"models": [], "fit": None, "next_steps": []}
    best, is_full = run.ranked_models[0], run.study.settings.full_report
    steps = advice.next_steps(run, judge, commands)
    curve = learning_curve(run.study, best, run.deadline) if is_full else None
    return {
        "models": [
            describe_model(model, run.scores[model.name]) | {"verdict": judge.verdict(model).name}
            for model in run.ranked_models
        ],
        "fit": judge.describe(best, curve),
        "next_steps": steps,
    }


def _checks(run: FinishedRun, strengths: pd.Series, commands: Commands) -> dict[str, checks.Check]:
    study, contest = run.study, run.contest
    shift = checks.check("skipped", "This needs the full report's extra fits.")
    if study.settings.full_report:
        own = contest.train.take(np.flatnonzero(~contest.is_extra))
        shift = train_against_test(own, contest.test, study.settings, run.deadline)
    blaming_columns = {"giveaway": checks.giveaway(study, strengths), "train_against_test": shift}
    for check in blaming_columns.values():
        if check["status"] == "warning":
            check["command"] = advice.without_columns(run, check["columns"], commands)
    return blaming_columns | {
        "duplicates": checks.duplicates(study, contest.test, contest.is_extra),
        "unseen_levels": checks.unseen_levels(contest.schema, contest.test),
    }


def _warnings(run: FinishedRun, made: dict[str, checks.Check]) -> list[str]:
    """The checks' and the run's own, each once."""
    found = [check["text"] for check in made.values() if check["status"] == "warning"]
    noted = [
        note.removeprefix(checks.WARNING) for note in run.notes if note.startswith(checks.WARNING)
    ]
    return list(dict.fromkeys(found + noted))
