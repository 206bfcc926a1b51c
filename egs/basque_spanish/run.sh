#!/usr/bin/env bash
# Speaker recognition across Basque and Spanish.
#
#   ./run.sh                                               synthetic voices; nothing to download
#   ./run.sh --corpus basque_parliament --corpus-dir DIR   your copy of Basque Parliament
#   ./run.sh --help                                        the options and stages
set -eo pipefail

RECIPE_DIR=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck disable=SC2034  # stages.sh reads it
LANGUAGE_PAIR=basque_spanish # of the synthetic corpus

# shellcheck source=/dev/null
. "$RECIPE_DIR/local/stages.sh"
