"""Fitted features and a fitted model together: table in, predictions out."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from foldwise.columns.table import Columns, Table
from foldwise.models.losses import LOSSES
from foldwise.models.model import Scorer
from foldwise.models.target_scale import TargetScale
from foldwise.training.transform import FittedTransform


class Inputs(Protocol):
    """Fitted features."""

    def transform(self, table: Table) -> Any: ...

    def sources(self, columns: Columns) -> list[str]:
        """For each feature, the table's column that it is made from."""


@dataclass(frozen=True)
class Member:
    """The scorer gives the `fitted` outputs, in the units of `scale`. Any other output never varied
    in training, such as a class that a fold lacks, and is predicted by its `constant`.

    `inputs` and `scorer` are None if there was nothing to learn from. If there is a `transform`,
    the member's tables must come from it.
    """

    inputs: Inputs | None
    scorer: Scorer | None
    loss: str
    scale: TargetScale
    fitted: np.ndarray
    constant: np.ndarray
    transform: FittedTransform | None = None

    def predict(self, table: Table) -> np.ndarray:
        return self.predict_features(self.features(table), len(table))

    def features(self, table: Table) -> Any:
        return None if self.inputs is None else self.inputs.transform(table)

    def predict_features(self, X: Any, rows: int) -> np.ndarray:
        """(rows, outputs)"""
        if self.scorer is None:
            return np.tile(self.constant, (rows, 1))
        loss = LOSSES[self.loss]
        learned = loss.predict(self.scale.undo(self.scorer.scores(X)))
        if len(self.fitted) == len(self.constant):
            return learned
        predictions = np.tile(self.constant, (rows, 1))
        predictions[:, self.fitted] = learned
        return loss.predict(loss.link(predictions))  # so that a softmax sums to 1 again
