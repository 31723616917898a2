"""Five folds by twelve penalties in glum: sparse, warm-started, scaled by fold.

`python -m scripts.bench.logistic_peers FOLDER ENTRY` is glum's whole job, from files to entry.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from .timing import side_by_side

PENALTIES = np.geomspace(0.1, 1e-5, 12)


def scaled(X):
    """Z-scored but for the centring, which an unpenalised intercept makes needless."""
    deviation = np.sqrt(np.maximum((X**2).mean(axis=0) - X.mean(axis=0) ** 2, 0))
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-9)
    return (X @ sparse.diags_array(scale), scale)


def glum_path(X, y, penalties=PENALTIES, tolerance=1e-4):
    """Returns (weights, intercept) for each penalty."""
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial",
        l1_ratio=0,
        alpha=list(penalties),
        alpha_search=True,
        gradient_tol=tolerance,
    ).fit(sparse.csc_matrix(X), y)
    return list(zip(model.coef_path_, model.intercept_path_, strict=True))


def cross_validate(X, y, folds):
    """Each fold's path, and the out-of-fold log loss at each penalty."""

    def fold(rows):
        kept, held = rows
        X_kept, scale = scaled(X[kept])
        path, X_held = glum_path(X_kept, y[kept]), X[held]
        scores = [X_held @ (weights * scale) + intercept for weights, intercept in path]
        return path, [mean_loss(one, y[held]) for one in scores]

    paths, losses = zip(*side_by_side(fold, folds), strict=True)
    return paths, np.mean(losses, axis=0)


def mean_loss(scores, y):
    return np.mean(np.logaddexp(0, scores) - y * scores)


def read_processed(folder):
    X, X_test = (pd.read_csv(folder / name, index_col=0) for name in ("X_train", "X_test"))
    y = pd.read_csv(folder / "Y_train")["label"].to_numpy()
    return sparse.csr_array(X.to_numpy(float)), y, X_test


def whole_job(folder, entry):
    from sklearn.model_selection import StratifiedKFold

    X, y, X_test = read_processed(folder)
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y))
    best = PENALTIES[cross_validate(X, y, folds)[1].argmin()]
    X_all, scale = scaled(X)
    ((weights, intercept),) = glum_path(X_all, y, [best])
    (X_test @ (weights * scale) + intercept > 0).astype(int).rename("label").to_csv(entry)


if __name__ == "__main__":
    whole_job(Path(sys.argv[1]), sys.argv[2])
