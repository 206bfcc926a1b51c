#!/usr/bin/env bash
# Sets up what is missing, then runs the tests. Arguments go to pytest, as in -m "not slow".
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
utils/setup.sh --dev
# shellcheck source=/dev/null
. ./path.sh
exec pytest -n auto --dist worksteal "$@"
