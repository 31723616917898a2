"""The peers' models, given the same typed columns as ours."""

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Leaves, least rows in a leaf, share of columns, L2, smoothing of categories.
LIGHTGBM_GRID = [
    (4, 10, 0.5, 1, 10),
    (8, 20, 0.3, 5, 50),
    (16, 20, 0.5, 5, 10),
    (31, 20, 0.25, 10, 50),
    (63, 10, 0.5, 1, 100),
    (127, 5, 0.25, 5, 10),
]


def frame(table):
    """A table as the boosters like it: categories marked as such."""
    if sparse.issparse(table.numbers):
        return pd.DataFrame(table.numbers.toarray()).add_prefix("n")
    categories = {
        f"c{index}": pd.Categorical.from_codes(table.codes[:, index], range(len(levels)))
        for index, levels in enumerate(table.columns.levels)
    }
    numbers = pd.DataFrame(table.numbers).add_prefix("n")
    return pd.concat([numbers, pd.DataFrame(categories, index=numbers.index)], axis=1)


def one_hot(train, test):
    """Scaled numbers and plain indicators, fitted on `train`."""
    parts = []
    if sparse.issparse(train.numbers):
        parts.append([train.numbers, test.numbers])
    elif train.numbers.shape[1]:
        scaler = StandardScaler().fit(train.numbers)
        parts.append([np.nan_to_num(scaler.transform(part.numbers)) for part in (train, test)])
    if train.codes.shape[1]:
        encoder = OneHotEncoder(handle_unknown="ignore").fit(train.codes)
        parts.append([encoder.transform(part.codes) for part in (train, test)])
    return [
        side[0] if len(side) == 1 else sparse.hstack(side, "csr")
        for side in zip(*parts, strict=True)
    ]


def inner_folds(y):
    """Five folds for small data, and one of them for large."""
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y))
    return folds if len(y) * (y.max() + 1) < 15_000 else folds[:1]


def logistic(train, y, test):
    X, X_test = one_hot(train, test)
    costs = np.geomspace(1e-3, 100, 11)
    losses = np.zeros(len(costs))
    for kept, held in inner_folds(y):
        model = LogisticRegression(solver="newton-cg", warm_start=True)
        for index, cost in enumerate(costs):
            model.set_params(C=cost).fit(X[kept], y[kept])
            losses[index] += log_loss(y[held], model.predict_proba(X[held]))
    best = LogisticRegression(solver="newton-cg", C=costs[losses.argmin()])
    return best.fit(X, y).predict_proba(X_test)


def default_lightgbm(train, y, test):
    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1)
    return model.fit(frame(train), y).predict_proba(frame(test))


def tuned_lightgbm(train, y, test):
    """The best of the grid, with its rounds found by early stopping, refitted on all rows."""
    X, trials = frame(train), []
    for leaves, rows, columns, l2, smoothing in LIGHTGBM_GRID:
        settings = {
            **lightgbm_objective(y),
            "learning_rate": 0.04,
            "num_leaves": leaves,
            "min_data_in_leaf": rows,
            "feature_fraction": columns,
            "lambda_l2": l2,
            "cat_smooth": smoothing,
            "bagging_fraction": 0.8,
            "bagging_freq": 1,
        }
        stop = [lightgbm.early_stopping(50, verbose=False)]
        data = lightgbm.Dataset(X, y)
        curves = lightgbm.cv(settings, data, 3000, folds=inner_folds(y), callbacks=stop)
        curve = next(iter(curves.values()))
        trials.append((curve[-1], len(curve), settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    predicted = lightgbm.train(settings, lightgbm.Dataset(X, y), rounds).predict(frame(test))
    return as_columns(predicted)


def lightgbm_objective(y):
    many = {"objective": "multiclass", "num_class": int(y.max()) + 1}
    return {**(many if y.max() > 1 else {"objective": "binary"}), "verbose": -1, "num_threads": 1}


def as_columns(predicted):
    return predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])
