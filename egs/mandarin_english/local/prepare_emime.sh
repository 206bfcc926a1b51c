#!/usr/bin/env bash
# EMIME: 14 speakers reading sentences. Downloaded (1.4 GB) unless --corpus-dir is given.
# Usage: local/prepare_emime.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
exec "$(dirname -- "$0")/../utils/launch.sh" make-manifests --layout emime "$@"
