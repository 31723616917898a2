"""The network and softmax regression on 5,000 MNIST digits, against scikit-learn."""

import warnings
from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from foldwise.models import MultilayerPerceptron
from foldwise.pipeline import study_of
from foldwise.training.crossval import cross_validate
from foldwise.training.line_up import line_up

from .contests import load
from .timing import race, side_by_side, timed

LAYERS = (256, 128)
SEEDS = 4
PENALTIES = tuple(np.geomspace(1, 1e-4, 12))
# Our settings and the peer's: the defaults, and the quickest that lose little accuracy.
NETWORKS = {
    "defaults": ({}, {}),
    "quick": (
        {"patience": None, "epochs": 8},
        {"learning_rate_init": 0.003, "early_stopping": True},
    ),
}


def digits(folders, **options):
    """A study of the digits, if they are among the folders."""
    for folder in folders:
        if folder.name == "mnist-5k":
            yield study_of(load(folder, metric="logloss", **options))


def held_out_scores(study, make):
    """Mean accuracy and log loss of `make(seed)`, each seed on another fold."""
    X, y = np.float32(study.table.numbers / 255), study.y

    def one(seed):
        kept, held = study.splits[seed].training, study.splits[seed].validation
        p = make(seed).fit(X[kept], y[kept]).predict_proba(X[held])
        return np.mean(p.argmax(axis=1) == y[held]), log_loss(y[held], p)

    return np.mean(side_by_side(one, range(SEEDS)), axis=0)


def network(seed, **settings):
    return MultilayerPerceptron(layers=LAYERS, networks=1, seed=seed, **settings)


def rows(folders):
    warnings.simplefilter("ignore")
    for study in digits(folders, model=("logistic",), features="plain", penalty=PENALTIES):
        for name, (own, given) in NETWORKS.items():
            (ours, (accuracy, _)), (theirs, (peer_accuracy, _)) = (
                timed(partial(held_out_scores, study, make), most=1)
                for make in (partial(network, **own), partial(_peer_network, **given))
            )
            note = f"accuracy: ours {accuracy:.4f}, the peer's {peer_accuracy:.4f}"
            yield race(f"mnist-5k, four networks, {name}", ours, "MLPClassifier", theirs, note)
        yield _softmax(study)


def _peer_network(seed, **settings):
    return MLPClassifier(LAYERS, random_state=seed, **settings)


def _peer_path(X, y):
    """Returns (weights, intercept) for each penalty."""
    model = LogisticRegression(solver="lbfgs", warm_start=True, tol=1e-4, max_iter=2000)
    path = []
    for penalty in PENALTIES:
        model.set_params(C=1 / (penalty * len(y))).fit(X, y)
        path.append((model.coef_.T.copy(), model.intercept_.copy()))
    return path


def _softmax(study):
    ours, (model,) = timed(lambda: cross_validate(study, line_up(study)))

    def fold(split):
        X, held = study.table.numbers[split.training], study.table.numbers[split.validation]
        mean, deviation = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), np.inf)
        scaled = np.float32((X - mean) / deviation)
        path = _peer_path(scaled, study.y[split.training])
        scores = ((held - mean) / deviation @ weights + intercept for weights, intercept in path)
        return [log_loss(study.y[split.validation], softmax(one, axis=1)) for one in scores]

    seconds, losses = timed(partial(side_by_side, fold, study.splits))
    own, theirs = model.validation[:, 0].min(), np.mean(losses, axis=0).min()
    note = f"best log loss: ours {own:.4f}, the peer's {theirs:.4f}"
    return race("mnist-5k, softmax, 5 folds x 12", ours, "scikit-learn lbfgs", seconds, note)
