"""Every model on the same folds: out-of-fold predictions, and the choice along each path."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from foldwise.training import fitting
from foldwise.training.fitting import Trained
from foldwise.training.jobs import Pool, thread_pool
from foldwise.training.member import Member
from foldwise.training.recipe import Recipe
from foldwise.training.study import Study
from foldwise.training.suiting import is_large, rounded

_EXTENSIONS = 3  # but none on large data, where a penalty matters little and a fit is dear
_VALUES_AN_EXTENSION = 4
_REAL_GAIN = 0.001  # of the loss; a path that has levelled off gains less in its last step
# Of the time that is left, what a model's fits may use. The rest covers features and predicting.
_FITTING_SHARE = 0.8


@dataclass(frozen=True)
class Validated:
    """A cross-validated model, at the value on its path with the least out-of-fold loss.

    `training` and `validation` are (values, 2): loss and metric. `members` predict new rows: one
    refitted on all rows, or the folds' own. `history`, `kept` and `settings` are the first fold's.
    """

    recipe: Recipe
    best: int
    training: np.ndarray
    validation: np.ndarray
    oof: np.ndarray
    members: list[Member]
    refitted: bool = False
    history: dict[str, list[float]] = field(default_factory=dict)
    kept: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    fold_seconds: list[float] = field(default_factory=list)
    seconds: float = 0.0
    cut_short: bool = False
    warning: str | None = None

    @property
    def name(self) -> str:
        return self.recipe.name

    @property
    def value(self) -> Any:
        return self.recipe.values[self.best]


class Trainer:
    """Hands a study's jobs to a pool. A fold is prepared once, when a model first needs it.

    Methods that wait raise TimeoutError at their `deadline`.
    """

    def __init__(self, study: Study, pool: Pool, on_fit: Callable[[], Any] = lambda: None) -> None:
        self.study, self.pool, self._on_fit = study, pool, on_fit
        self._shared = pool.share(study)
        self._folds: dict[int, Any] = {}
        self._pilots: dict[int, Any] = {}

    def start(
        self, recipe: Recipe, folds: Sequence[int] | None = None, deadline: float | None = None
    ) -> list[Any]:
        """Handles for its fits on those folds, or on all. They share the time until `deadline`."""
        folds = range(len(self.study.splits)) if folds is None else folds
        seconds = None
        if deadline is not None:
            waves = math.ceil((len(self.study.splits) + self.refits(recipe)) / self.pool.workers)
            seconds = _FITTING_SHARE * (deadline - time.monotonic()) / waves
        needs = [self._prepared(index, recipe.piloted) for index in folds]
        return [self.pool.submit(partial(fitting.train, recipe, seconds), *own) for own in needs]

    def results(self, handles: list[Any], deadline: float | None = None) -> list[Trained]:
        results = []
        for handle in handles:
            results.append(self.pool.result(handle, deadline))
            self._on_fit()
        return results

    def finish(
        self, recipe: Recipe, handles: list[Any], deadline: float | None = None
    ) -> Validated:
        """Choose along the path, extending it for as long as its best value is at an end."""
        folds = self.results(handles, deadline)
        model = self._choose(recipe, folds)
        with suppress(TimeoutError):
            for _ in range(0 if is_large(self.study) else _EXTENSIONS):
                if not (more := _beyond(model)):
                    break
                handles = self.start(replace(recipe, values=more), deadline=deadline)
                added = self.results(handles, deadline)
                pieces = [(model.recipe.values, folds), (more, added)]
                (first, before), (second, after) = pieces if model.best else pieces[::-1]
                folds = list(map(_joined, before, after))
                model = self._choose(replace(recipe, values=[*first, *second]), folds)
        return model

    def refits(self, recipe: Recipe) -> bool:
        # A hold-out or time-ordered split leaves rows that no fold's model has learned from.
        return recipe.kind.refit or bool(self.study.settings.holdout or self.study.settings.time)

    def start_refit(self, model: Validated, deadline: float | None = None) -> list[Any]:
        """A handle for its fit on all the rows, if it gets one."""
        everything = [len(self.study.splits)] if self.refits(model.recipe) else []
        return self.start(replace(model.recipe, values=[model.value]), everything, deadline)

    def finish_refit(
        self, model: Validated, handles: list[Any], deadline: float | None = None
    ) -> Validated:
        """If time runs out, the folds' models serve instead."""
        with suppress(TimeoutError):
            for refit in self.results(handles, deadline):
                seconds = model.seconds + refit.seconds
                if model.cut_short or not refit.cut_short:
                    model = replace(model, members=refit.members, refitted=True, seconds=seconds)
        return model

    def _prepared(self, index: int, piloted: bool) -> list[Any]:
        if index not in self._folds:
            self._folds[index] = self.pool.submit(partial(fitting.prepare, index), self._shared)
        needs = [self._shared, self._folds[index]]
        if piloted and index not in self._pilots:
            self._pilots[index] = self.pool.submit(fitting.prepare_pilot, *needs)
        return [*needs, self._pilots[index]] if piloted else needs

    def _choose(self, recipe: Recipe, folds: list[Trained]) -> Validated:
        """The loss decides, whatever the metric: it is smooth, where accuracy's best is luck."""

        def oof(index: int) -> np.ndarray:
            return np.concatenate([fold.predictions[index] for fold in folds])

        rows = self.study.oof_rows
        validation = np.array([self.study.measure(rows, oof(i)) for i in range(len(recipe.values))])
        best = int(np.argmin(np.nan_to_num(validation[:, 0], nan=np.inf)))
        fits = [fit for fold in folds if (fit := fold.fits[best])]
        return Validated(
            recipe,
            best,
            training=np.mean([fold.training for fold in folds], axis=0),
            validation=validation,
            oof=oof(best),
            members=[fold.members[best] for fold in folds],
            history=fits[0].history if fits else {},
            kept=fits[0].kept if fits else None,
            settings=folds[0].settings
            | ({recipe.tuned: recipe.values[best]} if recipe.tuned else {}),
            fold_seconds=[fold.seconds for fold in folds],
            seconds=sum(fold.seconds for fold in folds),
            cut_short=any(fold.cut_short for fold in folds),
            warning=next((fit.warning for fit in fits if fit.warning), None),
        )


def cross_validate(
    study: Study, recipes: Sequence[Recipe], deadline: float | None = None
) -> list[Validated]:
    """On this machine, without refits: the models that finish by the deadline."""
    models = []
    with thread_pool(study.settings.jobs) as pool, suppress(TimeoutError):
        trainer = Trainer(study, pool)
        for recipe, handles in [(recipe, trainer.start(recipe)) for recipe in recipes]:
            models.append(trainer.finish(recipe, handles, deadline))
    return models


def _beyond(model: Validated) -> list[float]:
    """The next values along a geometric path, if it was still gaining at one of its ends."""
    values, losses, last = model.recipe.values, model.validation[:, 0], len(model.validation) - 1
    if (
        not model.recipe.extends
        or model.cut_short
        or model.best not in (0, last)
        or not min(values)
    ):
        return []
    neighbour = 1 if model.best == 0 else last - 1
    if losses[neighbour] - losses[model.best] < _REAL_GAIN * losses[model.best]:
        return []
    ratio = values[model.best] / values[neighbour]
    more = rounded(values[model.best] * ratio ** np.arange(1, _VALUES_AN_EXTENSION + 1))
    return more if model.best else more[::-1]


def _joined(first: Trained, second: Trained) -> Trained:
    return Trained(
        first.members + second.members,
        first.fits + second.fits,
        first.training + second.training,
        first.predictions + second.predictions,
        first.seconds + second.seconds,
        first.cut_short or second.cut_short,
        first.settings,
    )
