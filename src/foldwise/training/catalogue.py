"""The table of models: each one's class, features, settings, place in a run, and advice."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


def has_thin_classes(study: Study) -> bool:
    """Whether classes are so many that each has only a few dozen rows."""
    outputs = study.targets.shape[1]
    return outputs > _MANY_CLASSES and len(study.y) < _THIN_CLASS_ROWS * outputs


def suited_features(study: Study) -> str:
    """Thin classes cannot pay for ramps and crosses: each feature needs a weight for every class."""
    return "plain" if has_thin_classes(study) else study.settings.features


def _as_declared(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class ModelKind:
    """`home` is the model's class, as module:Class; it is imported only when it is used.

    `suited` gives settings for the size of the data, and `path` the values to try of the tuned one.
    `piloted` features are shaped by the fold's pilot fit.

    `refit` predicts the test rows by one model of all the rows. A model that stops early gains more
    from averaging the folds' models instead. One that `memorises` has almost no training loss.

    `cost` says when a default run fits it: "core" always; "probed" if its first fold adds to the
    blend; "asked" never. `advice` is a setting, and the factor by which it restrains overfitting.
    """

    home: str
    features: feature_sets.FeatureSet
    advice: tuple[str, float]
    cost: Literal["core", "probed", "asked"] = "core"
    losses: tuple[str, ...] = tuple(LOSSES)
    suited: Callable[[int, int, int, Loss], dict[str, Any]] = _as_declared
    path: Callable[[int, str], Sequence[float]] | None = None
    piloted: bool = False
    refit: bool = False
    memorises: bool = False

    @property
    def model_class(self) -> type[Model]:
        found: type[Model] = pkgutil.resolve_name(f"foldwise.models.{self.home}")
        return found


def _cell_sizes(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """A kernel's time goes with the rows times the square of a cell's."""
    return {"cell_rows": int(np.clip(2500 * (5000 / rows) ** 0.5, 1000, 2500))}


def _penalties(rows: int, features: str) -> list[float]:
    if features == "plain":
        return rounded(np.geomspace(1, 1e-5, 12))
    # Rich features come scaled for a penalty near 1 / (variance * rows).
    return rounded(np.geomspace(30, 0.1, 12) / (TYPICAL_VARIANCE * rows))


def _shrinkages(rows: int, features: str) -> list[float]:
    return [0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0]


def _costs(rows: int, features: str) -> list[float]:
    return rounded(np.geomspace(1, 30_000, 6) / rows)


def rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]


def _linear(losses: tuple[str, ...]) -> ModelKind:
    return ModelKind(
        "linear:LinearModel",
        feature_sets.crossed_effects,
        ("penalty", 10),
        losses=losses,
        path=_penalties,
        piloted=True,
        refit=True,
    )


MODELS = {
    "trees": ModelKind(
        "trees.boosting:Boosting", feature_sets.for_trees, ("depth", 0.67), suited=suited_settings
    ),
    "logistic": _linear(_FOR_CLASSES),
    "linear": _linear(_FOR_AMOUNTS),
    "mlp": ModelKind("mlp:Perceptron", feature_sets.for_network, ("dropout", 3), piloted=True),
    "kernel": ModelKind(
        "kernel_ridge:KernelMachine",
        feature_sets.for_distances,
        ("penalty", 10),
        "probed",
        suited=_cell_sizes,
        refit=True,
        memorises=True,
    ),
    "forest": ModelKind(
        "trees.forest:Forest",
        feature_sets.for_trees,
        ("column_share", 0.5),
        "probed",
        suited=suited_forest_settings,
        refit=True,
        memorises=True,
    ),
    "generative": ModelKind(
        "generative:Generative",
        feature_sets.for_covariance,
        ("shrinkage", 3),
        "probed",
        _FOR_CLASSES,
        path=_shrinkages,
        refit=True,
    ),
    "svm": ModelKind(
        "svm:SupportVectorMachine",
        feature_sets.main_effects,
        ("C", 0.1),
        "asked",
        _FOR_CLASSES,
        path=_costs,
        piloted=True,
        refit=True,
    ),
}
"""In order of value for their time, which is the order in which a time limit reaches them."""
