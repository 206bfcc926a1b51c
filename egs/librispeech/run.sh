#!/usr/bin/env bash
# Speaker recognition across sessions, on LibriSpeech. A chapter is a session.
#
#   ./run.sh                    downloads dev-clean and test-clean (0.7 GB)
#   ./run.sh --corpus-dir DIR   every subset under DIR
#   ./run.sh --help             the options and stages
set -eo pipefail

RECIPE_DIR=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# shellcheck source=/dev/null
. "$RECIPE_DIR/local/stages.sh"
