#!/usr/bin/env bash
# LibriSpeech: read English, in chapters. Downloaded (0.7 GB) unless --corpus-dir is given.
# Usage: local/prepare_librispeech.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
exec "$(dirname -- "$0")/../utils/launch.sh" make-manifests --layout librispeech "$@"
