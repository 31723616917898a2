"""The learning curve: one model's losses as it is given more of its training rows."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.errors import RunError
from foldwise.report.analyses.curves import named_scores
from foldwise.report.analyses.samples import first_folds, sample
from foldwise.training.crossval import Validated, cross_validate
from foldwise.training.study import Study

_SHARES = (1 / 2, 1 / 4, 1 / 8)
_FEWEST_ROWS = 10


def learning_curve(study: Study, model: Validated, deadline: float | None) -> dict[str, Any] | None:
    """Every size is tuned anew and scored on the same rows. The last point is the run's own.

    None if there is no time for a second point, or too few rows.
    """
    few, seed = first_folds(study), study.settings.seed
    scored = few.measure(few.oof_rows, model.oof[: len(few.oof_rows)])
    points = [_point(few, model.training[model.best], np.array(scored))]
    for share in _SHARES:
        splits = [
            replace(split, training=sample(split.training, int(share * len(split.training)), seed))
            for split in few.splits
        ]
        if min(len(split.training) for split in splits) < _FEWEST_ROWS:
            break
        smaller = replace(few, splits=splits)
        with suppress(RunError, ValueError):  # an outside estimator may refuse so few rows
            for fitted in cross_validate(smaller, [model.recipe], deadline):
                best = fitted.best
                points.insert(0, _point(smaller, fitted.training[best], fitted.validation[best]))
    return {key: [point[key] for point in points] for key in points[0]} if points[1:] else None


def _point(study: Study, training: np.ndarray, validation: np.ndarray) -> dict[str, float]:
    rows = round(np.mean([len(split.training) for split in study.splits]))
    return {"rows": rows, **named_scores(training, validation)}
