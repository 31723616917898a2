"""Boosted trees against LightGBM: the time to reach one error on held rows, on one thread.

Each library tries two settings at two learning rates. The target is the lowest error that both
reach, plus 0.2%. A setting's rounds are then fixed at the first that reaches it, and the quickest
setting counts. A time covers binning, fitting and predicting.
"""

from functools import partial

import lightgbm
import numpy as np
from threadpoolctl import threadpool_limits

from foldwise.models.losses import Absolute, Logistic, Squared
from foldwise.models.trees.binning import Binning
from foldwise.models.trees.boosting import Boosting
from foldwise.models.trees.defaults import suited_settings
from foldwise.models.trees.rounds import Booster, Problem

from . import arrays
from .timing import race, timed

CONTESTS = ("census", "abalone-s4e4", "bike-sharing", "house-prices", "melbourne")
SLACK = 1.002
RATES = (0.05, 0.12)
PATIENCE, MOST_ROUNDS = 60, 1500
OBJECTIVES = {Logistic(): "binary", Squared(): "l2", Absolute(): "l1"}
LIGHTGBM = (
    {"num_leaves": 20, "feature_fraction": 0.35, "lambda_l2": 5, "max_cat_threshold": 8},
    {"num_leaves": 64, "feature_fraction": 0.5, "lambda_l2": 5, "cat_smooth": 50},
)


class Ours:
    def __init__(self, data):
        self.data = data
        self.suited = suited_settings(*data.X.shape, 1, data.loss) | {"bags": 1}

    def grid(self):
        for rate in RATES:
            usual = self.suited | {"learning_rate": self.suited["learning_rate"] * rate / RATES[0]}
            yield from (usual, usual | {"depth": usual["depth"] + 1, "row_share": 0.4})

    def predict(self, settings, rounds):
        settings = settings | {"rounds": rounds, "patience": None}
        model = Boosting(categorical=self.data.categorical, **settings)
        return model.train(self.data.rows(), self.data.loss).scorer.scores(self.data.X_held)

    def curve(self, settings):
        """The held rows ride along in the booster, which only scores them."""
        data, model = self.data, Boosting(**settings)
        binning = Binning.fit(data.X, data.categorical, model.max_bins)
        bins, y = binning.apply(np.vstack([data.X, data.X_held])), np.append(data.y, data.y_held)
        both = arrays.Arrays(bins, y, None, None, data.categorical, data.loss).rows()
        base = data.loss.best_constant(data.rows().targets).astype(np.float32)
        held, rng = np.arange(len(y)) >= len(data.y), np.random.default_rng(model.seed)
        booster, errors = Booster(model, Problem(both, binning, data.loss, base), held, rng), []
        while len(errors) < MOST_ROUNDS and np.argmin([np.inf, *errors]) > len(errors) - PATIENCE:
            booster.add_round()
            errors.append(data.error(booster.scores[0, len(data.y) :]))
        return np.array(errors)


class LightGBM:
    def __init__(self, data):
        self.data = data

    def grid(self):
        common = {"objective": OBJECTIVES[self.data.loss], "verbose": -1, "num_threads": 1}
        return [common | one | {"learning_rate": rate} for one in LIGHTGBM for rate in RATES]

    def predict(self, settings, rounds):
        model = lightgbm.train(settings, self._dataset(), rounds)
        return model.predict(self.data.X_held, raw_score=True, num_threads=1)

    def curve(self, settings):
        dataset, log = self._dataset(), {}
        metric = {"binary": "binary_logloss", "l2": "rmse", "l1": "l1"}[settings["objective"]]
        lightgbm.train(
            settings | {"metric": metric},
            dataset,
            MOST_ROUNDS,
            valid_sets=[dataset.create_valid(self.data.X_held, self.data.y_held)],
            callbacks=[
                lightgbm.record_evaluation(log),
                lightgbm.early_stopping(PATIENCE, verbose=False),
            ],
        )
        return np.array(log["valid_0"][metric])

    def _dataset(self):
        categorical = list(self.data.categorical)
        return lightgbm.Dataset(self.data.X, self.data.y, categorical_feature=categorical)


def rows(contests):
    for name, data in arrays.named(contests, CONTESTS):
        with threadpool_limits(1):
            sides = Ours(data), LightGBM(data)
            curves = [[(one, side.curve(one)) for one in side.grid()] for side in sides]
            lowest = [min(curve.min() for _, curve in own) for own in curves]
            target = max(lowest) * SLACK
            ours, theirs = map(partial(_quickest, target), sides, curves)
        note = f"lowest error: ours {lowest[0]:.4f}, the peer's {lowest[1]:.4f}"
        yield race(
            f"{name}, {OBJECTIVES[data.loss]} to {target:.4f}", ours, "LightGBM", theirs, note
        )


def _quickest(target, side, curves):
    return min(
        timed(
            partial(side.predict, settings, int(np.argmax(curve <= target)) + 1), budget=0, most=2
        )[0]
        for settings, curve in curves
        if curve.min() <= target
    )
