"""Small studies made straight from arrays."""

from dataclasses import replace

import numpy as np

from foldwise.columns.table import Columns, Table
from foldwise.options import Settings
from foldwise.tasks.metrics import find_metric
from foldwise.training.catalogue import MODELS
from foldwise.training.crossval import Trainer, cross_validate
from foldwise.training.folds import make_deck, make_splits
from foldwise.training.jobs import thread_pool
from foldwise.training.line_up import line_up
from foldwise.training.study import Study


def table_of(numbers, categories=None):
    """Both map names to columns; a category's codes are also its levels' names."""
    categories = categories or {}
    values = np.column_stack(list(numbers.values())).astype(float)
    codes = np.array(list(categories.values()), np.int32).reshape(-1, len(values)).T
    levels = [[str(code) for code in range(own.max() + 1)] for own in codes.T]
    return Table(values, codes, Columns(list(numbers), list(categories), levels))


def study_of(table, y, metric="accuracy", key=None, weights=None, **options):
    """`y` holds class indices or amounts, with a column a target if there are several.

    `key` codes the column that the option `group`, `time` or `fold_column` names.
    """
    metric, settings = find_metric(metric), Settings(**options)
    y = np.asarray(y, float if metric.wants == "amounts" else np.intp)
    names = ["y"] if y.ndim == 1 else [f"y{index}" for index in range(y.shape[1])]
    classes = [] if metric.wants == "amounts" else [str(index) for index in range(y.max() + 1)]
    task = metric.task(names, classes, y)
    deck = make_deck(task.strata(y), settings, key)
    return Study(table, y, task, metric, deck, make_splits(deck, settings, key), settings, weights)


def fitted(study):
    return cross_validate(study, line_up(study))


def oofs_of(models):
    return {model.name: model.oof for model in models}


def models_for(study):
    return tuple(name for name, kind in MODELS.items() if study.task.loss in kind.losses)


def with_options(study, **options):
    """The same rows and folds."""
    return replace(study, settings=replace(study.settings, **options))


def fold_fit(study, index=0):
    """What the study's first model makes of one fold."""
    with thread_pool(1) as pool:
        trainer = Trainer(study, pool)
        return trainer.results(trainer.start(line_up(study)[0], [index]))[0]
