"""The Gaussian generative model: each class has its own mean, and both share one covariance S.

Bayes' rule then gives P(class 1 | x) = sigmoid(w . x + b), in closed form:

    w = inverse(S) (mean1 - mean0)        b = log(rows1 / rows0) - w . (mean1 + mean0) / 2

Usage: python generative.py X_train Y_train X_test OUT
Each file is a CSV with a header, and an id in its first column. Labels are 0 and 1.
"""

import sys

import numpy as np
import pandas as pd


def normalise(X, X_other):
    """Scale both by the first one's mean and deviation: test rows must teach nothing."""
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    deviation[deviation < 1e-9] = 1  # a constant column
    return (X - mean) / deviation, (X_other - mean) / deviation


def train(X, y):
    """X is (rows, features) and y is (rows,). Returns the weights w and the bias b."""
    X0, X1 = X[y == 0], X[y == 1]
    mean0, mean1 = X0.mean(axis=0), X1.mean(axis=0)

    # The pooled covariance measures each row from its own class's mean.
    centred = np.vstack([X0 - mean0, X1 - mean1])
    covariance = centred.T @ centred / len(X)

    # A category's indicators sum to 1, so the covariance has no true inverse. The pseudo-inverse
    # leaves out the directions in which nothing varies.
    w = np.linalg.pinv(covariance, 1e-10) @ (mean1 - mean0)
    b = np.log(len(X1) / len(X0)) - w @ (mean1 + mean0) / 2
    return w, b


def predict(X, w, b):
    """The sigmoid passes 1/2 where its argument passes 0."""
    return (X @ w + b > 0).astype(int)


def main(x_train, y_train, x_test, out):
    X = pd.read_csv(x_train, index_col=0).to_numpy(float)
    y = pd.read_csv(y_train, index_col=0).to_numpy(float)[:, 0]
    test = pd.read_csv(x_test, index_col=0)
    if len(y) != len(X) or set(y) != {0, 1} or np.isnan(X).any() or test.isna().any(axis=None):
        sys.exit("Every cell needs a number, and every training row a label of 0 or 1.")

    X, X_test = normalise(X, test.to_numpy(float))
    w, b = train(X, y)
    print(f"training accuracy {np.mean(predict(X, w, b) == y):.4f}")
    pd.DataFrame({"id": test.index, "label": predict(X_test, w, b)}).to_csv(out, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
