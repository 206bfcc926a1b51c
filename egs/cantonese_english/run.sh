#!/usr/bin/env bash
# Speaker recognition across Cantonese and English.
#
#   ./run.sh                                   synthetic voices; nothing to download
#   ./run.sh --corpus spice --corpus-dir DIR   your copy of SpiCE
#   ./run.sh --help                            the options and stages
set -eo pipefail

RECIPE_DIR=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck disable=SC2034  # stages.sh reads it
LANGUAGE_PAIR=cantonese_english # of the synthetic corpus

# shellcheck source=/dev/null
. "$RECIPE_DIR/local/stages.sh"
