"""The pilot: a first linear fit of the rich main effects, and the features that follow from it."""

from dataclasses import dataclass, replace

import numpy as np

from foldwise.features.crosses import screen_crosses
from foldwise.features.encoder import Encoder
from foldwise.features.rich import blocks_and_kinds, fit_rich, strongest_columns
from foldwise.features.sample import Sample
from foldwise.models.relevance import TYPICAL_VARIANCE, prior_variances, widened
from foldwise.models.solvers.newton import LinearProblem
from foldwise.models.thinning import thinned

# The pilot costs rows times outputs, and more of either would hardly move its variances.
_MOST_TARGETS = 100_000
_CROSSED_COLUMNS = 32
# Crosses overlap, so each is given only part of the variance that it shows alone.
_CROSS_SHARE = 0.5
# Below 1/2, the linear model's own: a network can use a column that is useless alone.
_TEMPERED = 0.35


@dataclass(frozen=True)
class Pilot:
    """`variances` and `strength` are by column of the `encoder`: the prior variance of its weights,
    and how much it moves the scores. `gradient` and `hessian` are the log likelihood's, at `rows`.
    `dispersion` is the noise that the fit leaves; see `Loss.dispersion`.
    """

    encoder: Encoder
    variances: np.ndarray
    strength: np.ndarray
    rows: np.ndarray | slice
    gradient: np.ndarray
    hessian: np.ndarray
    dispersion: float


def fit_pilot(sample: Sample) -> Pilot | None:
    """None if no column varies."""
    encoder = fit_rich(sample.table, sample.targets)
    if not len(encoder.scale):
        return None
    rows = thinned(len(sample), _MOST_TARGETS // sample.targets.shape[1])
    few = sample.take(rows)
    problem = LinearProblem(few.rows(encoder.transform(few.table, np.float32)), sample.loss)
    variances, dispersion = prior_variances(problem, *blocks_and_kinds(encoder))
    squares = problem.X.squares(np.ones((len(few), 1)))
    strength = (squares * problem.parameters[:-1] ** 2).sum(axis=1)
    gradient, hessian = problem.derivatives()
    return Pilot(encoder, variances, strength, rows, gradient, hessian, dispersion)


def weighted_effects(pilot: Pilot) -> Encoder:
    """The main effects, with those that say little scaled down."""
    scale = pilot.encoder.scale * (pilot.variances / TYPICAL_VARIANCE) ** _TEMPERED
    return replace(pilot.encoder, scale=scale)


def with_crosses(sample: Sample, pilot: Pilot) -> Encoder:
    """Main effects and crosses, scaled so that one penalty gives each block its own."""
    table, main = sample.table.take(pilot.rows), pilot.encoder
    columns = strongest_columns(main, pilot.strength, _CROSSED_COLUMNS)
    crosses = screen_crosses(table, columns, pilot.gradient / pilot.dispersion**0.5, pilot.hessian)
    variances = [
        widened(np.full(cross.width, v * _CROSS_SHARE), len(table) / max(cross.width, 1))
        for cross, v in crosses
    ]
    scale = np.sqrt(np.concatenate([pilot.variances, *variances]) / TYPICAL_VARIANCE)
    scale[: len(main.scale)] *= main.scale
    return Encoder.of([*main.terms, *(cross for cross, _ in crosses)], scale, table)
