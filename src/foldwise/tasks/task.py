"""Tasks: how a contest's targets become what models train on, and predictions become estimates.

Three arrays pass through a run. With several targets, `y` and estimates gain an axis after the
rows, so that `[:, t]` is target t's.

    y            (rows,) class indices or amounts, as the contest has them
    predictions  (rows, outputs) from a model: probabilities, or amounts on the training scale
    estimates    (rows, classes) probabilities, or (rows,) amounts on the contest's own scale
"""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from foldwise.dealing import strata_of_amounts

_FAR = 1000.0  # in grades


@dataclass(frozen=True)
class Task:
    """`names` are the targets' own, and `loss` is a key of `models.losses.LOSSES`."""

    kind: ClassVar[str]
    """"classes" if estimates are probabilities, otherwise "amounts"."""

    names: list[str]
    classes: list[str] = field(default_factory=list)

    @property
    def loss(self) -> str:
        raise NotImplementedError

    def targets(self, y: np.ndarray) -> np.ndarray:
        """(rows, outputs): what the loss compares predictions with."""
        raise NotImplementedError

    def strata(self, y: np.ndarray) -> np.ndarray:
        """(rows,) integers, of which every fold gets its share."""
        raise NotImplementedError

    def estimates(self, predictions: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def class_shares(self, y: np.ndarray) -> list[float] | None:
        """None unless there is one target, of classes."""
        if not self.classes or y.ndim > 1:
            return None
        return (np.bincount(y, minlength=len(self.classes)) / len(y)).tolist()

    @property
    def outputs(self) -> list[str]:
        """What each of a model's outputs stands for."""
        return self.classes if self.loss == "softmax" else self.names

    @property
    def suffixes(self) -> list[str]:
        """What follows a model's name in the name of each output's column."""
        return [f":{name}" for name in self.outputs] if len(self.outputs) > 1 else [""]

    def columns(self, predictions: np.ndarray) -> dict[str, np.ndarray]:
        """For oof.csv: probabilities, or amounts on the contest's own scale, by suffix."""
        return dict(zip(self.suffixes, self._shown(predictions).T, strict=True))

    def from_columns(self, values: np.ndarray) -> np.ndarray:
        """The predictions that `columns` was given, from its columns side by side."""
        return values

    def _shown(self, predictions: np.ndarray) -> np.ndarray:
        return predictions

    def _by_target(self, values: np.ndarray) -> np.ndarray:
        """(rows, targets, ...), less the axis of targets if there is only one."""
        return values if len(self.names) > 1 else values[:, 0]


@dataclass(frozen=True)
class Classes(Task):
    """One target with more than two classes."""

    kind = "classes"

    @property
    def loss(self) -> str:
        return "softmax"

    def targets(self, y: np.ndarray) -> np.ndarray:
        return (y == np.arange(len(self.classes))[:, None]).T.astype(np.float32)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def estimates(self, predictions: np.ndarray) -> np.ndarray:
        return predictions


@dataclass(frozen=True)
class YesNo(Task):
    """One or more targets of two classes each. The second class is the positive one."""

    kind = "classes"

    @property
    def loss(self) -> str:
        return "logistic"

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y.reshape(len(y), len(self.names)).astype(np.float32)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y if y.ndim == 1 else np.unique(y, axis=0, return_inverse=True)[1].ravel()

    def estimates(self, predictions: np.ndarray) -> np.ndarray:
        return self._by_target(np.stack([1 - predictions, predictions], axis=-1))


@dataclass(frozen=True)
class Amounts(Task):
    """One or more numbers. Models train on `log(y + log_offset)`, unless that is None.

    No estimate is below `floor`, the least value that the metric accepts.
    """

    kind = "amounts"

    fitted_by: str = "squared"
    log_offset: float | None = None
    floor: float | None = None

    @property
    def loss(self) -> str:
        return self.fitted_by

    def targets(self, y: np.ndarray) -> np.ndarray:
        values = y.reshape(len(y), len(self.names)).astype(float)
        return values if self.log_offset is None else np.log(values + self.log_offset)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return strata_of_amounts(self.targets(y)[:, 0])

    def estimates(self, predictions: np.ndarray) -> np.ndarray:
        return self._by_target(self._shown(predictions))

    def from_columns(self, values: np.ndarray) -> np.ndarray:
        return self.targets(self._in_domain(values))

    def _shown(self, predictions: np.ndarray) -> np.ndarray:
        if self.log_offset is not None:
            predictions = np.exp(np.minimum(predictions, 700)) - self.log_offset  # stays finite
        return self._in_domain(predictions)

    def _in_domain(self, amounts: np.ndarray) -> np.ndarray:
        return amounts if self.floor is None else np.maximum(amounts, self.floor)


@dataclass(frozen=True)
class Grades(Amounts):
    """Ordered classes, lowest first. Models predict a grade's place in that order as an amount."""

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def columns(self, predictions: np.ndarray) -> dict[str, np.ndarray]:
        """Between the grades themselves, where those are numbers, as a notebook's would be."""
        places, grades = self._knots()
        return super().columns(np.interp(predictions, places, grades))

    def from_columns(self, values: np.ndarray) -> np.ndarray:
        places, grades = self._knots()
        return np.interp(values, grades, places)

    def _knots(self) -> tuple[np.ndarray, np.ndarray]:
        """Places and their grades, with one more far beyond each end, where estimates may stray."""
        places = grades = np.arange(len(self.classes), dtype=float)
        with suppress(ValueError):
            numbers = np.array(self.classes, dtype=float)
            grades = numbers if (np.diff(numbers) > 0).all() else places
        return _extended(places), _extended(grades)


def _extended(knots: np.ndarray) -> np.ndarray:
    return np.r_[knots[0] - _FAR, knots, knots[-1] + _FAR]
