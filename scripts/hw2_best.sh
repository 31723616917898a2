#!/usr/bin/env bash
# The default: every model that suits the data, and their blend.
# Usage: bash hw2_best.sh train.csv test_no_label.csv X_train Y_train X_test output.csv
exec bash "$(dirname "${BASH_SOURCE[0]}")/hw2.sh" "$@"
