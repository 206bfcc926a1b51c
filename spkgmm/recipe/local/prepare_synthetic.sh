#!/usr/bin/env bash
# Manifests for one part, all/ or background/, of a corpus that espeak-ng spoke.
# Usage: local/prepare_synthetic.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
exec "$(dirname -- "$0")/../utils/launch.sh" make-manifests --layout synthetic "$@"
