#!/usr/bin/env bash
# Runs the spkgmm that path.sh names, so that steps/ and utils/ need no activated environment.

paths=$(dirname -- "$0")/../path.sh
# shellcheck source=/dev/null
if [[ -f $paths ]]; then . "$paths"; fi
if ! command -v spkgmm >/dev/null; then
  echo "$0: spkgmm is not installed; run utils/setup.sh in its checkout, or correct path.sh" >&2
  exit 127
fi
exec spkgmm "$@"
