"""The multilayer perceptron: linear layers with ReLU between them, and cross-entropy on top."""

from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Self

import numpy as np

from foldwise.models.base import Classifier, Fit, Rows
from foldwise.models.inner_split import deal
from foldwise.models.losses import (
    cross_entropy,
    cross_entropy_derivatives,
    loss_and_accuracy,
    prior_scores,
)
from foldwise.models.matrices import Matrix, by_row
from foldwise.models.solvers.descent import descend, history_of

_DEFAULT_RATES = {"sgd": 1.0, "momentum": 0.05, "adagrad": 0.02, "adam": 0.004}
_MEASURED_ROWS = 500
_REAL_IMPROVEMENT = 0.002


@dataclass(frozen=True)
class Network:
    weights: list[np.ndarray]
    biases: list[np.ndarray]

    @classmethod
    def view(cls, flat: np.ndarray, widths: list[int]) -> Self:
        """Layers that share memory with one flat array, so that a solver updates all at once."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(widths)]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        layers = list(map(np.reshape, np.split(flat, ends[:-1]), shapes))
        return cls([layer[:-1] for layer in layers], [layer[-1] for layer in layers])

    def forward(self, X: Matrix, masks: list[np.ndarray] | None = None) -> list[Matrix]:
        """The input, each hidden layer's output, and the scores. `masks` drop hidden units."""
        outputs = [X]
        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            output = outputs[-1] @ weights
            output += bias
            if layer < len(self.weights) - 1:
                np.maximum(output, 0, out=output)
                if masks:
                    output *= masks[layer]
            outputs.append(output)
        return outputs

    def backward(
        self, outputs: list[Matrix], slope: np.ndarray, keep: float, penalty: float, into: Self
    ) -> None:
        """The chain rule, from d loss / d scores back to every weight, with its L2 `penalty`."""
        for layer in reversed(range(len(self.weights))):
            np.multiply(penalty, self.weights[layer], out=into.weights[layer])
            into.weights[layer] += outputs[layer].T @ slope
            into.biases[layer][...] = slope.sum(axis=0)
            if layer:  # a unit that was off or dropped passes nothing back
                slope = (slope / keep) @ self.weights[layer].T
                slope *= outputs[layer] > 0

    def scores(self, X: Matrix) -> np.ndarray:
        return self.forward(X.astype(self.weights[0].dtype, copy=False))[-1]


@dataclass(eq=False, kw_only=True)
class MultilayerPerceptron(Classifier):
    """`layers` are the hidden widths. A tenth of the training rows is set aside, and training
    stops when their loss has not fallen for `patience` epochs; None trains on all for `epochs`.
    The L2 `penalty` is by default 20 / rows, and at most 0.01.
    """

    layers: tuple[int, ...] = (128, 64)
    solver: str = "adam"
    learning_rate: float | None = None
    batch_size: int | None = None
    epochs: int = 200
    patience: int | None = 3
    penalty: float | None = None
    dropout: float = 0.05
    seed: int = 0

    def _fit(self, X: Matrix, targets: np.ndarray, watched: Rows | None) -> Fit:
        rng = np.random.default_rng(self.seed)
        X = by_row(X.astype(np.float32, copy=False))
        held = deal(targets, 10, rng) == 0
        stopping = X[held], targets[held]
        if self.patience:
            X, targets = X[~held], targets[~held]
        sample = rng.permutation(len(targets))[:_MEASURED_ROWS]
        measured_rows = list(filter(None, [(X[sample], targets[sample]), watched]))

        widths = [X.shape[1], *self.layers, targets.shape[1]]
        parameters = _initial_parameters(widths, X[sample], prior_scores(targets), rng)
        slopes = np.empty_like(parameters)
        network, slope_layers = Network.view(parameters, widths), Network.view(slopes, widths)
        keep, rows = 1 - self.dropout, len(targets)
        penalty = min(20 / rows, 0.01) if self.penalty is None else self.penalty
        usual_size = int(np.clip(rows // 30, 32, 1024 if rows > 200_000 else 512))
        batch_size = min(self.batch_size or usual_size, rows)
        # Each batch reads a random window of these, which is far cheaper than drawing anew.
        draws = rng.random(2 * batch_size * max(self.layers, default=0) + 4096, np.float32)
        survivors = (draws < keep) / np.float32(keep)

        def mask(size: int, width: int) -> np.ndarray:
            start = rng.integers(len(survivors) - size * width)
            return survivors[start : start + size * width].reshape(size, width)

        def gradient(batch: Matrix, batch_targets: np.ndarray) -> np.ndarray:
            size = len(batch_targets)
            masks = [mask(size, width) for width in self.layers if self.dropout]
            outputs = network.forward(batch, masks)
            slope, _ = cross_entropy_derivatives(outputs[-1], batch_targets)
            network.backward(outputs, slope / size, keep, penalty, into=slope_layers)
            return slopes

        epochs = descend(
            parameters,
            gradient,
            X,
            targets,
            rule=self.solver,
            rate=self.learning_rate or _DEFAULT_RATES.get(self.solver, 0.0),
            batch_size=batch_size,
            rng=rng,
        )
        measured, best, least, last_improvement = [], parameters, np.inf, 0
        for epoch, average in enumerate(islice(epochs, self.epochs)):
            current = Network.view(average, widths)
            measured.append([_measure(current, part) for part in measured_rows])
            loss = _measure(current, stopping)[0] if self.patience else -epoch
            if loss < least * (1 - _REAL_IMPROVEMENT):
                last_improvement = epoch
            if loss < least:
                best, least = average.copy(), loss
            if self.patience and epoch - last_improvement >= self.patience:
                break
        return Fit(Network.view(best, widths), history_of(measured))


def _measure(network: Network, rows: Rows) -> np.ndarray:
    return loss_and_accuracy(cross_entropy, network.scores(rows[0]), rows[1])


def _initial_parameters(
    widths: list[int], X: Matrix, prior: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Random weights, scaled so that a signal neither grows nor fades from layer to layer."""
    size = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
    parameters = rng.standard_normal(size, np.float32)
    network = Network.view(parameters, widths)
    # Sparse inputs carry less than their count suggests, so the first layer's are measured.
    energies = [max(float((X**2).sum()) / X.shape[0], 1) * 4, *(w / 2 for w in widths[1:-1])]
    for weights, bias, energy in zip(network.weights, network.biases, energies, strict=True):
        weights /= energy**0.5
        bias[:] = 0
    network.biases[-1][:] = prior
    return parameters
