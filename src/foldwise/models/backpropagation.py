"""The gradient of a network's penalised loss on a batch of rows."""

import numpy as np

from foldwise.models.losses import Loss
from foldwise.models.margins import Margin
from foldwise.models.model import Rows
from foldwise.models.network import Network

# Each row picks one of this many dropout masks a layer. Drawing afresh would be a tenth slower.
_MASKS = 2048


class Backpropagation:
    """Call it with a batch for the gradient at `parameters`, which a solver changes in place.

    The objective is the mean loss plus penalty / 2 * |weights|^2. Dropout silences each hidden
    unit at random, and scales the others up to make up for it (Srivastava et al. 2014).
    """

    def __init__(
        self,
        parameters: np.ndarray,
        widths: list[int],
        loss: Loss | Margin,
        penalty: float,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self.network = Network.view(parameters, widths)
        self.loss, self.penalty, self.keep, self.rng = loss, penalty, 1 - dropout, rng
        self.gradient = np.zeros_like(parameters)
        self.by_layer = Network.view(self.gradient, widths)
        self.masks = [
            (rng.random((_MASKS, width), np.float32) < self.keep) / np.float32(self.keep)
            for width in (widths[1:-1] if dropout else [])
        ]
        self.steps = 0

    def __call__(self, batch: Rows) -> np.ndarray:
        self.steps += 1
        weights, by_layer = self.network.weights, self.by_layer
        picked = self.rng.integers(_MASKS, size=(len(self.masks), len(batch)))
        masks = [masks[rows] for masks, rows in zip(self.masks, picked, strict=True)]
        outputs = self.network.forward(batch.X, masks)
        weight = np.ones(len(batch), batch.X.dtype) if batch.weight is None else batch.weight
        share = weight[:, None] / len(batch)

        # `gradient` is in a layer's outputs, before their ReLU. The chain rule takes it back.
        last = len(weights) - 1
        if isinstance(self.loss, Margin):
            targets = batch.targets
            targets = np.hstack([1 - targets, targets]) if targets.shape[1] == 1 else targets
            _, by_hidden, by_weights = self.loss.value_and_gradients(
                outputs[last], weights[last], targets, share, self.steps
            )
            by_layer.weights[last][...] = by_weights + self.penalty * weights[last]
            gradient, last = by_hidden / self.keep * (outputs[last] > 0), last - 1
        else:
            gradient = share * self.loss.gradient_and_hessian(outputs[-1], batch.targets)[0]
        for layer in range(last, -1, -1):
            np.multiply(self.penalty, weights[layer], out=by_layer.weights[layer])
            by_layer.weights[layer] += outputs[layer].T @ gradient
            by_layer.biases[layer][...] = gradient.sum(axis=0)
            if layer:  # a unit that was off or dropped passes nothing back
                gradient = (gradient / self.keep) @ weights[layer].T
                gradient *= outputs[layer] > 0
        return self.gradient
