"""The table of models: each one's class, features, settings, place in a run, and advice."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from foldwise.models.losses import LOSSES, Loss
from foldwise.models.model import Model
from foldwise.models.trees.defaults import suited_forest_settings, suited_settings
from foldwise.training import feature_sets, suiting
from foldwise.training.study import Study

_FOR_CLASSES = ("logistic", "softmax")
_FOR_AMOUNTS = ("squared", "absolute")


@dataclass(frozen=True)
class ModelKind:
    """`home` is the model's class, as module:Class; it is imported only when it is used.

    `suited` gives settings for the size of the data, and `path` the values to try of the tuned one.
    `piloted` features are shaped by the fold's pilot fit.

    `refit` predicts the test rows by one model of all the rows. A model that depends on
    chance gains more from averaging the folds' models. One that `memorises` has almost no training
    loss.

    `cost` gives its place in a default run. The `probe` settings make its probe quick. `advice` is
    a setting, and the factor by which it restrains overfitting.
    """

    home: str
    features: feature_sets.FeatureSet
    advice: tuple[str, float]
    cost: Callable[[Study], suiting.Place] = suiting.always
    probe: dict[str, Any] = field(default_factory=dict)
    losses: tuple[str, ...] = tuple(LOSSES)
    suited: Callable[[int, int, int, Loss], dict[str, Any]] = suiting.as_declared
    path: Callable[[Study, str], Sequence[float]] | None = None
    piloted: bool = False
    refit: bool = False
    memorises: bool = False

    @property
    def model_class(self) -> type[Model]:
        found: type[Model] = pkgutil.resolve_name(f"foldwise.models.{self.home}")
        return found


def _linear(losses: tuple[str, ...]) -> ModelKind:
    return ModelKind(
        "linear:LinearModel",
        feature_sets.crossed_effects,
        ("penalty", 10),
        suiting.unless_heavy,
        losses=losses,
        path=suiting.penalties,
        piloted=True,
        refit=True,
    )


MODELS = {
    "trees": ModelKind(
        "trees.boosting:Boosting",
        feature_sets.for_trees,
        ("depth", 0.67),
        suiting.unless_thin,
        suited=suited_settings,
    ),
    "logistic": _linear(_FOR_CLASSES),
    "linear": _linear(_FOR_AMOUNTS),
    "mlp": ModelKind(
        "mlp:Perceptron",
        feature_sets.for_network,
        ("dropout", 3),
        suited=suiting.network_size,
        piloted=True,
    ),
    "kernel": ModelKind(
        "kernel_ridge:KernelMachine",
        feature_sets.for_distances,
        ("penalty", 10),
        suiting.if_small,
        probe={"most_rows": 5000, "cell_rows": 800, "tuning_rows": 800},
        suited=suiting.kernel_size,
        memorises=True,
    ),
    "forest": ModelKind(
        "trees.forest:Forest",
        feature_sets.for_trees,
        ("column_share", 0.5),
        suiting.if_small,
        probe={"trees": 20},
        suited=suited_forest_settings,
        memorises=True,
    ),
    "generative": ModelKind(
        "generative:Generative",
        feature_sets.for_covariance,
        ("shrinkage", 3),
        suiting.if_narrow,
        losses=_FOR_CLASSES,
        path=suiting.shrinkages,
        refit=True,
    ),
    "svm": ModelKind(
        "svm:SupportVectorMachine",
        feature_sets.main_effects,
        ("C", 0.1),
        suiting.if_asked,
        losses=_FOR_CLASSES,
        path=suiting.costs,
        piloted=True,
        refit=True,
    ),
}
"""In order of value for their time, which is the order in which a time limit reaches them."""
