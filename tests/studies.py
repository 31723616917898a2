"""Small studies made straight from arrays."""

import numpy as np

from foldwise.columns.table import Columns, Table
from foldwise.options import Settings
from foldwise.tasks.metrics import METRICS
from foldwise.training.crossval import Study, cross_validate
from foldwise.training.folds import make_splits
from foldwise.training.recipes import line_up


def table_of(numbers, categories=None):
    """Both map names to columns; a category's codes are also its levels' names."""
    categories = categories or {}
    values = np.column_stack(list(numbers.values())).astype(float)
    codes = np.array(list(categories.values()), np.int32).reshape(-1, len(values)).T
    levels = [[str(code) for code in range(own.max() + 1)] for own in codes.T]
    return Table(values, codes, Columns(list(numbers), list(categories), levels))


def study_of(table, y, metric="accuracy", **options):
    y, settings = np.asarray(y, np.intp), Settings(**options)
    return Study(table, y, int(y.max()) + 1, make_splits(y, settings), METRICS[metric], settings)


def fitted(study):
    return cross_validate(study, line_up(study.table, study.settings))
