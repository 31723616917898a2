"""The multilayer perceptron: a Network trained by mini-batch descent, with early stopping."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from foldwise.cancellation import out_of_time
from foldwise.models.backpropagation import Backpropagation
from foldwise.models.curves import Curves
from foldwise.models.estimators import Classifier, Regressor
from foldwise.models.losses import LOSSES, Loss, Softmax
from foldwise.models.margins import MARGIN_LOSSES, Margin
from foldwise.models.matrices import by_row
from foldwise.models.model import Fit, Rows, require
from foldwise.models.network import Network, initial_parameters, parameter_count
from foldwise.models.solvers.descent import RULES, DescentModel, descend
from foldwise.models.thinning import thinned

_STOPPING_SHARE = 0.1
# A smaller fall in the stopping rows' loss is not worth more epochs.
_REAL_IMPROVEMENT = 0.002
# Training rows that the curves and the first layer's scale are measured on.
_MEASURED_ROWS = 500
# The defaults below were chosen by cross-validation. Many outputs need wider layers.
_LAYERS, _WIDER_LAYERS, _FEW_OUTPUTS = (128, 64), (256, 128), 8
# The penalty, in rows' worth, of a network that explains nothing; and its bound on few rows.
_PENALTY_ROWS, _MOST_PENALTY = 40, 0.02
# About the length of a gradient of cross-entropy, which the rules' default rates are meant for.
_LONGEST_GRADIENT = 0.5
# These bound the time: rows seen in all epochs, and rows times parameters in all networks.
_ROW_VISITS, _WORK = 2_500_000, 1_000_000_000


@dataclass(eq=False, kw_only=True)
class Perceptron(DescentModel):
    """`layers` are the hidden widths. A tenth of the training rows is set aside, and training
    stops when their loss has not fallen for `patience` epochs; None trains on all for `epochs`.
    Several `networks` each set another tenth aside, and are averaged; the history is the first's.

    `loss` may be "l-softmax" or "a-softmax" for classes, with a `margin`, and "squared" or
    "absolute" for amounts. Settings left at None suit the size of the data.
    """

    layers: tuple[int, ...] | None = None
    patience: int | None = 3
    penalty: float | None = None
    dropout: float = 0.05
    networks: int | None = None
    loss: str = "auto"
    margin: int = 2

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        loss, rng = self._own_loss(rows, loss), np.random.default_rng(self.seed)
        single = replace(rows, X=by_row(rows.X.astype(np.float32, copy=False)))
        work = len(rows) * parameter_count(self._widths(rows))
        fits: list[tuple[Network, Curves, int]] = []
        for _ in range(self.networks or int(np.clip(_WORK // work, 1, 3))):
            fit = self._train_one(single, loss, None if fits else watched, rng)
            if not (fits and out_of_time()):  # one cut short would only spoil the others
                fits.append(fit)
            if out_of_time():
                break
        network = Network.average([network for network, _, _ in fits]).astype(rows.X.dtype)
        _, history, kept = fits[0]
        return Fit(network, history.curves(), kept)

    def _train_one(
        self, rows: Rows, loss: Loss, watched: Rows | None, rng: np.random.Generator
    ) -> tuple[Network, Curves, int]:
        """The network of the best epoch, the history, and that epoch."""
        split = rows.split(_STOPPING_SHARE, rng) if self.patience else None
        training, stopping = split or (rows, None)
        history = Curves(training, watched, loss, _MEASURED_ROWS)
        epochs = self.epochs or int(np.clip(_ROW_VISITS // len(rows), 3, 100))
        losses: list[float] = []
        least, last_improvement = np.inf, 0
        for epoch, network in enumerate(self._descend(training, loss, epochs, losses, rng), 1):
            history.record(network.scores)
            if stopping is None:
                best, kept = network, epoch
                continue
            losses.append(loss.mean(network.scores(stopping.X), stopping.targets, stopping.weight))
            if losses[-1] < least * (1 - _REAL_IMPROVEMENT):
                last_improvement = epoch
            if losses[-1] < least or epoch == 1:
                best, kept, least = network, epoch, losses[-1]
            if epoch - last_improvement == self.patience:
                break
        if stopping is not None and rows.deck.moments is not None and not out_of_time():
            # The stopping rows are the latest, and so the most like those to come.
            (again,) = deque(self._descend(rows, loss, kept, losses, rng), maxlen=1)
            best = best if out_of_time() else again
        return best, history, kept

    def _descend(
        self, rows: Rows, loss: Loss, epochs: int, losses: list[float], rng: np.random.Generator
    ) -> Iterator[Network]:
        """The network after each epoch. `losses` are the stopping rows', as far as known.

        The less noise there is, the less there is to overfit. So the default penalty follows the
        share of the loss that the network leaves unexplained, which is taken for half at first.
        """
        rows, widths = replace(rows, weight=rows.relative_weight()), self._widths(rows)
        constant = loss.best_constant(rows.targets, rows.weight)
        constant_loss = loss.mean(np.tile(constant, (len(rows), 1)), rows.targets, rows.weight)
        margin = None
        if self.loss in MARGIN_LOSSES:
            margin = Margin(self.margin, unit_weights=self.loss == "a-softmax")
            widths[-1] = max(widths[-1], 2)
        sample = rows.X[thinned(len(rows), _MEASURED_ROWS)]
        parameters = initial_parameters(widths, sample, constant, rng)

        full_penalty = min(_PENALTY_ROWS / len(rows), _MOST_PENALTY)
        penalty = full_penalty / 2 if self.penalty is None else self.penalty
        gradient = Backpropagation(parameters, widths, margin or loss, penalty, self.dropout, rng)
        rule, largest_batch = RULES[self.solver], 1024 if len(rows) > 200_000 else 512

        def gradient_of(numbers: np.ndarray) -> np.ndarray:
            found = gradient(rows.take(numbers))
            if loss.fits_amounts and not rule.adaptive:  # its size has no bound, so it is clipped
                found /= max(np.linalg.norm(found) / _LONGEST_GRADIENT, 1)
            return found

        averages = descend(
            parameters,
            gradient_of,
            rule.start(self.learning_rate or rule.network_rate, parameters),
            rows=len(rows),
            batch_size=self.batch_size or int(np.clip(len(rows) // 30, 32, largest_batch)),
            epochs=epochs,
            rng=rng,
        )
        for epoch, average in enumerate(averages):
            network = Network.view(average.copy(), widths)
            yield margin.for_prediction(network, len(constant)) if margin else network
            if self.penalty is None and losses and constant_loss:
                gradient.penalty = full_penalty * min(losses[epoch] / constant_loss, 1)

    def _widths(self, rows: Rows) -> list[int]:
        outputs = rows.targets.shape[1]
        usual = _LAYERS if outputs <= _FEW_OUTPUTS else _WIDER_LAYERS
        return [rows.X.shape[1], *(usual if self.layers is None else self.layers), outputs]

    def _own_loss(self, rows: Rows, loss: Loss) -> Loss:
        """Amounts may be fitted by another loss than the task's. Classes keep theirs to stop by."""
        allowed = ["auto", "logistic"]
        if loss.fits_amounts:
            allowed = ["auto", *(name for name, one in LOSSES.items() if one.fits_amounts)]
        elif isinstance(loss, Softmax) or rows.targets.shape[1] == 1:
            allowed = ["auto", "softmax", *MARGIN_LOSSES]
        require(self.loss in allowed, "loss", f"{' or '.join(allowed)} for this target", self.loss)
        return LOSSES.get(self.loss, loss) if loss.fits_amounts else loss

    def check_settings(self) -> None:
        super().check_settings()
        losses, margin = ["auto", *LOSSES, *MARGIN_LOSSES], self.margin
        require(self.loss in losses, "loss", f"one of {', '.join(losses)}", self.loss)
        require(margin >= 1 and margin % 1 == 0, "margin", "a whole number from 1", margin)
        require(all(w > 0 for w in self.layers or ()), "layers", "widths above 0", self.layers)
        if self.loss in MARGIN_LOSSES and self.layers is not None:
            require(len(self.layers) > 0, "layers", "at least one, for a margin", self.layers)
        require((self.patience or 0) >= 0, "patience", "0 or more", self.patience)
        require((self.penalty or 0) >= 0, "penalty", "0 or more", self.penalty)
        require(self.networks is None or self.networks > 0, "networks", "above 0", self.networks)
        require(0 <= self.dropout < 1, "dropout", "0 or more, and below 1", self.dropout)


@dataclass(eq=False, kw_only=True)
class MultilayerPerceptron(Classifier, Perceptron):
    """The network, for classes."""


@dataclass(eq=False, kw_only=True)
class MultilayerPerceptronRegressor(Regressor, Perceptron):
    """The network, for amounts."""
