"""The linear support vector machine, by mini-batch descent, each class against the rest.

    minimise  C * sum(max(0, 1 - sign * (x w + b))) + |w|^2 / 2

Divided by C n, that is the mean hinge loss with the penalty 1 / (C n). Calibration then turns the
margins into probabilities.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from foldwise.models.calibration import HELD_SHARE, calibrated
from foldwise.models.curves import Curves
from foldwise.models.estimators import Classifier
from foldwise.models.linear import MEASURED_ROWS, LinearEstimator, LinearScorer
from foldwise.models.losses import Hinge, Loss
from foldwise.models.model import Fit, Rows, require
from foldwise.models.solvers.linear_descent import LinearDescent, Pace
from foldwise.models.solvers.objective import linear_scores


@dataclass(eq=False, kw_only=True)
class SupportVectorMachine(LinearDescent):
    tuned = "C"
    # Calibration mends the margins' scale, which is the last thing that descent gets right.
    pace = Pace(row_visits=400_000, most_epochs=12, batches=30, least_batch=48, haste=1.5)

    C: float = 1.0

    def train_path(
        self, rows: Rows, loss: Loss, values: Sequence[float], watched: Rows | None = None
    ) -> Iterator[Fit]:
        if loss.fits_amounts:
            raise ValueError("The support vector machine predicts classes, not amounts")
        penalties = [1 / (C * len(rows) * rows.multiplicity) for C in values]
        history = Curves(rows, watched, loss, MEASURED_ROWS, minimised=Hinge())
        seen, held = rows.split(HELD_SHARE, np.random.default_rng(self.seed)) or (rows, rows)
        # In step, so that the trial machine is like the final one even if time runs out.
        paced = replace(self, epochs=self.epochs or self.pace.epochs(len(rows)))
        trials, finals = (paced.descend(part, Hinge(), penalties) for part in (seen, rows))
        for machines in zip(trials, finals, strict=False):
            history.record(partial(linear_scores, parameters=machines[1]))
        prior = loss.best_constant(rows.targets, rows.weight)
        for index in range(len(values)):
            trial, final = (LinearScorer.unpack(one[:, index]) for one in machines)
            yield Fit(calibrated(final, trial, held, loss, prior), history.curves(index))

    def check_settings(self) -> None:
        super().check_settings()
        require(self.C > 0, "C", "above 0", self.C)


@dataclass(eq=False, kw_only=True)
class LinearSVM(Classifier, LinearEstimator, SupportVectorMachine):
    """`coef_` and `intercept_` are the calibrated ones, which give log odds."""
