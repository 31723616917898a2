#!/usr/bin/env bash
# Logistic regression by mini-batch gradient descent.
# Usage: bash hw2_logistic.sh train.csv test_no_label.csv X_train Y_train X_test output.csv
exec bash "$(dirname "${BASH_SOURCE[0]}")/hw2.sh" "$@" --model logistic --solver adagrad
