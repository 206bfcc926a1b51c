#!/usr/bin/env bash
# Speaker recognition across Mandarin and English.
#
#   ./run.sh                                   synthetic voices; nothing to download
#   ./run.sh --corpus dspspeech20              DSPSpeech-20, downloaded
#   ./run.sh --corpus emime --corpus-dir DIR   a copy of EMIME that you have
#   ./run.sh --help                            the options and stages
set -eo pipefail

RECIPE_DIR=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck disable=SC2034  # stages.sh reads it
LANGUAGE_PAIR=mandarin_english # of the synthetic corpus

# shellcheck source=/dev/null
. "$RECIPE_DIR/local/stages.sh"
