"""Fitted features and a fitted model together: table in, probabilities out."""

from dataclasses import dataclass

import numpy as np

from foldwise.columns.table import Table
from foldwise.features.encoder import Encoder
from foldwise.features.tree_inputs import TreeInputs
from foldwise.models.base import Scorer
from foldwise.models.losses import probabilities
from foldwise.models.matrices import Matrix


@dataclass(frozen=True)
class Member:
    """`class_counts` are the training rows'. The scorer knows only the classes that had some, and
    is None if there was nothing to learn from.
    """

    inputs: Encoder | TreeInputs
    scorer: Scorer | None
    class_counts: np.ndarray

    def predict(self, table: Table) -> np.ndarray:
        return self.predict_matrix(self.inputs.transform(table))

    def predict_matrix(self, X: Matrix) -> np.ndarray:
        seen, rows = self.class_counts > 0, self.class_counts.sum()
        if self.scorer is not None and seen.all():
            return probabilities(self.scorer.scores(X))
        # A class that training never met is given the share of half a row.
        result = np.tile(np.maximum(self.class_counts, 0.5) / rows, (X.shape[0], 1))
        if self.scorer is not None:
            result[:, seen] = probabilities(self.scorer.scores(X))
        return result / result.sum(axis=1, keepdims=True)
