"""A user's own estimator, in scikit-learn's style, as one more model."""

import copy
import inspect
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.cancellation import Cancelled
from foldwise.errors import InputError, RunError
from foldwise.features.pilot import Pilot
from foldwise.features.sample import Sample
from foldwise.models.losses import Loss, Softmax
from foldwise.models.model import Fit
from foldwise.options import Settings
from foldwise.own_code import import_object, names_code
from foldwise.training.catalogue import MODELS
from foldwise.training.outside_inputs import feature_sets_for
from foldwise.training.recipe import Cooked, Recipe, rows_of
from foldwise.training.study import Study

# What each library needs so as to keep to one thread, and to print and write nothing.
_LIBRARY_SETTINGS: dict[str, dict[str, Any]] = {
    "lightgbm": {"n_jobs": 1, "verbose": -1},
    "xgboost": {"n_jobs": 1},
    "catboost": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
}
# They know a setting by several names, and refuse to be given two.
_SYNONYMS = {
    "random_seed": ["random_seed", "random_state"],
    "verbose": ["verbose", "verbosity", "silent", "logging_level"],
}
_PATIENCE_SETTINGS = ("early_stopping_rounds", "early_stopping_round", "early_stopping", "od_wait")
_STOPPING_SHARE = 0.1


@dataclass(frozen=True)
class OutsideScorer:
    """An estimator for each target."""

    estimators: list[Any]
    loss: Loss
    outputs: int

    def scores(self, X: Any) -> np.ndarray:
        name = type(self.estimators[0]).__name__
        try:
            predicted = np.column_stack([self._predicted(one, X) for one in self.estimators])
        except Exception as error:  # the user's code may raise anything
            raise RunError(f"{name} could not predict: {error}") from error
        if predicted.shape != (X.shape[0], self.outputs) or not np.isfinite(predicted).all():
            raise RunError(f"{name} must predict a finite number for each row, and for each class.")
        return self.loss.link(predicted)

    def _predicted(self, estimator: Any, X: Any) -> np.ndarray:
        if self.loss.fits_amounts:
            return np.asarray(estimator.predict(X), dtype=float)
        probabilities = np.asarray(estimator.predict_proba(X), dtype=float)
        return probabilities if isinstance(self.loss, Softmax) else probabilities[:, 1:]


@dataclass(frozen=True)
class OutsideRecipe(Recipe):
    standardises = False  # its own settings may be in the target's units

    estimator: Any = None

    def cook(
        self, sample: Sample, pilot: Pilot | None, watched: Sample | None, run: Settings
    ) -> Cooked | None:
        """Of the forms of features that it may take, the first that it does take is used."""
        failures = []
        for features in feature_sets_for(self.estimator):
            inputs, X = features(sample, None, run)
            if not X.shape[1]:
                return None
            try:
                fitted = [self._fitted(X, y, sample, run.seed) for y in _labels(sample)]
            except (Cancelled, InputError):
                raise
            except Exception as error:  # the user's code may raise anything
                failures.append(error)
                continue
            scorer = OutsideScorer(fitted, sample.loss, sample.targets.shape[1])
            return Cooked(inputs, X, iter([Fit(scorer)]), self.settings)
        raise RunError(f"{self.name} could not be fitted: {failures[0]}") from failures[0]

    def _fitted(self, X: Any, y: np.ndarray, sample: Sample, seed: int) -> Any:
        estimator = _configured(self.estimator, seed)
        accepted = inspect.signature(estimator.fit).parameters
        keywords: dict[str, Any] = {}
        kept = np.arange(len(y))
        if {"eval_set", "eval_X"} & set(accepted) and _stops_early(estimator):
            held = sample.deck.hold_out(_STOPPING_SHARE, np.random.default_rng(sample.seed))
            held &= sample.loss.fits_amounts | np.isin(y, y[~held])  # every class must be learned
            if not held.any() or held.all():
                raise InputError(f"{self.name} has too few rows or groups to stop early on.")
            kept, stopping = np.flatnonzero(~held), np.flatnonzero(held)
            weight = None if sample.weight is None else sample.weight[stopping]
            keywords = _stopping_arguments(accepted, rows_of(X, stopping), y[stopping], weight)
        if "cat_features" in accepted and not _settings_of(estimator).get("cat_features"):
            keywords["cat_features"] = list(X.select_dtypes("category").columns)
        if sample.weight is not None:
            keywords[_weight_argument(estimator, self.name)] = sample.weight[kept]
        estimator.fit(rows_of(X, kept), y[kept], **keywords)
        return estimator


def load_estimator(model: Any) -> tuple[str, Any]:
    """The name and the estimator of "NAME=module:Class", "module:Class", a class, an estimator,
    or a pair of a name and one of those.
    """
    name, given = model if isinstance(model, tuple) else ("", model)
    if isinstance(given, str):
        name, _, given = given.rpartition("=") if "=" in given else (name, "", given)
        if not names_code(given):
            raise InputError(
                f"--model {model}: no such model. Choose from {', '.join(MODELS)}, "
                "or name your own as module:Class."
            )
        given = import_object(given, "--model")
    try:
        estimator = given() if isinstance(given, type) or inspect.isfunction(given) else given
    except TypeError as error:
        raise InputError(
            f"--model {model}: {error}. Name an installed class that needs no arguments."
        ) from error
    name = name or type(estimator).__name__
    if not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"--model {model}: a model's name holds only letters, digits, _ and -.")
    return name, estimator


def check_methods(name: str, estimator: Any, study: Study) -> None:
    method = "predict" if study.loss.fits_amounts else "predict_proba"
    if not (hasattr(estimator, "fit") and hasattr(estimator, method)):
        raise InputError(f"The model {name} needs fit and {method} for {study.metric.name}.")
    if study.loss.fits_amounts and hasattr(estimator, "predict_proba"):
        raise InputError(
            f"The model {name} is a classifier; {study.metric.name} needs a regressor."
        )


def outside_recipe(name: str, estimator: Any, settings: dict[str, Any], study: Study) -> Recipe:
    estimator = copy.deepcopy(estimator)
    if hasattr(estimator, "set_params"):
        try:
            estimator.set_params(**settings)
        except (TypeError, ValueError) as error:
            raise InputError(f"--set {name}: {error}") from error
    else:
        for setting, value in settings.items():
            if not hasattr(estimator, setting):
                raise InputError(f"--set {name}.{setting}: no such setting.")
            setattr(estimator, setting, value)
    kind = replace(MODELS["mlp"], piloted=False, advice=("", 1))
    features = study.settings.features
    return OutsideRecipe(name, "outside", kind, settings, features=features, estimator=estimator)


def _labels(sample: Sample) -> list[np.ndarray]:
    """A column for each estimator."""
    if isinstance(sample.loss, Softmax):
        return [sample.targets.argmax(axis=1)]
    if sample.loss.fits_amounts:
        return list(sample.targets.astype(float).T)
    return list(sample.targets.astype(np.intp).T)


def _settings_of(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _configured(template: Any, seed: int) -> Any:
    """A copy. Settings that the user left unset must not make runs differ, or go beyond --jobs."""
    estimator = copy.deepcopy(template)
    given = _settings_of(estimator)
    for prefix, step in [("", estimator), *((f"{name}__", one) for name, one in given.items())]:
        library = type(step).__module__.partition(".")[0]
        wanted = dict(_LIBRARY_SETTINGS.get(library, {}))
        if f"{prefix}random_state" in given or library in _LIBRARY_SETTINGS:
            wanted["random_seed" if library == "catboost" else "random_state"] = seed
        unset = {
            name: value
            for name, value in wanted.items()
            if all(given.get(prefix + one) is None for one in _SYNONYMS.get(name, [name]))
        }
        if library == "xgboost":
            unset["enable_categorical"] = True
        if unset:
            step.set_params(**unset)
    return estimator


def _stops_early(estimator: Any) -> bool:
    """A library's must have been given a patience. The user's own is always offered rows."""
    given = _settings_of(estimator)
    is_own = type(estimator).__module__.partition(".")[0] not in _LIBRARY_SETTINGS
    return is_own or any(given.get(name) for name in _PATIENCE_SETTINGS)


def _stopping_arguments(
    accepted: Collection[str], X: Any, y: np.ndarray, weight: np.ndarray | None
) -> dict[str, Any]:
    """Each library has its own names for the rows to stop on. CatBoost's takes no weights."""
    offered: dict[str, Any] = {"verbose": False}
    offered |= {"eval_X": X, "eval_y": y} if "eval_X" in accepted else {"eval_set": [(X, y)]}
    if weight is not None:
        offered |= {"eval_sample_weight": [weight], "sample_weight_eval_set": [weight]}
    return {name: value for name, value in offered.items() if name in accepted}


def _weight_argument(estimator: Any, name: str) -> str:
    prefix = ""
    if steps := getattr(estimator, "steps", None):  # a pipeline passes it to its last step
        prefix, estimator = f"{steps[-1][0]}__", steps[-1][1]
    if "sample_weight" not in inspect.signature(estimator.fit).parameters:
        raise InputError(f"--weight needs the fit of {name} to take a `sample_weight` argument.")
    return f"{prefix}sample_weight"
