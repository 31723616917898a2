"""The course's report questions, and the fits that they need and a run may not have made."""

from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.errors import RunError
from foldwise.report.analyses.comparison import Comparison
from foldwise.report.analyses.curves import by_epoch, describe_model, describe_path, named_scores
from foldwise.report.analyses.samples import first_folds
from foldwise.report.run import FinishedRun
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import Validated, cross_validate
from foldwise.training.line_up import built_in
from foldwise.training.study import Study

_RIVALS = ("logistic", "generative")
_PENALTY = 0.001  # mild, so that normalisation is all that matters


def describe_course(run: FinishedRun, comparison: Comparison) -> dict[str, Any] | None:
    """None unless models were fitted to one target of classes. The course itself has two classes,
    so with more, its questions apply only in a full report.
    """
    study, is_full = run.study, run.study.settings.full_report
    if not run.models or study.task.kind != "classes" or len(study.task.names) > 1:
        return None
    trial = normalisation(study, run.deadline) if is_full else None
    models = {model.name: model for model in run.models if model.name in _RIVALS}
    entries = {one.name: one for one in run.candidates if one.name in _RIVALS}
    if is_full:
        missing = [built_in(name, study) for name in _RIVALS if name not in models]
        for model in cross_validate(study, missing, run.deadline):
            models[model.name] = model
            (entries[model.name],) = rank_candidates(study, {model.name: model.oof})

    rivals = penalties = None
    if len(entries) == 2:
        pair = sorted(entries.values(), key=lambda one: -study.metric.sign * one.score)
        rivals = {"entries": list(map(comparison.entry, pair)), "gap": comparison.gap(*pair)}
    if logistic := models.get("logistic"):
        path = with_more_penalties(study, logistic, run.deadline) if is_full else logistic
        if len(path.recipe.values) > 1:
            penalties = describe_model(logistic, entries["logistic"].score) | describe_path(path)
    return {
        "applies": is_full or (len(study.task.classes) == 2 and bool(models)),
        "generative_against_logistic": rivals,
        "penalties": penalties,
        "normalisation": trial,
    }


def with_more_penalties(study: Study, model: Validated, deadline: float | None) -> Validated:
    """Its path with no penalty at all, and with the usual ones if the run tried only one."""
    recipe, wanted = model.recipe, {0.0}
    if len(recipe.values) == 1 and recipe.kind.path:
        wanted |= set(recipe.kind.path(study, recipe.features))
    values = sorted(wanted - set(recipe.values), reverse=True)
    more = [replace(recipe, values=values, extends=False)] if values else []
    parts = [model, *cross_validate(study, more, deadline)]
    penalties = np.concatenate([part.recipe.values for part in parts])
    order = np.argsort(-penalties)
    validation = np.concatenate([part.validation for part in parts])[order]
    return replace(
        model,
        recipe=replace(recipe, values=penalties[order].tolist()),
        best=int(np.nanargmin(validation[:, 0])),
        training=np.concatenate([part.training for part in parts])[order],
        validation=validation,
    )


def normalisation(study: Study, deadline: float | None) -> dict[str, Any] | None:
    """Logistic regression by descent on plain features, with and without normalising them.

    An exact solver would hide the effect: it is descent that badly scaled columns slow down.
    None if time runs out.
    """
    few, recipe = first_folds(study), built_in("logistic", study)
    descent = recipe.settings
    if descent.get("solver", "lbfgs") == "lbfgs":  # a learning rate was then for another model
        descent = descent | {"solver": "sgd", "learning_rate": None}
    recipe = replace(recipe, settings=descent, values=[_PENALTY], extends=False, features="plain")
    runs: list[dict[str, Any]] = []
    for normalize in (True, False):
        own = replace(few, settings=replace(study.settings, normalize=normalize))
        try:
            fitted = cross_validate(own, [recipe], deadline)
        except RunError:  # overflowing is a result too
            runs.append({"normalized": normalize, "diverged": True, "history": {}})
            continue
        if not fitted:
            return None
        scores = named_scores(fitted[0].training, fitted[0].validation)
        history = by_epoch(fitted[0])
        runs.append({"normalized": normalize, "diverged": False, "history": history, **scores})
    return {
        "solver": descent["solver"],
        "penalty": _PENALTY,
        "folds": len(few.splits),
        "runs": runs,
    }
