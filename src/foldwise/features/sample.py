"""All that features may learn from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.columns.table import Table
from foldwise.dealing import Deck
from foldwise.models.losses import Loss
from foldwise.models.matrices import Matrix
from foldwise.models.model import Rows


@dataclass(frozen=True)
class Sample:
    """A fold's training rows, as a table. `targets`, `deck` and `weight` are as in `Rows`."""

    table: Table
    targets: np.ndarray
    loss: Loss
    deck: Deck
    weight: np.ndarray | None = None
    seed: int = 0

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            table=self.table.take(rows),
            targets=self.targets[rows],
            deck=self.deck.take(rows),
            weight=None if self.weight is None else self.weight[rows],
        )

    def rows(self, X: Matrix) -> Rows:
        """For a model, given the table's features."""
        return Rows(X, self.targets, self.deck, self.weight)
