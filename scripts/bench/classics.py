"""Linear models on a9a; the network and softmax regression on 5,000 MNIST digits."""

from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn.neural_network import MLPClassifier

from foldwise.models.mlp import MultilayerPerceptron
from foldwise.training.crossval import LOG_LOSS, cross_validate
from foldwise.training.recipes import line_up

from . import quality
from .contests import held_out
from .logistic_peers import sklearn_path
from .timing import race, side_by_side, timed

OUR_NETWORKS = {"defaults": {}, "8 epochs": {"patience": None, "epochs": 8}}
PENALTIES = tuple(np.geomspace(1, 1e-4, 12))
# Its defaults, and the two changes that help it most.
NETWORKS = [
    {},
    {"learning_rate_init": 0.003},
    {"learning_rate_init": 0.003, "early_stopping": True},
]


def rows(folders):
    for folder in folders:
        if folder.name == "a9a":
            *split, y_test = next(held_out(folder))
            for model in ("logistic", "svm"):
                seconds, predicted = timed(partial(quality.ours, *split, model=(model,)))
                note = f"accuracy on a9a.t {np.mean(predicted.argmax(axis=1) == y_test):.4f}"
                yield race(f"a9a, --model {model}", seconds, "", None, note)
        if folder.name == "mnist-5k":
            splits = list(held_out(folder))
            for layers in ((256, 128), (512, 256, 128, 64)):
                yield from _networks(splits, layers)
            yield from _softmax(*splits[0][:2])


def _networks(splits, layers):
    def accuracy(make):
        def one(seed):
            train, y, test, y_test = splits[seed % len(splits)]
            X, X_test = (np.float32(part.numbers / 255) for part in (train, test))
            return make(seed).fit(X, y).score(X_test, y_test)

        return np.mean(side_by_side(one, range(4)))

    def measure(make, seed_name):
        return timed(lambda: accuracy(lambda seed: make(**{seed_name: seed})))

    ours = {
        name: measure(partial(MultilayerPerceptron, layers=layers, **settings), "seed")
        for name, settings in OUR_NETWORKS.items()
    }
    for settings in NETWORKS:
        seconds, theirs = measure(partial(MLPClassifier, layers, **settings), "random_state")
        peer = " ".join(["MLPClassifier", *(f"{key}={value}" for key, value in settings.items())])
        name = "8 epochs" if settings else "defaults"
        task = f"mnist-5k, four {'-'.join(map(str, layers))} networks, {name}"
        note = f"accuracy: ours {ours[name][1]:.4f}, the peer's {theirs:.4f}"
        yield race(task, ours[name][0], peer, seconds, note)


def _softmax(table, y):
    study = quality.study_of(table, y, model=("logistic",), features="plain", penalty=PENALTIES)
    recipes = line_up(table, study.settings)
    ours, (model,) = timed(lambda: cross_validate(study, recipes, final=False))

    def fold(solver, split):
        X, held = table.numbers[split.training], table.numbers[split.validation]
        mean, deviation = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), np.inf)
        path = sklearn_path(
            np.float32((X - mean) / deviation), y[split.training], PENALTIES, 1e-4, solver
        )
        scores = ((held - mean) / deviation @ weights + intercept for weights, intercept in path)
        return [LOG_LOSS(y[split.validation], softmax(one, axis=1)) for one in scores]

    for solver in ("lbfgs", "newton-cg"):
        seconds, losses = timed(partial(side_by_side, partial(fold, solver), study.splits))
        own, theirs = model.validation[:, 0].min(), np.mean(losses, axis=0).min()
        note = f"best log loss: ours {own:.4f}, the peer's {theirs:.4f}"
        yield race("mnist-5k, softmax, 5 folds x 12", ours, f"scikit-learn {solver}", seconds, note)
