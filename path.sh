# shellcheck shell=bash
# Source this to put the checkout's spkgmm on PATH.
SPKGMM_ROOT=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]:-$0}")")
export PATH="$SPKGMM_ROOT/.venv/bin:$PATH"
