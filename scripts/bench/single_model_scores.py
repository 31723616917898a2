"""Remake single_model_scores.csv: tuned LightGBM, a random forest and a linear model.

    python -m scripts.bench.single_model_scores FOLDER_OF_CONTESTS NAME ...

They get foldwise's typed columns, and the target transform and decision rule that suit the metric.
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model
from sklearn.model_selection import KFold, cross_val_predict

from . import peers
from .contests import load
from .decision_rules import decided, is_regression, on_training_scale
from .held_out import CONTESTS, error, split
from .quality import SINGLE_MODELS
from .timing import CORES, side_by_side

FOLDS = KFold(5, shuffle=True, random_state=0)
# Leaves, least rows in a leaf, share of columns, L2, smoothing of categories.
GRID = [(4, 10, 0.5, 1, 10), (16, 20, 0.5, 5, 10), (31, 20, 0.25, 10, 50), (63, 10, 0.5, 1, 100)]
NAMES = ("num_leaves", "min_child_samples", "colsample_bytree", "reg_lambda", "cat_smooth")


def tuned_lightgbm(metric, X, y):
    """The best of the grid, stopping early on one fold, or on five if the data is small."""
    kind = lightgbm.LGBMRegressor if is_regression(metric) else lightgbm.LGBMClassifier
    shared = {"learning_rate": 0.04, "subsample": 0.8, "subsample_freq": 1, "verbose": -1}
    shared |= {"n_jobs": 1, "objective": "l1" if metric == "mae" else None}
    folds = list(FOLDS.split(X))[: 5 if len(y) < 5000 else 1]

    def tried(values):
        settings, results = shared | dict(zip(NAMES, values, strict=True)), []
        for kept, held in folds:
            stop = lightgbm.early_stopping(50, verbose=False)
            model = kind(n_estimators=3000, **settings)
            model.fit(X.iloc[kept], y[kept], eval_set=[(X.iloc[held], y[held])], callbacks=[stop])
            results.append([*model.best_score_["valid_0"].values(), model.best_iteration_])
        loss, rounds = np.mean(results, axis=0)
        return loss, kind(n_estimators=int(rounds) + 1, **settings)

    return min(side_by_side(tried, GRID), key=lambda trial: trial[0])[1]


def random_forest(metric, X, y):
    if is_regression(metric):
        return ensemble.RandomForestRegressor(
            200, min_samples_leaf=3, max_features=0.33, n_jobs=CORES
        )
    return ensemble.RandomForestClassifier(200, min_samples_leaf=3, n_jobs=CORES)


def linear(metric, X, y):
    if is_regression(metric):
        return linear_model.RidgeCV(np.geomspace(0.01, 1e4, 13), cv=FOLDS)
    costs = np.geomspace(1e-3, 10, 9)
    return linear_model.LogisticRegressionCV(
        Cs=costs, cv=FOLDS, scoring="neg_log_loss", max_iter=300
    )


def measure(folder):
    contest, (train, test) = CONTESTS[folder.name], split(folder)
    metric, held = contest.metric, test.drop(columns=contest.targets)
    typed = load(train, {"test": held}, metric=metric, target=contest.targets)
    frames = [peers.frame(table) for table in (typed.train, typed.test)]
    codes = [
        frame.apply(lambda own: own.cat.codes if own.dtype == "category" else own)
        for frame in frames
    ]
    inputs = {
        tuned_lightgbm: frames,
        random_forest: codes,
        linear: peers.one_hot(typed.train, typed.test),
    }
    errors = {make.__name__: [] for make in inputs}
    for target in contest.targets:
        y = on_training_scale(metric, train[target].to_numpy())
        for make, (X, X_test) in inputs.items():
            model = make(metric, X, y)
            if "random_state" in model.get_params():
                model.set_params(random_state=0)
            out_of_fold = cross_val_predict(model, X, y, cv=FOLDS) if metric == "kappa" else None
            model.fit(X, y)
            raw = model.predict(X_test) if is_regression(metric) else model.predict_proba(X_test)
            answers = decided(metric, train[target], raw, out_of_fold)
            errors[make.__name__].append(error(metric, test[target], answers))
    return {name: round(np.mean(own), 6) for name, own in errors.items()}


if __name__ == "__main__":
    scores = (
        pd.read_csv(SINGLE_MODELS, index_col=0).to_dict("index") if SINGLE_MODELS.exists() else {}
    )
    for name in sys.argv[2:]:
        scores[name] = measure(Path(sys.argv[1], name))
        pd.DataFrame.from_dict(scores, "index").to_csv(SINGLE_MODELS, index_label="contest")
