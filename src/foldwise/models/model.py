"""What every model is given and what it gives back. A model sees a loss, never a task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from foldwise.dealing import Deck
from foldwise.models.losses import Loss
from foldwise.models.matrices import Matrix


@dataclass(frozen=True)
class Rows:
    """`X` is (rows, features) and `targets` (rows, outputs), in single precision: 0s and 1s, or
    standardised amounts. `weight` is (rows,), with a mean near 1; None if all rows count alike.

    A model that sets some rows aside, to stop or to calibrate on, has `deck` deal them.
    `multiplicity` is the number of rows that a weight of 1 stands for.
    """

    X: Matrix
    targets: np.ndarray
    deck: Deck
    weight: np.ndarray | None = None
    multiplicity: float = 1.0

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: np.ndarray | slice) -> Self:
        weight = None if self.weight is None else self.weight[rows]
        return type(self)(
            self.X[rows], self.targets[rows], self.deck.take(rows), weight, self.multiplicity
        )

    def shares(self) -> np.ndarray:
        """Each row's part (rows,) of the total weight."""
        weight = np.ones(len(self)) if self.weight is None else self.weight.astype(float)
        return weight / (weight.sum() or 1)

    def relative_weight(self) -> np.ndarray | None:
        """`weight` with a mean of exactly 1, in X's precision."""
        return None if self.weight is None else (self.shares() * len(self)).astype(self.X.dtype)

    def split(self, share: float, rng: np.random.Generator) -> tuple[Self, Self] | None:
        """The rows to train on, and about `share` of them held out; None if there are too few."""
        held, shares = self.deck.hold_out(share, rng), self.shares()
        if not (shares[held].any() and shares[~held].any()):
            return None
        return self.take(~held), self.take(held)


class Scorer(Protocol):
    """All that prediction needs of a fitted model: scores (rows, outputs), before the link."""

    def scores(self, X: Matrix) -> np.ndarray: ...


@dataclass(frozen=True)
class Fit:
    """A scorer, and what happened on the way to it.

    `history` has curves such as "training_loss", by epoch or at its "rounds"; `kept` is the epoch
    or round that early stopping kept. `warning` tells the user of a solver that stopped short.
    """

    scorer: Scorer
    history: dict[str, list[float]] = field(default_factory=dict)
    kept: int | None = None
    warning: str | None = None


@dataclass(eq=False)
class Model:
    """A model's fields are its settings. It implements `train`, or `train_path` to share work."""

    tuned: ClassVar[str | None] = None
    """The setting that `train_path` varies."""

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        """`watched` rows are only measured, for the history; they never change the fit."""
        return next(self.train_path(rows, loss, [getattr(self, str(self.tuned))], watched))

    def train_path(
        self, rows: Rows, loss: Loss, values: Sequence[Any], watched: Rows | None = None
    ) -> Iterator[Fit]:
        """A fit for each value of the tuned setting, made only when it is asked for."""
        for value in values:
            model = replace(self, **{self.tuned: value}) if self.tuned else self
            yield model.train(rows, loss, watched)

    @classmethod
    def must_compile(cls) -> bool:
        """Whether its first fit will wait some seconds for a compiler."""
        return False

    def check_settings(self) -> None:
        """Raise ValueError, naming the setting, if one is out of its range."""


def require(holds: bool, setting: str, allowed: str, value: Any) -> None:
    """For `check_settings`."""
    if not holds:
        raise ValueError(f"{setting} must be {allowed}, not {value!r}")
