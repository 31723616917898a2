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
from foldwise.options import Settings
from foldwise.training import feature_sets as features

_FOR_CLASSES = ("logistic", "softmax")
_FOR_AMOUNTS = ("squared", "absolute")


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
    features: features.FeatureSet
    advice: tuple[str, float]
    cost: Literal["core", "probed", "asked"] = "core"
    losses: tuple[str, ...] = tuple(LOSSES)
    suited: Callable[[int, int, int, Loss], dict[str, Any]] = _as_declared
    path: Callable[[int, Settings], Sequence[float]] | None = None
    piloted: bool = False
    refit: bool = False
    memorises: bool = False

    @property
    def model_class(self) -> type[Model]:
        found: type[Model] = pkgutil.resolve_name(f"foldwise.models.{self.home}")
        return found


def _penalties(rows: int, settings: Settings) -> list[float]:
    if settings.features == "plain":
        return rounded(np.geomspace(1, 1e-5, 12))
    # Rich features come scaled for a penalty near 1 / (variance * rows).
    return rounded(np.geomspace(30, 0.1, 12) / (TYPICAL_VARIANCE * rows))


def _shrinkages(rows: int, settings: Settings) -> list[float]:
    return [0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0]


def _costs(rows: int, settings: Settings) -> list[float]:
    return rounded(np.geomspace(1, 30_000, 6) / rows)


def rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]


def _linear(losses: tuple[str, ...]) -> ModelKind:
    return ModelKind(
        "linear:LinearModel",
        features.crossed_effects,
        ("penalty", 10),
        losses=losses,
        path=_penalties,
        piloted=True,
        refit=True,
    )


MODELS = {
    "trees": ModelKind(
        "trees.boosting:Boosting", features.for_trees, ("depth", 0.67), suited=suited_settings
    ),
    "logistic": _linear(_FOR_CLASSES),
    "linear": _linear(_FOR_AMOUNTS),
    "mlp": ModelKind("mlp:Perceptron", features.for_network, ("dropout", 3), piloted=True),
    "kernel": ModelKind(
        "kernel_ridge:KernelMachine", features.for_distances, ("penalty", 10), "probed", refit=True, memorises=True
    ),
    "forest": ModelKind(
        "trees.forest:Forest",
        features.for_trees,
        ("column_share", 0.5),
        "probed",
        suited=suited_forest_settings,
        refit=True,
        memorises=True,
    ),
    "generative": ModelKind(
        "generative:Generative",
        features.for_covariance,
        ("shrinkage", 3),
        "probed",
        _FOR_CLASSES,
        path=_shrinkages,
        refit=True,
    ),
    "svm": ModelKind(
        "svm:SupportVectorMachine",
        features.main_effects,
        ("C", 0.1),
        "asked",
        _FOR_CLASSES,
        path=_costs,
        piloted=True,
        refit=True,
    ),
}
"""In order of value for their time, which is the order in which a time limit reaches them."""
