"""The facts of the first screen: the data, how it was split, and what the entry holds."""

from typing import Any

import numpy as np

from foldwise.report.analyses.comparison import Comparison
from foldwise.report.run import FinishedRun
from foldwise.tasks.decisions import Likeliest, Priors, Rescaled

_HELD = {"label": "labels", "amount": "amounts", "ranking": "ranked labels"}


def describe_data(run: FinishedRun) -> dict[str, Any]:
    contest, task = run.contest, run.study.task
    y = contest.y[~contest.is_extra]
    has_classes = task.classes and y.ndim == 1
    return {
        "rows": len(y),
        "extra_rows": len(contest.y) - len(y),
        "test_rows": 0 if contest.test is None else len(contest.test),
        "numbers": len(contest.train.columns.numbers),
        "categories": len(contest.train.columns.categories),
        "id": contest.schema.id_column,
        "targets": task.names,
        "wants": run.study.metric.wants,
        "log_scale": getattr(task, "log_offset", None) is not None,
        "classes": task.classes,
        "class_rows": np.bincount(y, minlength=len(task.classes)) if has_classes else None,
        "validation": _scheme(run),
        "grouped": run.study.deck.groups is not None,
        "in_time_order": run.study.deck.moments is not None,
        "weight": run.study.settings.weight,
    }


def describe_answer(run: FinishedRun, comparison: Comparison) -> dict[str, Any]:
    """The decision's figures are given where there is one target."""
    test, decisions = run.contest.test, run.chosen.decisions
    decision = decisions[0] if len(decisions) == 1 else None
    factors = decision.factors if isinstance(decision, Likeliest | Priors) else np.ones(1)
    has_threshold = isinstance(decision, Likeliest) and len(factors) == 2
    return {
        "file": None if test is None else str(run.out / "submission.csv"),
        "test_interval": None if test is None else comparison.on_new_rows(run.chosen, len(test)),
        "submits": _HELD.get(run.contest.shape.kind, "probabilities"),
        "threshold": factors[0] / factors.sum() if has_threshold else None,
        "class_factors": factors / factors.max() if np.ptp(factors) else None,
        "rescaled": decision.factor if isinstance(decision, Rescaled) else None,
    }


def _scheme(run: FinishedRun) -> str:
    settings, splits = run.study.settings, run.study.splits
    repeats = splits[-1].repeat + 1
    scheme = f"{len(splits) // repeats} folds"
    if settings.holdout:
        scheme = f"a hold-out of {100 * settings.holdout:g}%"
    elif len(splits) == repeats:
        scheme = "a hold-out"
    for how, column in (
        ("in order of", settings.time),
        ("grouped by", settings.group),
        ("given by", settings.fold_column),
    ):
        scheme += f" {how} {column!r}" if column else ""
    return scheme + (f", drawn {repeats} times" if repeats > 1 else "")
