from itertools import pairwise

import numpy as np
import pytest
from models.samples import amounts, exclusive_or, finite_differences, problem, rows_of
from scipy import sparse

from foldwise.models import MultilayerPerceptron, MultilayerPerceptronRegressor
from foldwise.models.backpropagation import Backpropagation
from foldwise.models.losses import LOSSES, Logistic, Softmax, Squared
from foldwise.models.margins import MARGIN_LOSSES, Margin
from foldwise.models.mlp import Perceptron
from foldwise.models.network import Network, parameter_count
from foldwise.models.solvers.descent import RULES

WIDTHS = [6, 5, 4, 3]
POINT = np.random.default_rng(0).normal(size=parameter_count(WIDTHS))
WEIGHT = np.linspace(0.2, 1.8, 15)


def penalty_of(network):
    return 0.3 / 2 * sum((weights**2).sum() for weights in network.weights)


def backpropagation(loss, dropout):
    """With one mask a layer for every row, so that the objective is a fixed function."""
    gradient_of = Backpropagation(POINT, WIDTHS, loss, 0.3, dropout, np.random.default_rng(3))
    for masks in gradient_of.masks:
        masks[:] = masks[0]
        assert masks[0].any() and not masks[0].all()
    return gradient_of, [masks[0] for masks in gradient_of.masks]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dropout", [0, 0.5])
@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_backpropagation_matches_finite_differences(loss, dropout, store):
    X, y = problem(3, rows=15)
    rows, (gradient_of, masks) = rows_of(store(X), y, WEIGHT), backpropagation(loss, dropout)

    def objective(flat):
        network = Network.view(flat, WIDTHS)
        return loss.mean(network.forward(X, masks)[-1], rows.targets, WEIGHT) + penalty_of(network)

    assert gradient_of(rows) == pytest.approx(finite_differences(objective, POINT), abs=1e-6)


@pytest.mark.parametrize("unit_weights", [False, True])
@pytest.mark.parametrize("m", [1, 2, 3, 4])
def test_margin_gradients_match_finite_differences_of_the_formula(m, unit_weights):
    X, y = problem(3, rows=15)
    rows, (gradient_of, _) = rows_of(X, y, WEIGHT), backpropagation(Margin(m, unit_weights), 0)
    gradient_of.steps = 1000

    def objective(flat):
        network = Network.view(flat, WIDTHS)
        x, w = network.forward(X)[-2], network.weights[-1]
        w = w / np.linalg.norm(w, axis=0) if unit_weights else w
        scores, true = x @ w, (np.arange(15), y)
        lengths = np.linalg.norm(x, axis=1) * np.linalg.norm(w, axis=0)[y]
        angle = np.arccos(scores[true] / np.maximum(lengths, 1e-12))
        k = m * angle // np.pi
        scores[true] = (5 * scores[true] + lengths * ((-1) ** k * np.cos(m * angle) - 2 * k)) / 6
        return Softmax().mean(scores, rows.targets, WEIGHT) + penalty_of(network)

    assert gradient_of(rows) == pytest.approx(finite_differences(objective, POINT), abs=1e-5)


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "momentum"}, *({"loss": name} for name in MARGIN_LOSSES)], ids=str
)
def test_it_learns_what_no_line_can(settings):
    model = MultilayerPerceptron(epochs=30, networks=1, **settings).fit(*exclusive_or(600))
    assert model.score(*exclusive_or(500, seed=1)) > 0.92


def test_a_margin_draws_rows_nearer_in_angle_to_their_class():
    X, y = problem(3)
    X += 3 * np.eye(3, 6)[y]

    def mean_cosine(margin):
        model = MultilayerPerceptron(loss="a-softmax", margin=margin, networks=1, patience=None)
        *_, hidden, scores = model.set_params(epochs=30).fit(X, y).scorer_.forward(X)
        return np.mean(scores[np.arange(len(y)), y] / np.linalg.norm(hidden, axis=1))

    assert mean_cosine(4) > mean_cosine(1) + 0.03


@pytest.mark.parametrize(
    ("name", "loss"), [("l-softmax", Squared()), ("a-softmax", Logistic()), ("squared", Softmax())]
)
def test_a_loss_that_does_not_suit_the_target_is_refused(name, loss):
    with pytest.raises(ValueError, match=f"for this target, not '{name}'"):
        Perceptron(loss=name).train(rows_of(*problem(3)), loss)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_it_fits_a_curved_amount_in_any_units(loss):
    X, _ = exclusive_or(1000)
    y = 5e6 + 1e4 * X[:, 0] * X[:, 1]
    model = MultilayerPerceptronRegressor(loss=loss, networks=1, epochs=30).fit(X[:700], y[:700])
    assert model.score(X[700:], y[700:]) > 0.98


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_fits_an_amount_at_its_default_rate(rule):
    X, y = amounts(rows=600)
    X = np.tile(X, 10)
    model = MultilayerPerceptronRegressor(solver=rule, networks=1, epochs=20).fit(X, y)
    assert model.score(X, y) > 0.85


def test_the_layers_are_those_asked_for():
    X, y = np.random.default_rng(0).random((40, 784)), np.arange(40) % 10
    model = MultilayerPerceptron(layers=(512, 256, 128, 64), epochs=1, networks=1).fit(X, y)
    shapes = [weights.shape for weights in model.scorer_.weights]
    assert shapes == list(pairwise([784, 512, 256, 128, 64, 10]))


@pytest.mark.parametrize("widths", [[6, 2], [6, 5, 1], WIDTHS])
def test_an_average_of_networks_gives_the_mean_of_their_scores(widths):
    X, rng = problem()[0], np.random.default_rng(0)
    networks = [
        Network.view(flat, widths) for flat in rng.normal(size=(3, parameter_count(widths)))
    ]
    expected = np.mean([network.scores(X) for network in networks], axis=0)
    assert Network.average(networks).scores(X) == pytest.approx(expected)


def test_it_stops_early_on_noise_unless_told_not_to():
    X, _ = problem(features=30)
    rows = rows_of(X, np.random.default_rng(1).integers(2, size=len(X)))
    stopped, unstopped = (
        Perceptron(epochs=40, patience=patience, networks=1).train(rows, Logistic())
        for patience in (3, None)
    )
    assert stopped.kept <= len(stopped.history["training_loss"]) < 20
    assert unstopped.kept == len(unstopped.history["training_loss"]) == 40
    kept_accuracy = stopped.history["training_accuracy"][stopped.kept - 1]
    assert kept_accuracy < unstopped.history["training_accuracy"][-1]


def test_it_learns_from_the_latest_rows_although_it_stops_on_them():
    X, y = amounts(rows=1000)
    X[:, 0] = np.arange(1000) >= 900
    y += X[:, :1]
    rows = rows_of(X, y, moments=np.arange(1000))
    network = Perceptron(networks=1).train(rows, Squared()).scorer
    assert abs((y - network.scores(X))[900:].mean()) < 0.25
