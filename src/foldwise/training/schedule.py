"""Fitting a run's line-up: all at once, or one model after another under a time limit."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from foldwise.training.blend import fit_blend
from foldwise.training.crossval import Trainer, Validated
from foldwise.training.line_up import quick_model
from foldwise.training.recipe import Recipe

Announce = Callable[[Validated], None]

# Below this many values, a model costs less than a probe of so few rows could be trusted to save.
_PROBED_ABOVE_CELLS = 300_000
# The share of the blend's loss that a probed model must remove.
_WORTHWHILE = 0.002


def fit_line_up(
    trainer: Trainer, recipes: list[Recipe], deadline: float | None, announce: Announce
) -> tuple[list[Validated], list[str]]:
    """The models that were fitted, and the names of those that the probe dropped."""
    if deadline is not None:
        return _in_turn(trainer, recipes, deadline, announce)
    probed = [recipe for recipe in recipes if _is_probed(trainer, recipe)]
    sure = [
        (recipe, trainer.start(recipe)) for recipe in recipes if not _is_probed(trainer, recipe)
    ]
    probes = [(recipe, trainer.start(recipe, [0])) for recipe in probed]
    models: list[Validated] = []
    refits = []

    def finish(recipe: Recipe, handles: list[Any]) -> None:
        models.append(trainer.finish(recipe, handles))
        refits.append(trainer.start_refit(models[-1]))
        announce(models[-1])

    for recipe, handles in sure:
        finish(recipe, handles)
    rest = range(1, len(trainer.study.splits))
    passed = [
        (recipe, first + trainer.start(recipe, rest))
        for recipe, first in probes
        if _earns_its_time(trainer, first, models)
    ]
    for recipe, handles in passed:
        finish(recipe, handles)
    dropped = [recipe.name for recipe in probed if recipe.name not in {one.name for one in models}]
    return list(map(trainer.finish_refit, models, refits)), dropped


def _in_turn(
    trainer: Trainer, recipes: list[Recipe], deadline: float, announce: Announce
) -> tuple[list[Validated], list[str]]:
    """The first model is waited for even past the deadline, so that there is always an entry."""
    models: list[Validated] = []
    dropped = []
    if not trainer.study.settings.model:
        quick = quick_model(trainer.study)
        models.append(trainer.finish(quick, trainer.start(quick)))
        announce(models[0])
    with suppress(TimeoutError):
        for recipe in recipes:
            if models and time.monotonic() > deadline:
                break
            first = trainer.start(recipe, [0], deadline)
            if _is_probed(trainer, recipe) and not _earns_its_time(
                trainer, first, models, deadline
            ):
                dropped.append(recipe.name)
                continue
            rest = trainer.start(recipe, range(1, len(trainer.study.splits)), deadline)
            model = trainer.finish(recipe, first + rest, deadline if models else None)
            models.append(
                trainer.finish_refit(model, trainer.start_refit(model, deadline), deadline)
            )
            announce(model)
    return models, dropped


def _is_probed(trainer: Trainer, recipe: Recipe) -> bool:
    study = trainer.study
    cells = study.table.numbers.size + study.table.codes.size + study.targets.size
    by_default = not study.settings.model and study.settings.features == "rich"
    is_tuned_by_user = bool(recipe.settings) or (recipe.kind.path and not recipe.extends)
    return (
        recipe.kind.cost == "probed"
        and by_default
        and not is_tuned_by_user
        and cells > _PROBED_ABOVE_CELLS
    )


def _earns_its_time(
    trainer: Trainer, first: list[Any], models: list[Validated], deadline: float | None = None
) -> bool:
    """The probe: whether a model's first fold lowers the loss of the others' blend there."""
    study, (trained,) = trainer.study, trainer.results(first, deadline)
    rows = study.splits[0].validation
    others = [model.oof[: len(rows)] for model in models]
    own = min(trained.predictions, key=lambda predictions: study.mean_loss(rows, predictions))

    def loss_of(predictions: list[np.ndarray]) -> float:
        return study.mean_loss(rows, fit_blend(study, rows, predictions).combine(predictions))

    return loss_of([*others, own]) < (1 - _WORTHWHILE) * loss_of(others)
