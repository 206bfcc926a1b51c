#!/usr/bin/env bash
# Basque Parliament: the speakers who use both languages. Unpack audio/*.tar first.
# Usage: local/prepare_basque_parliament.sh CORPUS_DIR MANIFESTS [--nj N] [--skip-bad]
exec "$(dirname -- "$0")/../utils/launch.sh" make-manifests --layout basque_parliament "$@"
