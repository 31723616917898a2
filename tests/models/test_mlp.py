from itertools import pairwise

import numpy as np
import pytest
from models.samples import exclusive_or, finite_differences, problem
from scipy import sparse

from foldwise.models.losses import cross_entropy, targets_of
from foldwise.models.mlp import MultilayerPerceptron, Network


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("keep", [1.0, 0.7])
@pytest.mark.parametrize("classes", [2, 3])
def test_backpropagation_matches_finite_differences(classes, keep, store):
    X, y = problem(classes, rows=15)
    X, targets, rng = store(X), targets_of(y, classes), np.random.default_rng(0)
    widths = [6, 5, 4, targets.shape[1]]
    point = rng.normal(size=sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths)))
    masks = [(rng.random((15, width)) < keep) / keep for width in widths[1:-1]]

    def loss(flat):
        network = Network.view(flat, widths)
        squares = sum((weights**2).sum() for weights in network.weights)
        return cross_entropy(network.forward(X, masks)[-1], targets)[0].sum() + 0.3 / 2 * squares

    network, gradient = Network.view(point, widths), np.empty_like(point)
    outputs = network.forward(X, masks)
    slope = cross_entropy(outputs[-1], targets)[1]
    network.backward(outputs, slope, keep, 0.3, into=Network.view(gradient, widths))
    assert gradient == pytest.approx(finite_differences(loss, point), abs=1e-6)


@pytest.mark.parametrize("solver", ["adam", "momentum"])
def test_it_learns_what_no_line_can(solver):
    model = MultilayerPerceptron(solver=solver, epochs=30).fit(*exclusive_or(600))
    assert model.score(*exclusive_or(500, seed=1)) > 0.92


def test_the_layers_are_those_asked_for():
    X, y = np.random.default_rng(0).random((40, 784)), np.arange(40) % 10
    model = MultilayerPerceptron(layers=(512, 256, 128, 64), epochs=1).fit(X, y)
    shapes = [weights.shape for weights in model.scorer_.weights]
    assert shapes == list(pairwise([784, 512, 256, 128, 64, 10]))


def test_it_stops_early_on_noise_unless_told_not_to():
    X, _ = problem(features=30)
    y = np.random.default_rng(1).integers(2, size=len(X))
    stopped, unstopped = (
        MultilayerPerceptron(epochs=40, patience=patience).fit(X, y) for patience in (3, None)
    )
    assert len(stopped.history_["training_loss"]) < len(unstopped.history_["training_loss"]) == 40
    assert stopped.score(X, y) < unstopped.score(X, y)
