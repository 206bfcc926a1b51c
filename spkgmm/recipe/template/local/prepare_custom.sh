#!/usr/bin/env bash
# Says where your corpus keeps its labels. This is the one script to edit.
# Usage: local/prepare_custom.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
set -eo pipefail
# shellcheck source=/dev/null
. "$(dirname -- "$0")/../path.sh"

# In place of --pattern you can give `--metadata "$1/metadata.csv"`, or `--manifests` for Lhotse's.
# For stereo, add `--channel 0`. See `spkgmm make-manifests --help`.
exec spkgmm make-manifests --pattern '{speaker}/{language}/{session}/{utt}.wav' "$@"
