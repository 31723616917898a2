"""Everything that a report says, gathered in the layout of report.json."""

import time
from typing import Any

import numpy as np

from foldwise.report.analyses import checks, course, drivers
from foldwise.report.analyses.adversarial import train_against_test
from foldwise.report.analyses.comparison import Comparison, without_features
from foldwise.report.analyses.epochs import by_epoch
from foldwise.report.analyses.learning import learning_curve, named_scores
from foldwise.report.analyses.mistakes import describe_mistakes
from foldwise.report.analyses.verdict import judge_fit
from foldwise.report.reproduce import describe_reproduction
from foldwise.report.run import FinishedRun
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import Study, Validated

FORMAT = 1


def gather(run: FinishedRun) -> dict[str, Any]:
    """Values may be numpy's, and NaN where undefined. Extra fits come last, the quickest first."""
    study, settings, chosen = run.study, run.study.settings, run.candidates[0]
    by_name = {model.recipe.name: model for model in run.models}
    ranked = [by_name[one.name] for one in run.candidates if one.name in by_name]
    comparison, strengths = Comparison(study), checks.column_strengths(study)
    blind_loss, blind_score = without_features(study)

    shift = checks.check("skipped", "This needs extra fits: add --full-report.")
    normalisation, curve, added = None, None, []
    if settings.full_report:
        shift = train_against_test(study, run.contest.test, run.deadline)
        normalisation = course.normalisation(study, run.deadline)
        curve = learning_curve(study, ranked[0], run.deadline)
        added = course.missing_models(study, run.models, run.deadline)

    return {
        "format": FORMAT,
        "metric": study.metric.name,
        "chosen": chosen.name,
        "cv_score": chosen.score,
        "metric_title": study.metric.title,
        "higher_is_better": study.metric.higher_is_better,
        "data": _data(run),
        "answer": _answer(run, comparison) | {"without_features": blind_score},
        "entries": [
            comparison.entry(one) | {"gap": None if one is chosen else comparison.gap(chosen, one)}
            for one in run.candidates
        ],
        "models": [
            _model(model) | {"verdict": judge_fit(model, ranked, blind_loss, settings)["verdict"]}
            for model in ranked
        ],
        "fit": {"model": ranked[0].recipe.name, "learning_curve": curve}
        | judge_fit(ranked[0], ranked, blind_loss, settings, curve),
        "mistakes": describe_mistakes(study, chosen, run.contest.classes),
        "drivers": _drivers(run, ranked, strengths),
        "checks": {
            "giveaway": checks.giveaway(study, strengths),
            "train_against_test": shift,
            "duplicates": checks.duplicates(study, run.contest.test),
            "unseen_levels": checks.unseen_levels(study.table, run.contest.test),
        },
        "course": _course(run, comparison, added) | {"normalisation": normalisation},
        "reproduce": describe_reproduction(run),
        "run": {
            "id": run.id,
            "source": run.source,
            "features": settings.features,
            "full_report": settings.full_report,
            "notes": run.notes,
            "seconds": time.monotonic() - run.started,
        },
    }


def _data(run: FinishedRun) -> dict[str, Any]:
    contest = run.contest
    return {
        "rows": len(contest.y),
        "test_rows": 0 if contest.test is None else len(contest.test),
        "numbers": len(contest.train.columns.numbers),
        "categories": len(contest.train.columns.categories),
        "classes": contest.classes,
        "class_rows": np.bincount(contest.y, minlength=len(contest.classes)),
        "validation": _scheme(run.study),
        "grouped": run.study.settings.group is not None,
    }


def _scheme(study: Study) -> str:
    settings = study.settings
    scheme = f"{len(study.splits) // settings.repeats} folds"
    if settings.holdout:
        scheme = f"a hold-out of {100 * settings.holdout:g}%"
    for how, column in (
        ("in order of", settings.time),
        ("grouped by", settings.group),
        ("given by", settings.fold_column),
    ):
        scheme += f" {how} {column!r}" if column else ""
    return scheme + (f", drawn {settings.repeats} times" if settings.repeats > 1 else "")


def _answer(run: FinishedRun, comparison: Comparison) -> dict[str, Any]:
    chosen, test, factors = run.candidates[0], run.contest.test, run.candidates[0].factors
    has_threshold = run.study.metric.wants_labels and len(factors) == 2
    return {
        "test_interval": None if test is None else comparison.on_new_rows(chosen, len(test)),
        "submits": "labels" if run.contest.shape.kind == "label" else "probabilities",
        "threshold": factors[0] / factors.sum() if has_threshold else None,
        "class_factors": factors / factors.max() if np.ptp(factors) else None,
    }


def _model(model: Validated) -> dict[str, Any]:
    return {
        "name": model.recipe.name,
        "tuned": model.recipe.tuned,
        "value": model.value,
        "best": model.best,
        "path": {"values": model.recipe.values} | named_scores(model.training, model.validation),
        "history": by_epoch(model),
        "refitted": model.refitted,
        "fold_seconds": model.fold_seconds,
        "seconds": model.seconds,
    }


def _drivers(
    run: FinishedRun, ranked: list[Validated], strengths: np.ndarray
) -> list[dict[str, Any]]:
    """The best model of each kind."""
    study, found = run.study, {}
    for model in ranked:
        method = drivers.method_for(model)
        if method in found:
            continue
        result = None
        if method == "weights":
            result = drivers.by_weights(study, model, run.contest.classes)
        elif method == "gains":
            result = drivers.by_gains(study, model)
        elif method == "permutation" and study.settings.full_report:
            promising = np.argsort(-strengths, kind="stable")
            result = drivers.by_permutation(study, model, promising, run.deadline)
        if result and result["columns"]:
            found[method] = {"model": model.recipe.name, "method": method, **result}
    return list(found.values())


def _course(run: FinishedRun, comparison: Comparison, added: list[Validated]) -> dict[str, Any]:
    entries = {model.recipe.name: rank_candidates(run.study, [model])[0] for model in added}
    entries |= {one.name: one for one in run.candidates}
    pair = [entries[name] for name in ("logistic", "generative") if name in entries]
    paths = [model for model in [*run.models, *added] if model.recipe.name == "logistic"]
    rivals = None
    if len(pair) == 2:
        pair.sort(key=lambda one: one.score, reverse=run.study.metric.higher_is_better)
        rivals = {"entries": list(map(comparison.entry, pair)), "gap": comparison.gap(*pair)}
    has_path = paths and len(paths[-1].recipe.values) > 1
    return {
        "generative_against_logistic": rivals,
        "penalties": _model(paths[-1]) if has_path else None,
    }
