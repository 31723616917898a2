"""Mixins that give any Model scikit-learn's conventions, without needing scikit-learn.

@dataclass(eq=False, kw_only=True)
class Ridge(Regressor, LinearModel): ...
"""

import warnings
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from foldwise.dealing import Deck, strata_of_amounts
from foldwise.models.copies import merge_copies
from foldwise.models.inputs import as_columns, as_floats, as_matrix, as_weights, if_loaded
from foldwise.models.losses import LOSSES, Logistic, Loss, Softmax
from foldwise.models.matrices import Matrix
from foldwise.models.model import Model, Rows, Scorer, require
from foldwise.models.target_scale import TargetScale


class Estimator(Model):
    """What classifiers and regressors share. A subclass says how `y` becomes targets."""

    allows_missing: ClassVar[bool] = False
    scorer_: Scorer

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: tuple[Any, Any] | None = None
    ) -> Self:
        """A weight of 2 counts a row twice. `validation` rows are only measured, for `history_`;
        they never change the fit.
        """
        self.check_settings()
        names, X = _column_names(X), as_matrix(X, self.allows_missing)
        columns, weight = as_columns(y, X.shape[0]), as_weights(sample_weight, X.shape[0])
        if hasattr(self, "scorer_"):
            del self.scorer_  # a fit that fails must not leave half of each model
        self._names, self.n_features_in_ = names, X.shape[1]
        self._loss = self._learn_targets(columns[weight > 0], np.asarray(y).ndim)

        numbers = self._as_numbers(columns)
        kept, weight = merge_copies(X, numbers, weight)
        targets = self._targets(numbers[kept])
        self._scale = TargetScale.fit(targets, self._loss)
        rows = Rows(
            X[kept],
            self._scale.apply(targets),
            Deck(self._strata(numbers[kept])),
            (weight / weight.mean()).astype(np.float32) if np.ptp(weight) else None,
            multiplicity=weight.mean(),
        )
        fit = self.train(rows, self._loss, self._watched(*validation) if validation else None)
        if fit.warning:
            warnings.warn(fit.warning, _sklearn("ConvergenceWarning", UserWarning), stacklevel=2)
        self.scorer_, self.history_ = fit.scorer, fit.history
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        for name, value in settings.items():
            setattr(self, name, value)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scorer_")

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is installed by then.
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classifies = isinstance(self, Classifier)
        return Tags(
            estimator_type="classifier" if classifies else "regressor",
            target_tags=TargetTags(required=True, multi_output=not classifies),
            classifier_tags=ClassifierTags() if classifies else None,
            regressor_tags=None if classifies else RegressorTags(),
            input_tags=InputTags(sparse=True, allow_nan=self.allows_missing),
        )

    def _learn_targets(self, columns: np.ndarray, dimensions: int) -> Loss:
        """Note what y holds, and choose the loss for it."""
        raise NotImplementedError

    def _as_numbers(self, columns: np.ndarray) -> np.ndarray:
        """y as (rows, targets) of numbers. A label that the fit never met is NaN."""
        raise NotImplementedError

    def _targets(self, numbers: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _strata(self, numbers: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _shaped_as_y(self, by_output: np.ndarray) -> np.ndarray:
        return by_output

    def _watched(self, X: Any, y: Any) -> Rows:
        X = self._checked(X)
        numbers = self._as_numbers(as_columns(y, X.shape[0]))
        known = ~np.isnan(numbers[:, 0])
        targets = self._scale.apply(self._targets(numbers[known]))
        return Rows(X[known], targets, Deck(np.zeros(len(targets), np.intp)))

    def _checked(self, X: Any) -> Matrix:
        if self._names and _column_names(X) not in ([], self._names):
            raise ValueError("X's columns are not those of the fit, in the same order")
        X = as_matrix(X, self.allows_missing)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X

    def _scores(self, X: Any) -> np.ndarray:
        if not hasattr(self, "scorer_"):
            error = _sklearn("NotFittedError", ValueError)
            raise error(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self._scale.undo(self.scorer_.scores(self._checked(X)))


class Classifier(Estimator):
    """Two classes have one output, the log odds of the second; more have one each."""

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self._loss.predict(np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy."""
        predicted = self.predict(X)
        right = predicted == _labels(as_columns(y, len(predicted)))
        return float(np.average(right, weights=as_weights(sample_weight, len(right))))

    def _learn_targets(self, columns: np.ndarray, dimensions: int) -> Loss:
        labels = _labels(columns)
        if dimensions == 2:
            message = "A column-vector y was passed when a 1d array was expected"
            warnings.warn(message, _sklearn("DataConversionWarning", UserWarning), stacklevel=3)
        self.classes_ = np.unique(labels)
        if any(isinstance(label, float) and label % 1 for label in self.classes_.tolist()):
            raise ValueError("y holds continuous values, not classes; use a regressor")
        if len(self.classes_) < 2:
            raise ValueError("y holds one class only; a classifier needs at least two")
        return Logistic() if len(self.classes_) == 2 else Softmax()

    def _as_numbers(self, columns: np.ndarray) -> np.ndarray:
        labels = _labels(columns)
        index = np.searchsorted(self.classes_, labels).clip(max=len(self.classes_) - 1)
        return np.where(self.classes_[index] == labels, index, np.nan)[:, None]

    def _targets(self, numbers: np.ndarray) -> np.ndarray:
        return numbers if len(self.classes_) == 2 else numbers == np.arange(len(self.classes_))

    def _strata(self, numbers: np.ndarray) -> np.ndarray:
        return numbers[:, 0].astype(np.intp)


@dataclass(eq=False, kw_only=True)
class Regressor(Estimator):
    """`loss` is "squared", for the mean, or "absolute", for the median. y may have several
    columns. The model sees them standardised, and `history_` is in those units.
    """

    loss: str = "squared"

    def predict(self, X: Any) -> np.ndarray:
        return self._shaped_as_y(self._scores(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets."""
        predicted = self._scores(X)
        actual = self._as_numbers(as_columns(y, len(predicted)))
        weight = as_weights(sample_weight, len(actual))
        error = weight @ (actual - predicted) ** 2
        spread = weight @ (actual - np.average(actual, axis=0, weights=weight)) ** 2
        # A constant target scores 1 if it is met exactly, and otherwise 0.
        return float(1 - np.divide(error, spread, out=np.sign(error), where=spread > 0).mean())

    def _learn_targets(self, columns: np.ndarray, dimensions: int) -> Loss:
        names = [name for name, loss in LOSSES.items() if loss.fits_amounts]
        require(self.loss in names, "loss", " or ".join(names), self.loss)
        self._is_flat, self._outputs = dimensions == 1, columns.shape[1]
        return LOSSES[self.loss]

    def _as_numbers(self, columns: np.ndarray) -> np.ndarray:
        if columns.shape[1] != self._outputs:
            raise ValueError(f"y has {columns.shape[1]} columns, but the fit had {self._outputs}")
        amounts = as_floats(columns).astype(float)
        if not np.isfinite(amounts).all():
            raise ValueError("y holds NaN or infinity; leave those rows out")
        return amounts

    def _targets(self, numbers: np.ndarray) -> np.ndarray:
        return numbers

    def _strata(self, numbers: np.ndarray) -> np.ndarray:
        return strata_of_amounts(numbers[:, 0])

    def _shaped_as_y(self, by_output: np.ndarray) -> np.ndarray:
        return by_output[:, 0] if self._is_flat else by_output


def _labels(columns: np.ndarray) -> np.ndarray:
    if columns.shape[1] != 1:
        raise ValueError(f"y must be one column of labels, not {columns.shape[1]}")
    return columns[:, 0]


def _column_names(X: Any) -> list[Any]:
    return list(getattr(X, "columns", []))


def _sklearn(exception: str, base: type[Exception]) -> Any:
    return if_loaded("sklearn.exceptions", exception, base)
