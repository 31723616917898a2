"""Suiting the table's models to a study's size: which run, with which settings, on which path."""

from typing import Any, Literal

import numpy as np

from foldwise.models.losses import Loss
from foldwise.models.relevance import TYPICAL_VARIANCE
from foldwise.training.study import Study

# Each bound is about where a model stopped paying for its time in cross-validation.
_MANY_CLASSES, _THIN_CLASS_ROWS = 20, 100
_SMALL_ROWS, _SMALL_TARGETS = 4000, 100_000
_LARGE_ROWS = 300_000
_NARROW_COLUMNS = 1000
_HEAVY_TARGETS = 150_000
_NETWORK_CELLS = 10_000_000
_STORED_VALUES = 4_000_000  # by one fold's kernel: 16 MB

Place = Literal["always", "probed", "asked"]
"""A model is always fitted, or if a probe shows that it adds to the blend, or only if asked for."""


def _has_thin_classes(study: Study) -> bool:
    """Whether classes are so many that each has only a few dozen rows."""
    outputs = study.targets.shape[1]
    return outputs > _MANY_CLASSES and len(study.y) < _THIN_CLASS_ROWS * outputs


def is_large(study: Study) -> bool:
    return len(study.y) > _LARGE_ROWS


def suited_features(study: Study) -> str:
    """Thin classes cannot pay for ramps and crosses, which need a weight for every class."""
    return "plain" if _has_thin_classes(study) else study.settings.features


def unless_heavy(study: Study) -> Place:
    """With many rows and several outputs, a path of penalties would take most of a run."""
    is_heavy = study.targets.shape[1] > 2 and study.targets.size > _HEAVY_TARGETS
    return "probed" if is_heavy and study.settings.features == "rich" else "always"


def always(study: Study) -> Place:
    return "always"


def if_asked(study: Study) -> Place:
    return "asked"


def unless_thin(study: Study) -> Place:
    """Boosting pays for every class in every round, and thin classes give it little to split."""
    return "asked" if _has_thin_classes(study) else "always"


def if_small(study: Study) -> Place:
    """On few rows a model costs little, and a probe could not be trusted. On very many, the kernel
    and the forest would use only a part of them.
    """
    if is_large(study):
        return "asked"
    is_small = len(study.y) <= _SMALL_ROWS and study.targets.size <= _SMALL_TARGETS
    return "always" if is_small else "probed"


def if_narrow(study: Study) -> Place:
    """A covariance costs the cube of the columns, and seldom adds much to a blend."""
    columns = study.table.numbers.shape[1] + sum(map(len, study.table.columns.levels))
    if columns > _NARROW_COLUMNS or is_large(study):
        return "asked"
    return "always" if study.targets.shape[1] == 1 or _has_thin_classes(study) else if_small(study)


def as_declared(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    return {}


def network_size(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """On many rows of many indicators, the first layer is most of a run, and half of it will do."""
    is_costly = rows * columns > _NETWORK_CELLS and outputs <= 10
    return {"layers": (64, 64), "patience": 2} if is_costly else {}


def kernel_size(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """Its time goes with the rows times the square of a cell's, and it stores every row."""
    return {
        "cell_rows": int(np.clip(2500 * (5000 / rows) ** 0.5, 1000, 2500)),
        "most_rows": int(np.clip(_STORED_VALUES / (columns + 2 * outputs), 1000, 100_000)),
    }


def penalties(study: Study, features: str) -> list[float]:
    few_outputs = study.targets.shape[1] <= 2  # each value costs more with several
    if features != "rich":
        return rounded(np.geomspace(1, 1e-5, 12 if few_outputs else 7))
    # Rich features come scaled for a penalty near 1 / (variance * rows).
    factors = np.geomspace(30, 0.3, 9) if few_outputs else np.geomspace(12, 0.6, 4)
    return rounded(factors / (TYPICAL_VARIANCE * len(study.y)))


def shrinkages(study: Study, features: str) -> list[float]:
    return [0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0]


def costs(study: Study, features: str) -> list[float]:
    return rounded(np.geomspace(1, 30_000, 6) / len(study.y))


def rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]
