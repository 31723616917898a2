"""Fitting a run's models within its limits of time, and telling the user how that goes."""

import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial

from tqdm import tqdm

from foldwise.runs.notes import Notes
from foldwise.training.cluster import cluster_pool
from foldwise.training.crossval import Trainer, Validated
from foldwise.training.helpers import HelpedThreads
from foldwise.training.jobs import Pool, Threads, thread_pool
from foldwise.training.line_up import line_up, unused_options
from foldwise.training.recipe import Recipe
from foldwise.training.schedule import fit_line_up
from foldwise.training.search import Search
from foldwise.training.study import Study

# Of a time limit or a budget, the share kept for predicting the test rows and writing the files.
_FINISHING_SHARE = 0.15
# What the command spends on imports, before the clock can start.
_START_UP_SECONDS = 0.7
# With fewer of these, a run is over before a helper process has paid for its start.
_HELPED_MODELS, _HELPED_ROWS, _HELPED_SECONDS = 3, 500, 10
# With more, threads seldom wait for the GIL, and each helper's copy of the table would count.
_HELPED_CELLS = 5_000_000


@dataclass(frozen=True)
class FittedModels:
    """Those of the line-up, those that a search added, and the names of any that never finished."""

    line_up: list[Validated]
    searched: list[Validated]
    unfinished: list[str]


def fit_models(study: Study, notes: Notes, started: float) -> FittedModels:
    settings, recipes = study.settings, line_up(study)
    for text in unused_options(recipes, settings):
        notes(f"Warning: {text}")
    announce = partial(notes.announce, study.loss_title)
    bar = tqdm(unit=" fits", leave=False, disable=notes.quiet or None)
    workers = _pool_for(study, recipes)
    with workers as pool, bar, redirect_stdout(sys.stderr):  # outside estimators like to print
        trainer = Trainer(study, pool, bar.update)
        deadline = deadline_of(settings.time_limit, started)
        models, dropped = fit_line_up(trainer, recipes, deadline, announce)
        if dropped:
            notes(f"Left out, as a first fold added nothing to the blend: {', '.join(dropped)}")
        ended = {*dropped, *(model.name for model in models)}
        if unfinished := [recipe.name for recipe in recipes if recipe.name not in ended]:
            notes(f"The time limit came before {', '.join(unfinished)} could finish.")
        searched = []
        if settings.budget or settings.trials:
            searched = _searched(Search(trainer, models), notes, started, announce)
    return FittedModels(models, searched, unfinished)


def _pool_for(study: Study, recipes: list[Recipe]) -> AbstractContextManager[Pool]:
    """A user's own code stays in this process, where it was defined."""
    settings, table = study.settings, study.table
    if settings.cluster:
        return cluster_pool(settings.cluster)
    has_own_code = settings.has_outside_models or study.transform is not None or study.metric.is_own
    gains = (
        (len(recipes) >= _HELPED_MODELS or settings.budget or settings.trials)
        and len(table) >= _HELPED_ROWS
        and table.numbers.size + table.codes.size <= _HELPED_CELLS
        and (settings.time_limit or math.inf) >= _HELPED_SECONDS
    )
    return thread_pool(settings.jobs, HelpedThreads if gains and not has_own_code else Threads)


def deadline_of(limit: float | None, started: float) -> float | None:
    """When fitting must end, on the clock of `time.monotonic()`."""
    if limit is None:
        return None
    return started + max((1 - _FINISHING_SHARE) * limit - _START_UP_SECONDS, limit / 2)


def _searched(
    search: Search, notes: Notes, started: float, announce: Callable[[Validated], None]
) -> list[Validated]:
    settings = search.trainer.study.settings
    limit = min(filter(None, [settings.budget, settings.time_limit]), default=None)
    try:
        with suppress(TimeoutError):
            search.run(settings.trials, deadline_of(limit, started), announce)
            if not search.trials and limit is None:
                notes("Warning: --trials has no effect: these models have no variants to try.")
        notes(f"Trials that the search finished: {search.trials}")
    except KeyboardInterrupt:
        notes(
            f"The search was interrupted; trials finished: {search.trials}. "
            "The best entry so far is being written, and Ctrl-C again gives it up."
        )
    return list(search.found.values())
