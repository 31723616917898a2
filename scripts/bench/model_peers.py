"""Each model's peers, from a fold's typed rows to predictions, with their usual preprocessing."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from .peers import one_hot

# Short paths, to keep the peers' time in bounds.
PENALTIES = tuple(np.geomspace(1, 1e-4, 6))
SHRINKAGES = (0.5, 0.1, 0.01)
COSTS = (0.001, 0.01, 0.1)
EPOCHS = (1, 2, 4, 8)


def z_scores(kept, held):
    X, X_held = one_hot(kept, held)
    if not kept.codes.shape[1]:
        return X, X_held
    scaler = StandardScaler(with_mean=False).fit(X)
    return scaler.transform(X), scaler.transform(X_held)


def logistic(kept, y, held, solver):
    X, X_held = z_scores(kept, held)
    model = LogisticRegression(solver=solver, warm_start=True, tol=1e-5, max_iter=500)
    costs = [1 / (penalty * len(y)) for penalty in PENALTIES]
    return [model.set_params(C=cost).fit(X, y).predict_proba(X_held) for cost in costs]


def ridge(kept, y, held):
    X, X_held = z_scores(kept, held)
    return [Ridge(penalty * len(y)).fit(X, y).predict(X_held)[:, None] for penalty in PENALTIES]


def generative(kept, y, held):
    X, X_held = (M.toarray() if sparse.issparse(M) else M for M in z_scores(kept, held))
    models = (LinearDiscriminantAnalysis("lsqr", shrinkage) for shrinkage in SHRINKAGES)
    return [model.fit(X, y).predict_proba(X_held) for model in models]


def svm(kept, y, held, tol=1e-4):
    X, X_held = one_hot(kept, held)
    X, X_rest, y, y_rest = train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)
    machines = (FrozenEstimator(LinearSVC(C=C, tol=tol).fit(X, y)) for C in COSTS)
    calibrated = (CalibratedClassifierCV(one).fit(X_rest, y_rest) for one in machines)
    return [model.predict_proba(X_held) for model in calibrated]


def mlp(kept, y, held, epochs=None):
    X, X_held = (M.astype(np.float32) for M in one_hot(kept, held))
    settings = {"max_iter": epochs} if epochs else {"early_stopping": True, "n_iter_no_change": 4}
    model = MLPClassifier(
        (256, 128) if y.max() > 7 else (128, 64),
        batch_size=int(np.clip(len(y) // 30, 32, 512)),
        learning_rate_init=0.003,
        random_state=0,
        **settings,
    )
    return [model.fit(X, y).predict_proba(X_held)]


# Each model's first peer has its usual settings.
PEERS = {
    "logistic": {
        f"LogisticRegression, {name}": partial(logistic, solver=name)
        for name in ("lbfgs", "newton-cg")
    },
    "linear": {"Ridge": ridge},
    "generative": {"LinearDiscriminantAnalysis": generative},
    "svm": {"LinearSVC": svm}
    | {f"LinearSVC, tol {tol}": partial(svm, tol=tol) for tol in (0.01, 0.1)},
    "mlp": {"MLPClassifier": mlp}
    | {f"MLPClassifier, epochs {count}": partial(mlp, epochs=count) for count in EPOCHS},
}
