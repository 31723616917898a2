"""One fold's training rows, and the features fitted on them."""

from dataclasses import dataclass

import numpy as np

from foldwise.contest.table import Table
from foldwise.features.crosses import screen_crosses
from foldwise.features.encoder import Encoder
from foldwise.features.plain import fit_plain
from foldwise.features.rich import blocks_and_kinds, fit_rich
from foldwise.features.tree_inputs import TreeInputs, fit_tree_inputs
from foldwise.models.logistic import LogisticProblem
from foldwise.models.losses import targets_of
from foldwise.models.matrices import Matrix
from foldwise.models.relevance import TYPICAL_VARIANCE, prior_variances
from foldwise.options import Settings

# Block penalties and crosses are found on at most this many of the training rows.
_PILOT_ROWS = 100_000


@dataclass(frozen=True)
class Fold:
    """Models are fitted from this alone. `watched` rows are only measured, for the loss curves."""

    table: Table
    y: np.ndarray
    settings: Settings
    seed: int = 0
    watched: tuple[Table, np.ndarray] | None = None

    def main_effects(self) -> tuple[Encoder, Matrix]:
        encoder = self._main_encoder()
        return encoder, encoder.transform(self.table)

    def with_crosses(self) -> tuple[Encoder, Matrix]:
        encoder = self._main_encoder()
        if self.settings.features == "rich" and len(encoder.scale) and np.ptp(self.y):
            encoder = self._crossed(encoder)
        return encoder, encoder.transform(self.table)

    def for_trees(self) -> tuple[TreeInputs, Matrix]:
        return fit_tree_inputs(self.table, self.y, self.seed)

    def _main_encoder(self) -> Encoder:
        if self.settings.features == "plain":
            return fit_plain(self.table, self.settings.normalize)
        return fit_rich(self.table)

    def _crossed(self, encoder: Encoder) -> Encoder:
        """A pilot fit of the main effects sets each block's penalty, and its errors show which
        crosses to add.
        """
        classes, y = np.unique(self.y, return_inverse=True)
        rows = np.sort(np.random.default_rng(self.seed).permutation(len(y))[:_PILOT_ROWS])
        table = self.table.take(rows)
        pilot = LogisticProblem(encoder.transform(table), targets_of(y[rows], len(classes)))
        variances = [prior_variances(pilot, *blocks_and_kinds(encoder))]
        terms = list(encoder.terms)
        for cross, variance in screen_crosses(
            table,
            *pilot.derivatives(),
            np.arange(table.numbers.shape[1])[:40],
            np.arange(table.codes.shape[1]),
        ):
            terms.append(cross)
            variances.append(np.full(cross.width, variance * CROSS_SHARE))
        scale = np.sqrt(np.concatenate(variances) / TYPICAL_VARIANCE)
        scale[: len(encoder.scale)] *= encoder.scale
        return Encoder.of(terms, scale, table)


CROSS_SHARE = 0.5
