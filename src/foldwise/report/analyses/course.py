"""The fits that the course's report questions need and a run may not have made."""

from dataclasses import replace
from typing import Any

from foldwise.errors import RunError
from foldwise.report.analyses.epochs import by_epoch
from foldwise.report.analyses.learning import named_scores
from foldwise.report.analyses.samples import first_folds
from foldwise.training.crossval import Study, Validated, cross_validate
from foldwise.training.recipes import line_up

_PENALTY = 0.001


def missing_models(
    study: Study, models: list[Validated], deadline: float | None
) -> list[Validated]:
    """The generative model, and logistic regression over several penalties, on the run's folds."""
    paths = {model.recipe.name: len(model.recipe.values) for model in models}
    wanted = tuple(
        name for name, values in (("generative", 1), ("logistic", 2)) if paths.get(name, 0) < values
    )
    if not wanted:
        return []
    settings = replace(study.settings, model=wanted, penalty=(), shrinkage=(), solver=None)
    return cross_validate(study, line_up(study.table, settings), deadline, final=False)


def normalisation(study: Study, deadline: float | None) -> dict[str, Any] | None:
    """Logistic regression by descent on plain features, with and without normalising them.

    An exact solver would hide the effect: it is descent that badly scaled columns slow down.
    None if time runs out.
    """
    few, settings = first_folds(study), study.settings
    if settings.solver in (None, "lbfgs"):
        settings = replace(settings, solver="sgd", learning_rate=None)
    settings = replace(settings, model=("logistic",), features="plain", penalty=(_PENALTY,))
    runs: list[dict[str, Any]] = []
    for normalize in (True, False):
        own = replace(few, settings=replace(settings, normalize=normalize))
        try:
            fitted = cross_validate(own, line_up(own.table, own.settings), deadline, final=False)
        except RunError:  # overflowing is a result too
            runs.append({"normalized": normalize, "diverged": True, "history": {}})
            continue
        if not fitted:
            return None
        scores = named_scores(fitted[0].training, fitted[0].validation)
        history = by_epoch(fitted[0])
        runs.append({"normalized": normalize, "diverged": False, "history": history, **scores})
    return {"solver": settings.solver, "penalty": _PENALTY, "folds": len(few.splits), "runs": runs}
