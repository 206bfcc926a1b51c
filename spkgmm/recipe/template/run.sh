#!/usr/bin/env bash
# Speaker recognition across the languages of your corpus.
#
#   ./run.sh                    synthetic voices; nothing to download
#   ./run.sh --corpus-dir DIR   your corpus, read by local/prepare_custom.sh
#   ./run.sh --help             the options and stages
set -eo pipefail

RECIPE_DIR=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck disable=SC2034  # stages.sh reads it
LANGUAGE_PAIR=mandarin_english # of the synthetic corpus

# shellcheck source=/dev/null
. "$RECIPE_DIR/local/stages.sh"
