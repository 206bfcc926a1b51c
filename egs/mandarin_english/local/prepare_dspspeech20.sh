#!/usr/bin/env bash
# DSPSpeech-20: 34 speakers, 20 isolated words. Downloaded unless --corpus-dir is given.
# Usage: local/prepare_dspspeech20.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
exec "$(dirname -- "$0")/../utils/launch.sh" make-manifests --layout dspspeech20 "$@"
