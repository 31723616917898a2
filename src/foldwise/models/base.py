"""What all the classifiers share, including scikit-learn's estimator conventions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from scipy import sparse

from foldwise.models.losses import probabilities, targets_of
from foldwise.models.matrices import Matrix, as_matrix

Rows = tuple[Matrix, np.ndarray]
"""A matrix and its targets."""

_BOUNDS: list[tuple[set[str], Callable[[Any], bool], str]] = [
    (
        {
            "C",
            "epochs",
            "batch_size",
            "learning_rate",
            "rounds",
            "row_share",
            "column_share",
            "bags",
        },
        lambda value: value > 0,
        "above 0",
    ),
    ({"penalty", "l2", "tolerance", "patience"}, lambda value: value >= 0, "0 or more"),
    ({"shrinkage"}, lambda value: 0 <= value <= 1, "from 0 to 1"),
    ({"dropout"}, lambda value: 0 <= value < 1, "0 or more, and below 1"),
    ({"parts"}, lambda value: value >= 2, "2 or more"),
    ({"layers"}, lambda widths: all(width > 0 for width in widths), "widths above 0"),
]


class Scorer(Protocol):
    """All that prediction needs of a fitted model."""

    def scores(self, X: Matrix) -> np.ndarray: ...


@dataclass(frozen=True)
class Fit:
    """A scorer, and curves such as "training_loss" recorded by epoch on the way to it."""

    scorer: Scorer
    history: dict[str, list[float]] = field(default_factory=dict)


@dataclass(eq=False)
class Classifier:
    """A model's fields are its settings. It implements `_fit`, or `_path` to share work."""

    tuned: ClassVar[str | None] = None
    """The setting that `path` varies."""
    allows_missing: ClassVar[bool] = False

    def fit(self, X: Any, y: Any, validation: tuple[Any, Any] | None = None) -> Self:
        """`validation` rows are only measured, for `history_`; they never change the fit."""
        setting = getattr(self, self.tuned) if self.tuned else None
        (fitted,) = self.path(X, y, [setting], validation)
        vars(self).update(vars(fitted))
        return self

    def path(
        self, X: Any, y: Any, values: Sequence[Any], validation: tuple[Any, Any] | None = None
    ) -> Iterator[Self]:
        """Yield a fitted copy for each value of the tuned setting."""
        self._check_settings(values)
        names, X = _column_names(X), self._checked(X)
        classes, indices = np.unique(np.asarray(y), return_inverse=True)
        if indices.shape != X.shape[:1]:
            raise ValueError(f"X has {X.shape[0]} rows, but y has the shape {indices.shape}")
        if len(classes) < 2:
            raise ValueError("y holds one class only; a classifier needs at least two")
        watched = None
        if validation is not None and (known := np.isin(validation[1], classes)).any():
            watched_y = np.searchsorted(classes, np.asarray(validation[1])[known])
            watched = self._checked(validation[0])[known], targets_of(watched_y, len(classes))
        fits = self._path(X, targets_of(indices, len(classes)), values, watched)
        for value, fit in zip(values, fits, strict=True):
            model = replace(self, **({self.tuned: value} if self.tuned else {}))
            model._keep(fit, classes, X.shape[1], names)
            yield model

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        return probabilities(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any) -> float:
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is installed by then.
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(sparse=True, allow_nan=self.allows_missing),
        )

    def _path(
        self, X: Matrix, targets: np.ndarray, values: Sequence[Any], watched: Rows | None
    ) -> Iterator[Fit]:
        yield self._fit(X, targets, watched)

    def _fit(self, X: Matrix, targets: np.ndarray, watched: Rows | None) -> Fit:
        raise NotImplementedError

    def _keep(self, fit: Fit, classes: np.ndarray, n_features: int, names: list[Any]) -> None:
        self._names = names
        self.scorer_, self.history_ = fit.scorer, fit.history
        self.classes_, self.n_features_in_ = classes, n_features

    def _check_settings(self, path: Sequence[Any]) -> None:
        for name, value in [*self.get_params().items(), *((self.tuned, one) for one in path)]:
            for names, allowed, wording in _BOUNDS:
                if name in names and value is not None and not allowed(value):
                    raise ValueError(f"{name} must be {wording}, not {value!r}")

    def _checked(self, X: Any) -> Matrix:
        X = as_matrix(X)
        if not self.allows_missing and not np.isfinite(X.data if sparse.issparse(X) else X).all():
            raise ValueError(f"X holds NaN or infinity, which {type(self).__name__} cannot use")
        return X

    def _scores(self, X: Any) -> np.ndarray:
        if not hasattr(self, "scorer_"):
            raise ValueError(f"This {type(self).__name__} is not fitted yet; call fit first")
        if self._names and _column_names(X) not in ([], self._names):
            raise ValueError("X's columns are not those of the fit, in the same order")
        X = self._checked(X)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.shape[1]} features; the model has {self.n_features_in_}")
        return self.scorer_.scores(X)


def _column_names(X: Any) -> list[Any]:
    return list(getattr(X, "columns", []))
