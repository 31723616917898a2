"""The loss and accuracy curves that descent leaves behind, epoch by epoch."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from foldwise.models.losses import Loss, Softmax
from foldwise.models.matrices import Matrix
from foldwise.models.model import Rows
from foldwise.models.thinning import thinned


class Curves:
    """Measures at most `sample` of the training rows, and all the watched ones.

    `loss` is the task's. The curves show the loss that is `minimised`, if that is another.
    """

    def __init__(
        self,
        training: Rows,
        watched: Rows | None,
        loss: Loss,
        sample: int,
        minimised: Loss | None = None,
    ) -> None:
        self.loss, self.minimised = loss, minimised or loss
        self.parts = {"training": training.take(thinned(len(training), sample))}
        if watched is not None and len(watched):
            self.parts["validation"] = watched
        self._curves: dict[str, list[np.ndarray]] = defaultdict(list)

    def record(self, scores_of: Callable[[Matrix], np.ndarray]) -> None:
        """`scores_of` gives (rows, outputs), or (rows, models, outputs) for several at once."""
        for name, rows in self.parts.items():
            targets, shares = rows.targets[:, None], rows.shares()
            scores = scores_of(rows.X).reshape(len(rows), -1, targets.shape[-1])
            losses = self.minimised.value_and_gradient(scores, targets)[0]
            self._curves[f"{name}_loss"].append(shares @ losses)
            if not self.loss.fits_amounts:
                self._curves[f"{name}_accuracy"].append(shares @ self._right(scores, targets))

    def curves(self, model: int = 0) -> dict[str, list[float]]:
        return {name: [float(at[model]) for at in curve] for name, curve in self._curves.items()}

    def _right(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if isinstance(self.loss, Softmax):
            return scores.argmax(axis=-1) == targets.argmax(axis=-1)
        return ((scores > 0) == targets).mean(axis=-1)
