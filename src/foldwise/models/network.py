"""A network's layers, and the forward pass through them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from foldwise.models.matrices import Matrix


@dataclass(frozen=True)
class Network:
    """Linear layers with ReLU between them. `weights` are (inputs, outputs) each."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]

    @classmethod
    def view(cls, flat: np.ndarray, widths: list[int]) -> Self:
        """Layers that share memory with one flat array, so that a solver updates all at once."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(widths)]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        layers = list(map(np.reshape, np.split(flat, ends[:-1]), shapes))
        return cls([layer[:-1] for layer in layers], [layer[-1] for layer in layers])

    @classmethod
    def average(cls, networks: list[Self]) -> Self:
        """One wide network that holds these side by side, and gives the mean of their scores."""
        count, (inputs, _) = len(networks), networks[0].weights[0].shape
        weights = [block_diag(*layer) for layer in zip(*(n.weights for n in networks), strict=True)]
        biases = [np.hstack(layer) for layer in zip(*(n.biases for n in networks), strict=True)]
        weights[0] = weights[0].reshape(count, inputs, len(biases[0])).sum(axis=0)  # one input
        weights[-1] = np.mean(np.hsplit(weights[-1], count), axis=0)
        biases[-1] = np.mean(np.hsplit(biases[-1], count), axis=0)
        return cls(weights, biases)

    def astype(self, dtype: np.dtype) -> Self:
        return type(self)(
            [one.astype(dtype) for one in self.weights], [one.astype(dtype) for one in self.biases]
        )

    def scores(self, X: Matrix) -> np.ndarray:
        return self.forward(X.astype(self.weights[0].dtype, copy=False))[-1]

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


def parameter_count(widths: list[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def initial_parameters(
    widths: list[int], X: Matrix, constant: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Random weights, scaled so that a signal neither grows nor fades from layer to layer (He et
    al. 2015), and last biases that predict the best `constant`. `X` is a sample of the rows.
    """
    parameters = rng.standard_normal(parameter_count(widths), np.float32)
    network = Network.view(parameters, widths)
    # Sparse inputs carry less than their count suggests, so the first layer's are measured. It
    # starts at half size, which leaves less noise to unlearn. A ReLU passes half of the energy.
    energies = [max(float((X**2).sum()) / X.shape[0], 1) * 4, *(w / 2 for w in widths[1:-1])]
    for weights, bias, energy in zip(network.weights, network.biases, energies, strict=True):
        weights /= energy**0.5
        bias[:] = 0
    network.biases[-1][:] = constant
    return parameters
