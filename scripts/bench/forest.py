"""The forest against scikit-learn's, on one thread, with the same trees, columns and leaf size.

A time covers fitting and predicting, and ours also binning and calibration. The error is the root
mean square of the trees' mean on held rows, before any calibration: for classes, of their shares.
"""

from functools import partial

import numpy as np
from sklearn import ensemble
from threadpoolctl import threadpool_limits

from foldwise.models.trees.forest import Forest

from . import arrays
from .timing import race, timed

# A contest's number of trees; the larger ones get fewer, to keep the race short.
CONTESTS = {"census": 30, "otto": 20, "obesity-s4e2": 60, "abalone-s4e4": 30, "bike-sharing": 100}
PEERS = {"random": "ExtraTrees", "best": "RandomForest"}


def rows(contests):
    for name, data in arrays.named(contests, CONTESTS):
        for cuts, peer in PEERS.items():
            model = Forest(
                trees=CONTESTS[name],
                cuts=cuts,
                min_split=5 if data.loss.fits_amounts else 2,
                categorical=data.categorical,
            )
            with threadpool_limits(1):
                ours, our_means = timed(partial(_ours, data, model), budget=0, most=2)
                theirs, their_means = timed(partial(_theirs, data, model), most=1)
            errors = _error(data, our_means), _error(data, their_means)
            note = "error: ours {:.4f}, the peer's {:.4f}".format(*errors)
            yield race(f"{name}, {model.trees} trees", ours, f"scikit-learn {peer}", theirs, note)


def _ours(data, model):
    return model.train(data.rows(), data.loss).scorer.trees.scores(data.X_held)


def _theirs(data, model):
    kind = PEERS[model.cuts] + ("Regressor" if data.loss.fits_amounts else "Classifier")
    peer = getattr(ensemble, kind)(
        model.trees,
        max_features=max(round(model.column_share * data.X.shape[1]), 1),
        min_samples_split=model.min_split,
        random_state=0,
    ).fit(data.X, data.y)
    if data.loss.fits_amounts:
        return peer.predict(data.X_held)[:, None]
    shares = peer.predict_proba(data.X_held)
    return shares[:, 1:] if shares.shape[1] == 2 else shares


def _error(data, means):
    return float(np.sqrt(((means - data.targets(data.y_held)) ** 2).sum(axis=1).mean()))
