"""Mini-batch descent on a linear model's objective, for several penalties at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from foldwise.models.losses import Loss
from foldwise.models.matrices import by_row, transposed_times
from foldwise.models.model import Rows
from foldwise.models.solvers.descent import RULES, DescentModel, descend
from foldwise.models.solvers.objective import objective

# Even on large data, the average needs a few passes to settle.
_FEWEST_EPOCHS = 5
# A larger batch is no quicker by the row, and leaves fewer steps.
_LARGEST_BATCH = 1024


class Pace(NamedTuple):
    """The defaults of descent: epochs enough for `row_visits`, each of about `batches` steps,
    at `haste` times the rule's rate.
    """

    row_visits: int
    most_epochs: int
    batches: int
    least_batch: int
    haste: float = 1.0

    def epochs(self, rows: int) -> int:
        return int(np.clip(self.row_visits // rows, _FEWEST_EPOCHS, self.most_epochs))

    def batch_size(self, rows: int) -> int:
        return int(np.clip(rows // self.batches, self.least_batch, _LARGEST_BATCH))


@dataclass(eq=False, kw_only=True)
class LinearDescent(DescentModel):
    """`center` descends as if each column's mean were 0: the same optimum, but much nearer."""

    pace: ClassVar = Pace(row_visits=1_500_000, most_epochs=30, batches=40, least_batch=16)

    solver: str = "adagrad"
    center: bool = True

    def descend(self, rows: Rows, loss: Loss, penalties: Sequence[float]) -> Iterator[np.ndarray]:
        """Train for every penalty side by side, as columns of the same products.

        Yields the parameters after each epoch, as (features + 1, penalties, outputs).
        """
        rows = replace(rows, X=by_row(rows.X), weight=rows.relative_weight())
        X, rule = rows.X, RULES[self.solver]
        rate = self.learning_rate or self.pace.haste * rule.linear_rate
        parameters = np.zeros((X.shape[1] + 1, len(penalties), rows.targets.shape[1]), X.dtype)
        penalty = np.array(penalties, X.dtype)[:, None]
        mean = transposed_times(X, (self.center * rows.shares()[:, None]).astype(X.dtype))[:, 0]
        # A step in proportion to the gradient overshoots 0 under a heavy penalty, and diverges on
        # a loss whose gradient has no bound. Such a rule's steps are shortened to suit.
        damping = np.ones_like(penalty) + rate * penalty
        if loss.fits_amounts:
            damping += rate * float(rows.shares() @ (X**2).sum(axis=1) - mean @ mean)

        def uncentred(centred: np.ndarray) -> np.ndarray:
            plain = centred.copy()  # (x - mean) w + b = x w + (b - mean w)
            plain[-1] -= (mean @ centred.reshape(len(centred), -1)[:-1]).reshape(centred.shape[1:])
            return plain

        def gradient_of(numbers: np.ndarray) -> np.ndarray:
            batch = rows.take(numbers)
            _, gradient = objective(
                loss, batch.X, batch.targets[:, None], batch.weight, penalty, uncentred(parameters)
            )
            gradient[:-1] -= np.multiply.outer(mean, gradient[-1])
            if not rule.adaptive:
                gradient[:-1] /= damping
            return gradient

        epochs = descend(
            parameters,
            gradient_of,
            rule.start(rate, parameters),
            rows=len(rows),
            batch_size=self.batch_size or self.pace.batch_size(len(rows)),
            epochs=self.epochs or self.pace.epochs(len(rows)),
            rng=np.random.default_rng(self.seed),
        )
        return map(uncentred, epochs)
