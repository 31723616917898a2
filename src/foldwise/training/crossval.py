"""Every model on the same folds: out-of-fold predictions, and the choice along each path."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from foldwise.columns.table import Table
from foldwise.errors import RunError
from foldwise.models.base import Fit
from foldwise.models.thinning import thinned
from foldwise.options import Settings
from foldwise.tasks.metrics import METRICS, Metric
from foldwise.training.fold import Fold, Pilot
from foldwise.training.folds import Split
from foldwise.training.jobs import run_jobs
from foldwise.training.member import Member
from foldwise.training.recipes import Recipe

LOG_LOSS = METRICS["logloss"]
_MEASURED_TRAINING_ROWS = 5000
_WATCHED_ROWS = 12_000


@dataclass(frozen=True)
class Study:
    """The rows, folds and metric that all models share.

    Out-of-fold arrays hold the splits' validation rows, one split after another.
    """

    table: Table
    y: np.ndarray
    n_classes: int
    splits: list[Split]
    metric: Metric
    settings: Settings

    @cached_property
    def oof_rows(self) -> np.ndarray:
        return np.concatenate([split.validation for split in self.splits])

    @cached_property
    def oof_y(self) -> np.ndarray:
        return self.y[self.oof_rows]

    @cached_property
    def oof_split(self) -> np.ndarray:
        sizes = [len(split.validation) for split in self.splits]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def oof_repeat(self) -> np.ndarray:
        return np.array([split.repeat for split in self.splits])[self.oof_split]

    @cached_property
    def pilots(self) -> dict[tuple[Split, int], list[Pilot]]:
        return {}

    def measure(self, y: np.ndarray, probabilities: np.ndarray) -> tuple[float, float]:
        """The log loss, and the contest's metric."""
        prediction = probabilities.argmax(axis=1) if self.metric.wants_labels else probabilities
        return LOG_LOSS(y, probabilities), self.metric(y, prediction)


@dataclass(frozen=True)
class Trained:
    """One job's result. Its lists have an item for each value on the path."""

    members: list[Member]
    histories: list[dict[str, list[float]]]
    training: list[tuple[float, float]]
    predictions: list[np.ndarray]
    seconds: float


@dataclass(frozen=True)
class Validated:
    """A cross-validated model, at the value on its path with the least out-of-fold log loss.

    `training` and `validation` are (values, 2): log loss and metric. `members` predict new rows:
    one refitted on all rows, or the folds' own. `history` is the first fold's.
    """

    recipe: Recipe
    best: int
    training: np.ndarray
    validation: np.ndarray
    oof: np.ndarray
    members: list[Member]
    refitted: bool
    history: dict[str, list[float]]
    fold_seconds: list[float]
    seconds: float

    @property
    def value(self) -> Any:
        return self.recipe.values[self.best]


def cross_validate(
    study: Study,
    recipes: Sequence[Recipe],
    deadline: float | None = None,
    progress: Callable[[str, Validated | None], None] = lambda name, model: None,
    final: bool = True,
) -> list[Validated]:
    """Return the models that finish by the deadline. Without `final`, none is refitted."""
    plan = job_plan(study, recipes, final)
    jobs = [partial(train, study, recipe, split, index) for recipe, split, index in plan]
    done: dict[str, dict[int, Trained]] = {recipe.name: {} for recipe in recipes}
    finished: dict[str, Validated] = {}
    with closing(run_jobs(jobs, study.settings.jobs, deadline)) as results:
        for job, trained in results:
            recipe, _, index = plan[job]
            done[recipe.name][index] = trained
            if len(done[recipe.name]) == sum(other is recipe for other, _, _ in plan):
                in_order = [result for _, result in sorted(done.pop(recipe.name).items())]
                finished[recipe.name] = _choose(study, recipe, in_order)
            progress(recipe.name, finished.get(recipe.name))
    return [finished[recipe.name] for recipe in recipes if recipe.name in finished]


def job_plan(
    study: Study, recipes: Sequence[Recipe], final: bool = True
) -> list[tuple[Recipe, Split, int]]:
    """The refit is one more job, along the whole path, so that it waits for no other."""
    everything = Split(np.arange(len(study.y)), np.arange(0))
    # A hold-out or time-ordered split leaves rows that no fold's model has learned from.
    rows_left_out = bool(study.settings.holdout or study.settings.time)
    return [
        (recipe, split, index)
        for recipe in recipes
        for index, split in enumerate([*study.splits, everything])
        if split is not everything or (final and (recipe.refit or rows_left_out))
    ]


def train(study: Study, recipe: Recipe, split: Split, index: int = 0) -> Trained:
    """Fit features and models on a split's training rows, and predict its validation rows."""
    started = time.perf_counter()
    y, held = study.y[split.training], study.table.take(split.validation)
    watched = None
    if index == 0:  # the report draws this fold's curves
        some = thinned(len(held), _WATCHED_ROWS)
        watched = held.take(some), study.y[split.validation[some]]
    seed = study.settings.seed * 1009 + index
    pilots = study.pilots.setdefault((split, seed), [])
    fold = Fold(study.table.take(split.training), y, study.settings, seed, watched, pilots)
    class_counts = np.bincount(y, minlength=study.n_classes)
    inputs, X = recipe.prepare(fold)
    fits: Sequence[Fit | None] = [None] * len(recipe.values)
    if X.shape[1] and np.count_nonzero(class_counts) > 1:
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                fits = recipe.train(fold, inputs, X, recipe.values)
        except FloatingPointError as error:
            raise RunError(f"{recipe.name}: {error} with --learning-rate.") from error
    members = [Member(inputs, fit.scorer if fit else None, class_counts) for fit in fits]
    training, predictions = [], []
    if len(held):
        sample = thinned(len(y), _MEASURED_TRAINING_ROWS)
        sample_X, held_X = X[sample], inputs.transform(held)
        training = [study.measure(y[sample], one.predict_matrix(sample_X)) for one in members]
        predictions = [one.predict_matrix(held_X) for one in members]
    histories = [fit.history if fit else {} for fit in fits]
    return Trained(members, histories, training, predictions, time.perf_counter() - started)


def _choose(study: Study, recipe: Recipe, jobs: list[Trained]) -> Validated:
    """Log loss decides, whatever the metric: it is smooth, where accuracy's best is mostly luck."""
    folds, refit = jobs[: len(study.splits)], jobs[len(study.splits) :]

    def oof(index: int) -> np.ndarray:
        return np.concatenate([fold.predictions[index] for fold in folds])

    validation = np.array([study.measure(study.oof_y, oof(i)) for i in range(len(recipe.values))])
    best = int(np.argmin(validation[:, 0]))
    return Validated(
        recipe,
        best,
        training=np.mean([fold.training for fold in folds], axis=0),
        validation=validation,
        oof=oof(best),
        members=[job.members[best] for job in refit or folds],
        refitted=bool(refit),
        history=folds[0].histories[best],
        fold_seconds=[fold.seconds for fold in folds],
        seconds=sum(job.seconds for job in jobs),
    )
