#!/usr/bin/env bash
# The Gaussian generative model.
# Usage: bash hw2_generative.sh train.csv test_no_label.csv X_train Y_train X_test output.csv
exec bash "$(dirname "${BASH_SOURCE[0]}")/hw2.sh" "$@" --model generative
