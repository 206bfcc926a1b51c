#!/usr/bin/env bash
# SpiCE: 34 speakers interviewed in each language, with TextGrids.
# Usage: local/prepare_spice.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
exec "$(dirname -- "$0")/../utils/launch.sh" make-manifests --layout spice "$@"
