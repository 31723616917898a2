"""One fold's training rows, and the features fitted on them."""

from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.columns.table import Table
from foldwise.features.access import by_column, commonest
from foldwise.features.crosses import screen_crosses
from foldwise.features.encoder import Encoder
from foldwise.features.plain import fit_plain
from foldwise.features.rich import blocks_and_kinds, fit_rich, strongest_columns
from foldwise.features.tree_inputs import TreeInputs, fit_tree_inputs
from foldwise.models.logistic import LogisticProblem
from foldwise.models.losses import targets_of
from foldwise.models.matrices import Matrix
from foldwise.models.relevance import TYPICAL_VARIANCE, prior_variances, widened
from foldwise.options import Settings

_PILOT_ROWS = 100_000
_CROSSED_COLUMNS = 32
# Crosses overlap, so each is given only part of the variance that it shows alone.
_CROSS_SHARE = 0.5
# Below 1/2, the linear model's own: a network can use a column that is useless alone.
_TEMPERED = 0.35


@dataclass(frozen=True)
class Pilot:
    """A first logistic fit of the rich main effects, on a bounded number of the training rows.

    It gives each column's prior variance, and its errors show which crosses to add.
    """

    encoder: Encoder
    variances: np.ndarray
    rows: np.ndarray | slice
    derivatives: tuple[np.ndarray, np.ndarray]
    strength: np.ndarray


@dataclass(frozen=True)
class Fold:
    """Models are fitted from this alone. `watched` rows are only measured, for the loss curves.

    `pilots` is shared by the models of one fold, so that the first to need the pilot fits it.
    """

    table: Table
    y: np.ndarray
    settings: Settings
    seed: int = 0
    watched: tuple[Table, np.ndarray] | None = None
    pilots: list[Pilot] = field(default_factory=list)

    def main_effects(self, dtype: type = np.float64) -> tuple[Encoder, Matrix]:
        table = by_column(self.table)
        if self.settings.features == "plain":
            encoder = fit_plain(table, self.settings.normalize)
        else:
            encoder = fit_rich(table, self.y)
        return encoder, encoder.transform(table, dtype)

    def weighted_effects(self) -> tuple[Encoder, Matrix]:
        """The main effects, with those that say little scaled down."""
        if (pilot := self._pilot()) is None:
            return self.main_effects()
        scale = pilot.encoder.scale * (pilot.variances / TYPICAL_VARIANCE) ** _TEMPERED
        return self._in_single_precision(replace(pilot.encoder, scale=scale))

    def with_crosses(self) -> tuple[Encoder, Matrix]:
        """Main effects and crosses, scaled so that one penalty gives each block its own."""
        if (pilot := self._pilot()) is None:
            # Single precision halves the time, and is ample for columns of unit scale.
            return self.main_effects(np.float32 if self.settings.normalize else np.float64)
        table, main = self.table.take(pilot.rows), pilot.encoder
        columns = strongest_columns(main, pilot.strength, _CROSSED_COLUMNS)
        crosses = screen_crosses(table, columns, *pilot.derivatives)
        variances = [
            widened(np.full(cross.width, v * _CROSS_SHARE), len(table) / max(cross.width, 1))
            for cross, v in crosses
        ]
        scale = np.sqrt(np.concatenate([pilot.variances, *variances]) / TYPICAL_VARIANCE)
        scale[: len(main.scale)] *= main.scale
        terms = [*main.terms, *(cross for cross, _ in crosses)]
        return self._in_single_precision(Encoder.of(terms, scale, table))

    def for_generative(self) -> tuple[Encoder, Matrix]:
        """Few enough rich columns for their covariance to be quick."""
        encoder, X = self.main_effects()
        return _narrowed(encoder, X, 1500) if self.settings.features == "rich" else (encoder, X)

    def for_network(self) -> tuple[Encoder, Matrix]:
        """Every step updates a whole layer's weights for each column, however rare it is."""
        return _narrowed(*self.weighted_effects(), 3000)

    def for_trees(self) -> tuple[TreeInputs, Matrix]:
        return fit_tree_inputs(self.table, self.y, self.seed)

    def _in_single_precision(self, encoder: Encoder) -> tuple[Encoder, Matrix]:
        return encoder, encoder.transform(self.table, np.float32)

    def _pilot(self) -> Pilot | None:
        """None for plain features, or if there is nothing to learn."""
        if self.settings.features == "plain" or not np.ptp(self.y):
            return None
        if not self.pilots:
            encoder = fit_rich(self.table, self.y)
            if not len(encoder.scale):
                return None
            classes, y = np.unique(self.y, return_inverse=True)
            rows: np.ndarray | slice = slice(None)
            if len(y) > _PILOT_ROWS:
                rows = np.sort(np.random.default_rng(self.seed).permutation(len(y))[:_PILOT_ROWS])
            X = encoder.transform(self.table.take(rows), np.float32)
            problem = LogisticProblem(X, targets_of(y[rows], len(classes)))
            variances = prior_variances(problem, *blocks_and_kinds(encoder))
            squares = problem.X.squares(np.ones((X.shape[0], 1)))
            strength = (squares * problem.parameters[:-1] ** 2).sum(axis=1)
            self.pilots.append(Pilot(encoder, variances, rows, problem.derivatives(), strength))
        return self.pilots[0]


def _narrowed(encoder: Encoder, X: Matrix, most: int) -> tuple[Encoder, Matrix]:
    """Of a sparse matrix, keep the columns with the greatest sums of squares."""
    if isinstance(X, np.ndarray) or X.shape[1] <= most:
        return encoder, X
    kept = commonest((X**2).sum(axis=0), 0, most)
    return encoder.narrowed(kept), X[:, kept]
