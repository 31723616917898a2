"""The rows, folds, task and metric that all of a run's models share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.columns.table import Table
from foldwise.dealing import Deck
from foldwise.models.losses import LOSSES, Loss
from foldwise.models.target_scale import TargetScale
from foldwise.options import Settings
from foldwise.tasks.decisions import decide
from foldwise.tasks.metrics import Metric, by_target
from foldwise.tasks.task import Task
from foldwise.tasks.uncertainty import Bootstrap
from foldwise.training.folds import Split
from foldwise.training.member import Member

_PARTS = 5
_MOST_PARTS = 10


@dataclass(frozen=True, eq=False)
class Study:
    """`frame` holds the rows as the file has them, if there is a `transform` of the user's.

    Out-of-fold arrays hold the splits' validation rows, one split after another.
    """

    table: Table
    y: np.ndarray
    task: Task
    metric: Metric
    deck: Deck
    splits: list[Split]
    settings: Settings
    weight: np.ndarray | None = None
    frame: pd.DataFrame | None = None
    transform: Any = None

    @property
    def loss(self) -> Loss:
        return LOSSES[self.task.loss]

    @property
    def loss_title(self) -> str:
        return f"{self.task.loss} loss" if self.loss.fits_amounts else "log loss"

    @cached_property
    def targets(self) -> np.ndarray:
        return self.task.targets(self.y)

    @cached_property
    def oof_rows(self) -> np.ndarray:
        return np.concatenate([split.validation for split in self.splits])

    @cached_property
    def oof_y(self) -> np.ndarray:
        return self.y[self.oof_rows]

    @cached_property
    def oof_weight(self) -> np.ndarray | None:
        return self.weight_of(self.oof_rows)

    @cached_property
    def oof_split(self) -> np.ndarray:
        sizes = [len(split.validation) for split in self.splits]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def oof_repeat(self) -> np.ndarray:
        return np.array([split.repeat for split in self.splits])[self.oof_split]

    @cached_property
    def oof_units(self) -> np.ndarray:
        """A row scored again in a repeat is not a new row, and nor is another of its group."""
        return self.oof_rows if self.deck.groups is None else self.deck.groups[self.oof_rows]

    @cached_property
    def oof_part(self) -> np.ndarray:
        """What is fitted to out-of-fold predictions is judged on a part that it did not see.

        A row's part is its fold, and the same one in every repeat.
        """
        if self.settings.holdout or len(self.splits) == 1:
            rows, place = np.unique(self.oof_rows, return_inverse=True)
            rng = np.random.default_rng(self.settings.seed)
            return self.deck.take(rows).deal(_PARTS, rng)[place]
        fold = np.empty(len(self.y), dtype=np.intp)
        first = self.oof_repeat == 0
        fold[self.oof_rows[first]] = self.oof_split[first]
        return fold[self.oof_rows] % _MOST_PARTS

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """Of the out-of-fold rows."""
        return Bootstrap(
            self.metric, self.oof_y, self.settings.seed, self.oof_weight, self.oof_units
        )

    @cached_property
    def units(self) -> TargetScale:
        """Losses of amounts are reported in these units. No model is fitted with them."""
        return TargetScale.fit(self.targets, self.loss)

    def table_for(self, member: Member, rows: np.ndarray) -> Table:
        """Those rows, with the columns that the member was trained on."""
        if member.transform is None or self.frame is None:
            return self.table.take(rows)
        return member.transform.table(self.frame.iloc[rows])

    def weight_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weight is None else self.weight[rows]

    def shares_of(self, rows: np.ndarray) -> np.ndarray:
        """Each row's part of those rows' total weight."""
        weight = np.ones(len(rows)) if self.weight is None else self.weight[rows]
        return weight / weight.sum()

    def mean_loss(self, rows: np.ndarray, predictions: np.ndarray) -> float:
        """Of predictions for those rows, by target."""
        scores = (self.loss.link(predictions) - self.units.mean) / self.units.deviation
        mean = self.loss.mean(scores, self.units.apply(self.targets[rows]), self.weight_of(rows))
        return mean / len(self.task.names)

    def measure(self, rows: np.ndarray, predictions: np.ndarray) -> tuple[float, float]:
        """The loss, and the contest's metric under its usual decision."""
        y, estimates = self.y[rows], self.task.estimates(predictions)
        usual = [self.metric.options(*pair)[0] for pair in by_target(y, estimates)]
        score = self.metric(y, decide(usual, estimates), self.weight_of(rows))
        return self.mean_loss(rows, predictions), score
