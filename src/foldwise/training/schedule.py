"""Fitting a run's line-up: all at once, or one model after another under a time limit."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.training.blend import fit_blend
from foldwise.training.crossval import Trainer, Validated
from foldwise.training.line_up import quick_model
from foldwise.training.recipe import Recipe

Announce = Callable[[Validated], None]

# The share of the blend's loss that a probe must remove.
_WORTHWHILE = 0.003
# A probe sees the greater of these, which keeps it cheap. Fewer rows would understate a model.
_PROBED_ROWS, _PROBED_CELLS = 20_000, 600_000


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
    probes = [(recipe, _start_probe(trainer, recipe)) for recipe in probed]
    models: list[Validated] = []
    refits = []

    def finish(recipe: Recipe, handles: list[Any]) -> None:
        models.append(trainer.finish(recipe, handles))
        refits.append(trainer.start_refit(models[-1]))
        announce(models[-1])

    for recipe, handles in sure:
        finish(recipe, handles)
    passed = [
        (recipe, trainer.start(recipe))
        for recipe, probe in probes
        if _earns_its_time(trainer, probe, models)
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
        # Compiling could take all of a short limit, so on a first run the others go before.
        recipes = sorted(recipes, key=lambda one: one.kind.model_class.must_compile())
    with suppress(TimeoutError):
        for recipe in recipes:
            if models and time.monotonic() > deadline:
                break
            if _is_probed(trainer, recipe):
                probe = _start_probe(trainer, recipe)
                if not _earns_its_time(trainer, probe, models, deadline):
                    dropped.append(recipe.name)
                    continue
            handles = trainer.start(recipe, deadline=deadline)
            model = trainer.finish(recipe, handles, deadline if models else None)
            models.append(
                trainer.finish_refit(model, trainer.start_refit(model, deadline), deadline)
            )
            announce(model)
    return models, dropped


def _is_probed(trainer: Trainer, recipe: Recipe) -> bool:
    """A model that the user named or set up is always fitted."""
    asked_for = trainer.study.settings.model or recipe.settings
    return not asked_for and recipe.kind.cost(trainer.study) == "probed"


def _start_probe(trainer: Trainer, recipe: Recipe) -> list[Any]:
    columns = trainer.study.table.columns
    most_rows = max(
        _PROBED_ROWS, _PROBED_CELLS // max(len(columns.numbers + columns.categories), 1)
    )
    middle = [recipe.values[len(recipe.values) // 2]]
    quick = replace(recipe, settings=recipe.kind.probe, values=middle, most_rows=most_rows)
    return trainer.start(quick, [0])


def _earns_its_time(
    trainer: Trainer, probe: list[Any], models: list[Validated], deadline: float | None = None
) -> bool:
    """Whether a quick form of a model, on the first fold, lowers the loss of the blend there."""
    study, (trained,) = trainer.study, trainer.results(probe, deadline)
    rows = study.splits[0].validation
    others = [model.oof[: len(rows)] for model in models]

    def loss_of(predictions: list[np.ndarray]) -> float:
        return study.mean_loss(rows, fit_blend(study, rows, predictions).combine(predictions))

    return loss_of(others + trained.predictions) < (1 - _WORTHWHILE) * loss_of(others)
