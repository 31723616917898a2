"""Logistic regression by mini-batch gradient descent.

    p = sigmoid(X w + b)        minimise  mean cross-entropy + penalty / 2 * |w|^2

Usage: python logistic.py X_train Y_train X_test OUT
Each file is a CSV with a header, and an id in its first column. Labels are 0 and 1.
"""

import sys

import numpy as np
import pandas as pd

PENALTIES = [0.1, 0.01, 0.001, 0.0]
FOLDS = 5
EPOCHS = 10
BATCH_SIZE = 128
LEARNING_RATE = 0.5


def normalise(X, X_other):
    """Scale both by the first one's mean and deviation: held-out rows must teach nothing."""
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    deviation[deviation < 1e-9] = 1  # a constant column
    return (X - mean) / deviation, (X_other - mean) / deviation


def probability(X, w, b):
    return 1 / (1 + np.exp(-np.clip(X @ w + b, -30, 30)))  # clipped, so that p is never 0 or 1


def cross_entropy(p, y):
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


def gradient(X, y, w, b, penalty):
    error = probability(X, w, b) - y
    return X.T @ error / len(y) + penalty * w, error.mean()


def train(X, y, penalty, epochs=EPOCHS, show=False):
    """X is (rows, features) and y is (rows,). Returns the weights w and the bias b."""
    rng = np.random.default_rng(0)
    w, b, step = np.zeros(X.shape[1]), 0.0, 0
    for _ in range(epochs):
        order = rng.permutation(len(y))
        for start in range(0, len(y), BATCH_SIZE):
            batch = order[start : start + BATCH_SIZE]
            w_gradient, b_gradient = gradient(X[batch], y[batch], w, b, penalty)
            step += 1
            rate = LEARNING_RATE / np.sqrt(step)  # ever shorter steps, so that the noise settles
            w -= rate * w_gradient
            b -= rate * b_gradient
        if show:
            print(f"step {step:6}  training loss {cross_entropy(probability(X, w, b), y):.4f}")
    return w, b


def cross_validate(X, y):
    """Each penalty's mean loss on rows that it did not train on."""
    fold = np.random.default_rng(0).permutation(len(y)) % FOLDS
    losses = np.zeros(len(PENALTIES))
    for k in range(FOLDS):
        held = fold == k
        X_kept, X_held = normalise(X[~held], X[held])
        for i, penalty in enumerate(PENALTIES):
            w, b = train(X_kept, y[~held], penalty)
            losses[i] += cross_entropy(probability(X_held, w, b), y[held]) / FOLDS
    return losses


def main(x_train, y_train, x_test, out):
    X = pd.read_csv(x_train, index_col=0).to_numpy(float)
    y = pd.read_csv(y_train, index_col=0).to_numpy(float)[:, 0]
    test = pd.read_csv(x_test, index_col=0)
    if len(y) != len(X) or set(y) != {0, 1} or np.isnan(X).any() or test.isna().any(axis=None):
        sys.exit("Every cell needs a number, and every training row a label of 0 or 1.")

    losses = cross_validate(X, y)
    for penalty, loss in zip(PENALTIES, losses, strict=True):
        print(f"penalty {penalty:<6} validation loss {loss:.4f}")
    best = PENALTIES[losses.argmin()]
    print(f"Training on all rows, with the penalty {best}")

    X, X_test = normalise(X, test.to_numpy(float))
    w, b = train(X, y, best, show=True)
    labels = (probability(X_test, w, b) > 0.5).astype(int)
    pd.DataFrame({"id": test.index, "label": labels}).to_csv(out, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
