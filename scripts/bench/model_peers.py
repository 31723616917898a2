"""Each model's peers, from a fold's typed rows to predictions, with their usual preprocessing."""

from functools import partial
from itertools import product

import lightgbm
import numpy as np
import xgboost
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from foldwise.training.folds import holdout_rows
from foldwise.training.recipes import tree_settings

from . import peers

# Short paths, to keep the peers' time in bounds.
PATHS = {
    "penalty": tuple(np.geomspace(1, 1e-4, 6)),
    "shrinkage": (0.5, 0.1, 0.01),
    "cost": (0.001, 0.01, 0.1),
}
EPOCHS = (1, 2, 4, 8)
HASTE = (2, 4)  # multiples of the trees' learning rate


def z_scores(kept, held):
    X, X_held = peers.one_hot(kept, held)
    if not kept.codes.shape[1]:
        return X, X_held
    scaler = StandardScaler(with_mean=False).fit(X)
    return scaler.transform(X), scaler.transform(X_held)


def logistic(kept, y, held, solver):
    X, X_held = z_scores(kept, held)
    model = LogisticRegression(solver=solver, warm_start=True, tol=1e-5, max_iter=500)
    costs = [1 / (penalty * len(y)) for penalty in PATHS["penalty"]]
    return [model.set_params(C=cost).fit(X, y).predict_proba(X_held) for cost in costs]


def generative(kept, y, held):
    X, X_held = (M.toarray() if sparse.issparse(M) else M for M in z_scores(kept, held))
    models = (LinearDiscriminantAnalysis("lsqr", shrinkage) for shrinkage in PATHS["shrinkage"])
    return [model.fit(X, y).predict_proba(X_held) for model in models]


def svm(kept, y, held, tol=1e-4):
    (X, X_held), (inner, rest) = peers.one_hot(kept, held), holdout_rows(y, 0.25, 0)
    training, calibrating = (X[inner], y[inner]), (X[rest], y[rest])
    machines = (FrozenEstimator(LinearSVC(C=C, tol=tol).fit(*training)) for C in PATHS["cost"])
    return [CalibratedClassifierCV(one).fit(*calibrating).predict_proba(X_held) for one in machines]


def mlp(kept, y, held, epochs=None):
    X, X_held = (M.astype(np.float32) for M in peers.one_hot(kept, held))
    settings = {"max_iter": epochs} if epochs else {"early_stopping": True, "n_iter_no_change": 4}
    model = MLPClassifier(
        (256, 128) if y.max() > 7 else (128, 64),
        batch_size=int(np.clip(len(y) // 30, 32, 512)),
        learning_rate_init=0.003,
        random_state=0,
        **settings,
    )
    return [model.fit(X, y).predict_proba(X_held)]


def booster_settings(rows, columns, classes, haste=1):
    """Our learning rate, share of columns and bins, under the names that both libraries take."""
    ours = tree_settings(rows, columns, classes)
    return {
        "learning_rate": ours["learning_rate"] * haste,
        "colsample_bytree": ours["column_share"],
        "max_bin": ours["max_bins"],
        "n_estimators": ours["rounds"],
        "early_stopping_rounds": 30 // haste,
        "max_depth": 6,
        "reg_lambda": 5,
        "n_jobs": 1,
    }


def boosted(library, kept, y, held, haste=1):
    """It stops on a tenth of the rows."""
    X, (inner, rest) = peers.frame(kept), holdout_rows(y, 0.1, 0)
    settings = booster_settings(*X.shape, y.max() + 1, haste)
    if library is lightgbm:
        model, quiet = lightgbm.LGBMClassifier(verbose=-1, cat_smooth=50, **settings), {}
    else:
        model = xgboost.XGBClassifier(enable_categorical=True, **settings)
        quiet = {"verbose": False}
    model.fit(X.iloc[inner], y[inner], eval_set=[(X.iloc[rest], y[rest])], **quiet)
    return [model.predict_proba(peers.frame(held))]


_LIBRARIES = {"LightGBM": lightgbm, "XGBoost": xgboost}
PEERS = {
    "logistic": {name: partial(logistic, solver=name) for name in ("newton-cg", "lbfgs")},
    "generative": {"LinearDiscriminantAnalysis": generative},
    "svm": {"LinearSVC": svm}
    | {f"LinearSVC, tol {tol}": partial(svm, tol=tol) for tol in (0.01, 0.1)},
    "mlp": {"MLPClassifier": mlp}
    | {f"MLPClassifier, epochs {count}": partial(mlp, epochs=count) for count in EPOCHS},
    "trees": {
        name + f", rate x{haste}" * (haste > 1): partial(boosted, _LIBRARIES[name], haste=haste)
        for name, haste in product(_LIBRARIES, (1, *HASTE))
    },
}
