"""The Gaussian generative model: a mean for each class and one covariance S for all.

Bayes' rule then gives linear scores in closed form (linear discriminant analysis):

    w_k = inverse(S) mean_k        b_k = log prior_k - mean_k' w_k / 2

Shrinkage a replaces S with (1 - a) S + a * (mean variance) * I.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.models.calibration import HELD_SHARE, calibrated
from foldwise.models.estimators import Classifier
from foldwise.models.linear import LinearEstimator, LinearScorer
from foldwise.models.losses import Loss, Softmax
from foldwise.models.matrices import transposed_times
from foldwise.models.model import Fit, Model, Rows, require
from foldwise.models.solvers.covariance import covariance_solver

# With this many rows, a second fit gains next to nothing from those spared for calibration.
_PLENTY_OF_ROWS, _SPARED_SHARE = 20_000, 0.1


@dataclass(eq=False, kw_only=True)
class Generative(Model):
    """Real columns are seldom Gaussian, which leaves the closed form overconfident. So it is
    calibrated, unless `calibrate` is False.
    """

    tuned = "shrinkage"

    shrinkage: float = 0.0
    calibrate: bool = True
    seed: int = 0

    def train_path(
        self, rows: Rows, loss: Loss, values: Sequence[float], watched: Rows | None = None
    ) -> Iterator[Fit]:
        if loss.fits_amounts:
            raise ValueError("The generative model predicts classes, not amounts")
        rows = replace(rows, X=rows.X.astype(float, copy=False))
        prior = loss.best_constant(rows.targets, rows.weight)
        plenty = len(rows) >= _PLENTY_OF_ROWS
        share, rng = _SPARED_SHARE if plenty else HELD_SHARE, np.random.default_rng(self.seed)
        split = rows.split(share, rng) if self.calibrate else None
        trial = Gaussians(split[0] if split else rows, loss)
        # The latest rows are never spared: they are the most like those to come.
        refits = split and not (plenty and rows.deck.moments is None)
        final = Gaussians(rows, loss) if refits else trial
        for shrinkage in values:
            on_trial, stopped_short = trial.evidence(shrinkage)
            if split:
                evidence = final.evidence(shrinkage)[0] if refits else on_trial
                scorer = calibrated(evidence, on_trial, split[1], loss, prior)
            else:
                scorer = LinearScorer(on_trial.weights, on_trial.intercept + prior)
            warning = f"The solver stopped short of its tolerance at the shrinkage {shrinkage:g}."
            yield Fit(scorer, warning=warning if stopped_short else None)

    def check_settings(self) -> None:
        require(0 <= self.shrinkage <= 1, "shrinkage", "from 0 to 1", self.shrinkage)


class Gaussians:
    """One set of classes; or for each yes/no target, a pair with a covariance of its own."""

    def __init__(self, rows: Rows, loss: Loss) -> None:
        shares = rows.shares()
        self.in_pairs = not isinstance(loss, Softmax)
        self.centre = transposed_times(rows.X, shares[:, None])[:, 0]
        memberships = [rows.targets]
        if self.in_pairs:
            memberships = [np.column_stack([1 - yes, yes]) for yes in rows.targets.T]
        self.sets = []
        for member in memberships:  # (rows, classes)
            weighted = member * shares[:, None]
            prior = weighted.sum(axis=0)
            sums = transposed_times(rows.X, weighted) - np.outer(self.centre, prior)
            means = sums / np.where(prior > 0, prior, 1)  # a class with no rows is at the centre
            self.sets.append((means, covariance_solver(rows.X, shares, self.centre, means, prior)))

    def evidence(self, shrinkage: float) -> tuple[LinearScorer, bool]:
        """The scores without the log prior, and whether a solver stopped short of them."""
        columns, stopped_short = [], False
        for means, solve in self.sets:
            weights, short = solve(shrinkage)
            intercept = -(means * weights).sum(axis=0) / 2 - self.centre @ weights
            parameters = np.vstack([weights, intercept])
            columns.append(np.diff(parameters) if self.in_pairs else parameters)
            stopped_short |= short
        return LinearScorer.unpack(np.hstack(columns)), stopped_short


@dataclass(eq=False, kw_only=True)
class GaussianGenerative(Classifier, LinearEstimator, Generative):
    """With calibrate=False, linear discriminant analysis as the textbooks give it."""
