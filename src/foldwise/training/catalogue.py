"""The table of models: each one's class, features, settings, place in a run, and advice."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from foldwise.models.losses import LOSSES, Loss
from foldwise.models.model import Model
from foldwise.models.relevance import TYPICAL_VARIANCE
from foldwise.models.trees.defaults import suited_forest_settings, suited_settings
from foldwise.training import feature_sets
from foldwise.training.study import Study

_FOR_CLASSES = ("logistic", "softmax")
_FOR_AMOUNTS = ("squared", "absolute")
_MANY_CLASSES, _THIN_CLASS_ROWS = 20, 100
_SMALL_ROWS, _SMALL_TARGETS = 4000, 100_000
_NARROW_COLUMNS = 1000
_HEAVY_TARGETS = 150_000


Place = Literal["always", "probed", "asked"]
"""A model is always fitted, or if a probe shows that it adds to the blend, or only if asked for."""


def has_thin_classes(study: Study) -> bool:
    """Whether classes are so many that each has only a few dozen rows."""
    outputs = study.targets.shape[1]
    return outputs > _MANY_CLASSES and len(study.y) < _THIN_CLASS_ROWS * outputs


def suited_features(study: Study) -> str:
    """Thin classes cannot pay for ramps and crosses, which need a weight for every class."""
    return "plain" if has_thin_classes(study) else study.settings.features


def _unless_heavy(study: Study) -> Place:
    """With many rows and several outputs, a path of penalties would take most of a run."""
    is_heavy = study.targets.shape[1] > 2 and study.targets.size > _HEAVY_TARGETS
    return "probed" if is_heavy and study.settings.features == "rich" else "always"


def _always(study: Study) -> Place:
    return "always"


def _if_asked(study: Study) -> Place:
    return "asked"


def _unless_thin(study: Study) -> Place:
    """Boosting pays for every class in every round, and thin classes give it little to split."""
    return "asked" if has_thin_classes(study) else "always"


def _if_small(study: Study) -> Place:
    """On few rows a model costs little, and a probe could not be trusted."""
    return (
        "always"
        if len(study.y) <= _SMALL_ROWS and study.targets.size <= _SMALL_TARGETS
        else "probed"
    )


def _if_narrow(study: Study) -> Place:
    """A covariance costs the cube of the columns, and seldom adds much to a blend."""
    columns = study.table.numbers.shape[1] + sum(map(len, study.table.columns.levels))
    return "always" if columns <= _NARROW_COLUMNS else "asked"


def _as_declared(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class ModelKind:
    """`home` is the model's class, as module:Class; it is imported only when it is used.

    `suited` gives settings for the size of the data, and `path` the values to try of the tuned one.
    `piloted` features are shaped by the fold's pilot fit.

    `refit` predicts the test rows by one model of all the rows. A model that stops early gains more
    from averaging the folds' models instead. One that `memorises` has almost no training loss.

    `cost` gives its place in a default run. The `probe` settings make its probe quick. `advice` is
    a setting, and the factor by which it restrains overfitting.
    """

    home: str
    features: feature_sets.FeatureSet
    advice: tuple[str, float]
    cost: Callable[[Study], Place] = _always
    probe: dict[str, Any] = field(default_factory=dict)
    losses: tuple[str, ...] = tuple(LOSSES)
    suited: Callable[[int, int, int, Loss], dict[str, Any]] = _as_declared
    path: Callable[[Study, str], Sequence[float]] | None = None
    piloted: bool = False
    refit: bool = False
    memorises: bool = False

    @property
    def model_class(self) -> type[Model]:
        found: type[Model] = pkgutil.resolve_name(f"foldwise.models.{self.home}")
        return found


def _network_size(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """On many rows of many indicators, the first layer is most of a run, and half of it will do."""
    is_costly = rows > 30_000 and columns > 400 and outputs == 1
    return {"layers": (64, 64), "patience": 2} if is_costly else {}


def _cell_sizes(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """A kernel's time goes with the rows times the square of a cell's."""
    return {"cell_rows": int(np.clip(2500 * (5000 / rows) ** 0.5, 1000, 2500))}


def _penalties(study: Study, features: str) -> list[float]:
    count = 12 if study.targets.shape[1] <= 2 else 7  # each costs more with several outputs
    if features != "rich":
        return rounded(np.geomspace(1, 1e-5, count))
    # Rich features come scaled for a penalty near 1 / (variance * rows).
    return rounded(np.geomspace(30, 0.1, count) / (TYPICAL_VARIANCE * len(study.y)))


def _shrinkages(study: Study, features: str) -> list[float]:
    return [0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0]


def _costs(study: Study, features: str) -> list[float]:
    return rounded(np.geomspace(1, 30_000, 6) / len(study.y))


def rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]


def _linear(losses: tuple[str, ...]) -> ModelKind:
    return ModelKind(
        "linear:LinearModel",
        feature_sets.crossed_effects,
        ("penalty", 10),
        _unless_heavy,
        losses=losses,
        path=_penalties,
        piloted=True,
        refit=True,
    )


MODELS = {
    "trees": ModelKind(
        "trees.boosting:Boosting",
        feature_sets.for_trees,
        ("depth", 0.67),
        _unless_thin,
        suited=suited_settings,
    ),
    "logistic": _linear(_FOR_CLASSES),
    "linear": _linear(_FOR_AMOUNTS),
    "mlp": ModelKind(
        "mlp:Perceptron",
        feature_sets.for_network,
        ("dropout", 3),
        suited=_network_size,
        piloted=True,
    ),
    "kernel": ModelKind(
        "kernel_ridge:KernelMachine",
        feature_sets.for_distances,
        ("penalty", 10),
        _if_small,
        probe={"most_rows": 5000, "cell_rows": 800, "tuning_rows": 800},
        suited=_cell_sizes,
        refit=True,
        memorises=True,
    ),
    "forest": ModelKind(
        "trees.forest:Forest",
        feature_sets.for_trees,
        ("column_share", 0.5),
        _if_small,
        probe={"trees": 20},
        suited=suited_forest_settings,
        refit=True,
        memorises=True,
    ),
    "generative": ModelKind(
        "generative:Generative",
        feature_sets.for_covariance,
        ("shrinkage", 3),
        _if_narrow,
        losses=_FOR_CLASSES,
        path=_shrinkages,
        refit=True,
    ),
    "svm": ModelKind(
        "svm:SupportVectorMachine",
        feature_sets.main_effects,
        ("C", 0.1),
        _if_asked,
        losses=_FOR_CLASSES,
        path=_costs,
        piloted=True,
        refit=True,
    ),
}
"""In order of value for their time, which is the order in which a time limit reaches them."""
