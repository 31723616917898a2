"""How each named model is set up for a contest: its features, its settings and its path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.columns.table import Table
from foldwise.errors import InputError
from foldwise.features.encoder import Encoder
from foldwise.features.tree_inputs import TreeInputs
from foldwise.models.base import Classifier, Fit
from foldwise.models.generative import GaussianGenerative
from foldwise.models.linear import DescendingClassifier
from foldwise.models.logistic import LogisticRegression
from foldwise.models.matrices import Matrix
from foldwise.models.mlp import MultilayerPerceptron
from foldwise.models.relevance import TYPICAL_VARIANCE
from foldwise.models.svm import LinearSVM
from foldwise.options import Settings
from foldwise.training import outside
from foldwise.training.fold import Fold

Inputs = Encoder | TreeInputs

_NARROW = 1000
_MANY_CLASSES = 8


@dataclass(frozen=True)
class Recipe:
    """`prepare` fits the features and `train` fits one model for each of `values`.

    A linear model is refitted on all rows for the test file. The others vary with their rows, so
    they gain more from averaging the folds' models.
    """

    name: str
    prepare: Callable[[Fold], tuple[Inputs, Matrix]]
    train: Callable[[Fold, Inputs, Matrix, Sequence[Any]], list[Fit]]
    tuned: str | None = None
    values: Sequence[Any] = (None,)
    refit: bool = False


def line_up(table: Table, settings: Settings) -> list[Recipe]:
    """The models asked for, or those that suit the data, the quickest first."""
    recipes: dict[str, Recipe] = {}
    for model in settings.model or _default_models(table, settings):
        if isinstance(model, str) and model in _RECIPES:
            recipes[model] = _RECIPES[model](len(table), settings)
        else:
            estimator = outside.load_estimator(model)
            name, copies = type(estimator).__name__, 1
            while name.lower() in {"blend", *_RECIPES, *map(str.lower, recipes)}:
                copies += 1
                name = f"{type(estimator).__name__}-{copies}"
            recipes[name] = _outside(name, estimator, settings)
    return list(recipes.values())


def unused_options(recipes: list[Recipe], settings: Settings) -> list[str]:
    """A sentence for each option that was given, but that nothing in this run reads."""
    names = {recipe.name for recipe in recipes}
    descends = bool(names & {"svm", "mlp"}) or (
        "logistic" in names and settings.solver not in (None, "lbfgs")
    )
    descent = "mini-batch descent, such as --solver adagrad"
    needs = {
        "penalty": ("logistic" in names, "--model logistic"),
        "cost": ("svm" in names, "--model svm"),
        "shrinkage": ("generative" in names, "--model generative"),
        "layers": ("mlp" in names, "--model mlp"),
        "solver": (descends or "logistic" in names, "logistic, svm or mlp"),
        "epochs": (descends, descent),
        "batch_size": (descends, descent),
        "learning_rate": (descends or "trees" in names, f"trees or {descent}"),
        "normalize": (settings.features == "plain", "--features plain"),
        "folds": (not (settings.holdout or settings.fold_column), "folds that are drawn"),
    }
    return [
        f"--{'no-' * (name == 'normalize')}{name.replace('_', '-')} has no effect: it is for {use}."
        for name, (used, use) in needs.items()
        if not used and getattr(settings, name) != getattr(Settings(), name)
    ]


def _default_models(table: Table, settings: Settings) -> list[str]:
    """The generative model seldom adds to a blend, so it runs only where it is quick."""
    narrow = table.numbers.shape[1] + sum(map(len, table.columns.levels)) <= _NARROW
    rich = settings.features == "rich"
    wanted = {"generative": narrow or not rich, "trees": rich, "logistic": True, "mlp": rich}
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _logistic(rows: int, settings: Settings) -> Recipe:
    rich = settings.features == "rich"
    # Rich features come scaled for a penalty near 1 / (variance * rows).
    path = (
        np.geomspace(30, 0.1, 12) / (TYPICAL_VARIANCE * rows) if rich else np.geomspace(1, 1e-5, 12)
    )
    model = LogisticRegression(center=settings.normalize, **_descent_settings(settings))
    if rich:
        model.tolerance = 1e-5
    penalties = sorted(set(settings.penalty or _rounded(path)), reverse=True)
    return _along_path("logistic", model, penalties, Fold.with_crosses)


def _generative(rows: int, settings: Settings) -> Recipe:
    if not all(0 <= value <= 1 for value in settings.shrinkage):
        raise InputError("--shrinkage takes values from 0 to 1.")
    path = settings.shrinkage or (0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 0.001, 0.0)
    values = sorted(set(path), reverse=True)
    return _along_path("generative", GaussianGenerative(), values, Fold.for_generative)


def _svm(rows: int, settings: Settings) -> Recipe:
    model = LinearSVM(center=settings.normalize, **_descent_settings(settings, always=True))
    costs = sorted(set(settings.cost or _rounded(np.geomspace(1, 30_000, 6) / rows)))
    return _along_path("svm", model, costs, Fold.weighted_effects)


def _mlp(rows: int, settings: Settings) -> Recipe:
    def train(fold: Fold, inputs: Inputs, X: Matrix, values: Sequence[Any]) -> list[Fit]:
        layers = (256, 128) if fold.y.max() >= _MANY_CLASSES else (128, 64)
        model = MultilayerPerceptron(
            layers=settings.layers or layers,
            epochs=int(np.clip(2_500_000 // len(fold.y), 3, 100)),
            seed=fold.seed,
        )
        model.set_params(**_descent_settings(settings, always=True))
        return _fits(model, fold, inputs, X, values)

    return Recipe("mlp", Fold.for_network, train)


def _trees(rows: int, settings: Settings) -> Recipe:
    def train(fold: Fold, inputs: Any, X: Matrix, values: Sequence[Any]) -> list[Fit]:
        from foldwise.models.trees.boosting import BoostedTrees  # only trees pay for numba

        suited = tree_settings(X.shape[0], X.shape[1], int(fold.y.max()) + 1)
        model = BoostedTrees(categorical=inputs.categorical, seed=fold.seed, **suited)
        model.learning_rate = settings.learning_rate or model.learning_rate
        return _fits(model, fold, inputs, X, values)

    return Recipe("trees", Fold.for_trees, train)


def tree_settings(rows: int, columns: int, n_classes: int) -> dict[str, Any]:
    """Small data gets several boosters, to steady the stopping round. Large data gets longer steps
    and smaller samples, so that the time grows no faster than the rows.
    """
    many, wide, growth = n_classes > _MANY_CLASSES, columns > 200, max(rows / 50_000, 1)
    binary, work = n_classes == 2, rows * n_classes * max(columns / 30, 1)
    bags = int(np.clip(30_000 / work, 2 if work < 200_000 and not binary else 1, 5))
    return {
        "bags": bags,
        "parts": 5 if bags > 2 else 10,
        "learning_rate": min((0.1 if many else 0.05) * growth**0.3, 0.2),
        "rounds": int(np.clip(240_000_000 // rows, 300, 3000)),
        "row_share": (0.5 if binary or many else 0.8) / growth**0.2,
        "column_share": min(3 / columns**0.5, 0.45 if binary else 0.33),
        "max_bins": 32 if wide else 64 if many else 256,
        "l2": 10.0 if binary else 5.0,
    }


def _outside(name: str, estimator: Any, settings: Settings) -> Recipe:
    def train(fold: Fold, inputs: Inputs, X: Matrix, values: Sequence[Any]) -> list[Fit]:
        return [Fit(outside.fit_estimator(estimator, X, fold.y, settings.seed))]

    takes_blanks = outside.accepts(estimator, "allow_nan")
    return Recipe(name, Fold.for_trees if takes_blanks else Fold.main_effects, train)


def _along_path(
    name: str,
    model: Classifier,
    values: Sequence[Any],
    prepare: Callable[[Fold], tuple[Inputs, Matrix]],
) -> Recipe:
    def train(fold: Fold, inputs: Inputs, X: Matrix, values: Sequence[Any]) -> list[Fit]:
        own = replace(model, seed=fold.seed) if isinstance(model, DescendingClassifier) else model
        return _fits(own, fold, inputs, X, values)

    return Recipe(name, prepare, train, model.tuned, values, refit=True)


def _fits(
    model: Classifier, fold: Fold, inputs: Inputs, X: Matrix, values: Sequence[Any]
) -> list[Fit]:
    watched = None
    if fold.watched and getattr(model, "solver", "lbfgs") != "lbfgs":  # only descent has epochs
        watched = inputs.transform(fold.watched[0]), fold.watched[1]
    return [Fit(one.scorer_, one.history_) for one in model.path(X, fold.y, values, watched)]


def _descent_settings(settings: Settings, always: bool = False) -> dict[str, Any]:
    """The user's settings for descent. A model that `always` descends has no use for lbfgs."""
    given = {
        name: getattr(settings, name)
        for name in ("solver", "epochs", "batch_size", "learning_rate")
    }
    return {k: v for k, v in given.items() if v is not None and not (always and v == "lbfgs")}


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]


_RECIPES = {
    "logistic": _logistic,
    "generative": _generative,
    "svm": _svm,
    "mlp": _mlp,
    "trees": _trees,
}
