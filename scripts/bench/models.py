"""Each model on each shape of input, beside its fastest peer: features, path and prediction for
one fold, on one core.
"""

import warnings
from functools import partial

import lightgbm
import numpy as np
import xgboost
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from foldwise.features.rich import fit_rich
from foldwise.validation.crossval import LOG_LOSS, train
from foldwise.validation.folds import holdout_rows
from foldwise.validation.recipes import line_up, tree_settings

from . import generated, peers
from .contests import CENSUS, load
from .quality import study_of
from .timing import race, timed

MAX_DENSE = 1e8


def logistic(solver, kept, y, held, penalties):
    X, X_held = peers.one_hot(kept, held)
    scaler = StandardScaler(with_mean=False).fit(X)
    X, X_held = scaler.transform(X), scaler.transform(X_held)
    model = LogisticRegression(solver=solver, warm_start=True, tol=1e-5, max_iter=500)
    return [model.set_params(C=1 / (p * len(y))).fit(X, y).predict_proba(X_held) for p in penalties]


def generative(kept, y, held, shrinkages):
    X, X_held = (M.toarray() if sparse.issparse(M) else M for M in peers.one_hot(kept, held))
    models = (LinearDiscriminantAnalysis("lsqr", shrinkage) for shrinkage in shrinkages)
    return [model.fit(X, y).predict_proba(X_held) for model in models]


def svm(kept, y, held, costs):
    (X, X_held), (inner, rest) = peers.one_hot(kept, held), holdout_rows(y, 0.25, 0)
    machines = (FrozenEstimator(LinearSVC(C=cost).fit(X[inner], y[inner])) for cost in costs)
    return [
        CalibratedClassifierCV(one).fit(X[rest], y[rest]).predict_proba(X_held) for one in machines
    ]


def mlp(kept, y, held, _):
    X, X_held = (M.astype(np.float32) for M in peers.one_hot(kept, held))
    settings = {"batch_size": int(np.clip(len(y) // 30, 32, 512)), "learning_rate_init": 0.003}
    layers = (256, 128) if y.max() > 7 else (128, 64)
    model = MLPClassifier(
        layers, early_stopping=True, n_iter_no_change=4, random_state=0, **settings
    )
    return [model.fit(X, y).predict_proba(X_held)]


def boosted(library, kept, y, held, _):
    """With our learning rate, share of columns and bins, stopping on a tenth of the rows."""
    X, (inner, rest) = peers.frame(kept), holdout_rows(y, 0.1, 0)
    ours = tree_settings(len(y), X.shape[1], y.max() + 1)
    settings = {
        "learning_rate": ours["learning_rate"],
        "colsample_bytree": ours["column_share"],
        "max_bin": ours["max_bins"],
        "n_estimators": ours["rounds"],
        "early_stopping_rounds": 30,
        "max_depth": 6,
        "reg_lambda": 5,
        "n_jobs": 1,
    }
    if library is lightgbm:
        model, quiet = lightgbm.LGBMClassifier(verbose=-1, cat_smooth=50, **settings), {}
    else:
        model, quiet = (
            xgboost.XGBClassifier(enable_categorical=True, **settings),
            {"verbose": False},
        )
    model.fit(X.iloc[inner], y[inner], eval_set=[(X.iloc[rest], y[rest])], **quiet)
    return [model.predict_proba(peers.frame(held))]


PEERS = {
    "logistic": {name: partial(logistic, name) for name in ("newton-cg", "lbfgs")},
    "generative": {"LinearDiscriminantAnalysis": generative},
    "svm": {"LinearSVC": svm},
    "mlp": {"MLPClassifier": mlp},
    "trees": {"LightGBM": partial(boosted, lightgbm), "XGBoost": partial(boosted, xgboost)},
}
# Short paths, to keep the peers' time in bounds.
PATHS = {
    "penalty": tuple(np.geomspace(1, 1e-4, 6)),
    "shrinkage": (0.5, 0.1, 0.01),
    "cost": (0.001, 0.01, 0.1),
}


def rows():
    warnings.simplefilter("ignore")
    for name in ["census", *generated.SHAPES]:
        contest = load(CENSUS if name == "census" else generated.frame(name))
        with threadpool_limits(1):
            for model in PEERS:
                yield _model(name, contest, model)
            yield _features(name, contest)


def _model(name, contest, model):
    features = "plain" if model in ("logistic", "generative") else "rich"
    study = study_of(contest.train, contest.y, model=(model,), features=features, **PATHS)
    (recipe,), split = line_up(study.table, study.settings), study.splits[0]
    kept, held = study.table.take(split.training), study.table.take(split.validation)

    def loss(predictions):
        return min(LOG_LOSS(study.y[split.validation], one) for one in predictions)

    def fit():
        study.pilots.clear()
        return train(study, recipe, split)

    ours, trained = timed(fit, budget=6 if model == "trees" else 1)
    note = f"log loss: ours {loss(trained.predictions):.4f}"
    if model == "generative" and len(kept) * sum(map(len, kept.columns.levels)) > MAX_DENSE:
        return race(f"{name}, {model}", ours, "", None, f"{note}; too large for the peer")
    results = {
        peer: timed(partial(run, kept, study.y[split.training], held, recipe.values), budget=1)
        for peer, run in PEERS[model].items()
    }
    peer, (seconds, predictions) = min(results.items(), key=lambda item: item[1][0])
    return race(
        f"{name}, {model}", ours, peer, seconds, f"{note}, the peer's {loss(predictions):.4f}"
    )


def _features(name, contest):
    table = contest.train

    def splines():
        knots = min(16, 400 // table.numbers.shape[1])
        basis = SplineTransformer(knots + 1, 1, knots="quantile", sparse_output=True)
        return peers.one_hot(table, table.take(slice(1))), knots and basis.fit_transform(
            table.numbers
        )

    ours, _ = timed(lambda: fit_rich(table, contest.y).transform(table), budget=1)
    return race(
        f"{name}, rich features", ours, "SplineTransformer + OneHotEncoder", timed(splines, 1)[0]
    )
