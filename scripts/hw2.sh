#!/usr/bin/env bash
# What the three course scripts share: hw2.sh TRAIN TEST X_TRAIN Y_TRAIN X_TEST OUTPUT [OPTION]...
set -euo pipefail

if [ "$#" -lt 6 ] || [[ "$5" == --* || "$6" == --* ]]; then
  echo "Give six paths: train.csv test_no_label.csv X_train Y_train X_test output.csv" >&2
  exit 2
fi
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
make -s -C "$root" env >&2

# The processed files say everything that the raw ones do, and also which columns are categories.
exec "$root/.venv/bin/foldwise" submit --labels "$4" --test "$5" --entry "$6" \
  --metric accuracy --seed 0 --out "${FOLDWISE_OUT:-$root/submission}" "${@:7}" -- "$3"
