"""The multilayer perceptron: a Network trained by mini-batch descent, with early stopping."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from foldwise.cancellation import out_of_time
from foldwise.models.estimators import Classifier, Regressor
from foldwise.models.history import History
from foldwise.models.losses import Loss
from foldwise.models.matrices import by_row
from foldwise.models.model import Fit, Rows, require
from foldwise.models.network import Network, initial_parameters
from foldwise.models.solvers.descent import RULES, DescentModel, descend
from foldwise.models.thinning import thinned

_STOPPING_SHARE = 0.1
# Training rows that the curves and the first layer's scale are measured on.
_MEASURED_ROWS = 500
# A smaller fall in the stopping rows' loss is not worth more epochs.
_REAL_IMPROVEMENT = 0.002
_FEW_OUTPUTS = 8


@dataclass(eq=False, kw_only=True)
class Perceptron(DescentModel):
    """`layers` are the hidden widths. A tenth of the training rows is set aside, and training
    stops when their loss has not fallen for `patience` epochs; None trains on all for `epochs`.
    The L2 `penalty` is by default 20 / rows, and at most 0.01.
    """

    layers: tuple[int, ...] | None = None
    patience: int | None = 3
    penalty: float | None = None
    dropout: float = 0.05

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        rng, precision = np.random.default_rng(self.seed), rows.X.dtype
        rows = replace(rows, X=by_row(rows.X.astype(np.float32, copy=False)))
        split = rows.split(_STOPPING_SHARE, rng) if self.patience else None
        training, stopping = split or (rows, None)
        history = History(training, watched, loss, _MEASURED_ROWS)
        epochs = self.epochs or int(np.clip(2_500_000 // len(rows), 3, 100))
        least, last_improvement = np.inf, 0
        for epoch, network in enumerate(self._descend(training, loss, epochs, rng), 1):
            history.record(network.scores)
            if stopping is None:
                best, kept = network, epoch
                continue
            value = loss.mean(network.scores(stopping.X), stopping.targets, stopping.weight)
            if value < least * (1 - _REAL_IMPROVEMENT):
                last_improvement = epoch
            if value < least or epoch == 1:
                best, kept, least = network, epoch, value
            if epoch - last_improvement >= (self.patience or 0):
                break
        if stopping is not None and rows.deck.moments is not None and not out_of_time():
            # The stopping rows are the latest, and so the most like those to come.
            *_, again = self._descend(rows, loss, kept, rng)
            best = best if out_of_time() else again
        layers = ([one.astype(precision) for one in part] for part in (best.weights, best.biases))
        return Fit(Network(*layers), history.curves(), kept)

    def _descend(
        self, rows: Rows, loss: Loss, epochs: int, rng: np.random.Generator
    ) -> Iterator[Network]:
        """The network after each epoch."""
        rows, outputs = replace(rows, weight=rows.relative_weight()), rows.targets.shape[1]
        usual_layers = (128, 64) if outputs <= _FEW_OUTPUTS else (256, 128)
        hidden = usual_layers if self.layers is None else self.layers
        widths = [rows.X.shape[1], *hidden, outputs]
        penalty = min(20 / len(rows), 0.01) if self.penalty is None else self.penalty
        usual_size = int(np.clip(len(rows) // 30, 32, 1024 if len(rows) > 200_000 else 512))
        keep, rule = 1 - self.dropout, RULES[self.solver]

        sample = rows.X[thinned(len(rows), _MEASURED_ROWS)]
        constant = loss.best_constant(rows.targets, rows.weight)
        parameters = initial_parameters(widths, sample, constant, rng)
        gradient = np.empty_like(parameters)
        network, by_layer = Network.view(parameters, widths), Network.view(gradient, widths)

        def gradient_of(numbers: np.ndarray) -> np.ndarray:
            batch = rows.take(numbers)
            masks = [
                (rng.random((len(batch), width), np.float32) < keep) / np.float32(keep)
                for width in hidden
                if self.dropout
            ]
            outputs = network.forward(batch.X, masks)
            by_score = loss.gradient_and_hessian(outputs[-1], batch.targets)[0] / len(batch)
            if batch.weight is not None:
                by_score *= batch.weight[:, None]
            network.backward(outputs, by_score, keep, penalty, into=by_layer)
            return gradient

        for average in descend(
            parameters,
            gradient_of,
            rule.start(self.learning_rate or rule.network_rate, parameters),
            rows=len(rows),
            batch_size=self.batch_size or usual_size,
            epochs=epochs,
            rng=rng,
        ):
            yield Network.view(average.copy(), widths)

    def check_settings(self) -> None:
        super().check_settings()
        require(all(w > 0 for w in self.layers or ()), "layers", "widths above 0", self.layers)
        require((self.patience or 0) >= 0, "patience", "0 or more", self.patience)
        require((self.penalty or 0) >= 0, "penalty", "0 or more", self.penalty)
        require(0 <= self.dropout < 1, "dropout", "0 or more, and below 1", self.dropout)


@dataclass(eq=False, kw_only=True)
class MultilayerPerceptron(Classifier, Perceptron):
    """The network, for classes."""


@dataclass(eq=False, kw_only=True)
class MultilayerPerceptronRegressor(Regressor, Perceptron):
    """The network, for amounts."""
