#!/usr/bin/env bash
# Builds .venv with the tested versions, and installs espeak-ng. Quick when both are in place.
# Usage: utils/setup.sh [--dev]     --dev adds what the tests and linters need
set -euo pipefail

root=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
venv=$root/.venv

case ${1-} in
  "") extra= ;;
  --dev) extra="[dev]" ;;
  *) sed -n '2,3s/^# //p' "$0" >&2 && exit 2 ;;
esac

say() { echo "setup: $*" >&2; }

install_espeak() {
  local install="apt-get update -qq && apt-get install -y -qq espeak-ng"
  if ! command -v apt-get >/dev/null; then
    say "the synthetic corpora need espeak-ng; install it with your system's package manager"
  elif [[ $(id -u) == 0 ]] || sudo -n true 2>/dev/null; then
    say "installing Debian's espeak-ng, which speaks the synthetic corpora"
    local shell=(sh -c "export DEBIAN_FRONTEND=noninteractive; $install")
    [[ $(id -u) == 0 ]] || shell=(sudo "${shell[@]}")
    "${shell[@]}" >/dev/null || say "that failed; only the synthetic corpora need it"
  else
    say "the synthetic corpora need espeak-ng; run: sudo apt-get install espeak-ng"
  fi
}

build_venv() {
  local python=${PYTHON:-python3}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    say "spkgmm needs Python 3.11 or later; name one, as in PYTHON=python3.11 $0"
    exit 1
  fi
  say "installing spkgmm$extra into $venv, at the versions in constraints.txt"
  # A venv that was moved, or left half made, cannot be repaired in place.
  if ! grep -qsF -- "$venv" "$venv/bin/pip"; then
    if [[ ! -f $venv/.made-by-spkgmm && -n $(ls -A "$venv" 2>/dev/null) ]]; then
      say "$venv has no working pip, and may not be ours to replace; move it away and run again"
      exit 1
    fi
    mkdir -p "$venv" && touch "$venv/.made-by-spkgmm"
    find "$venv/" -mindepth 1 ! -name .made-by-spkgmm -delete
    "$python" -m venv "$venv"
  fi
  (cd "$root" && "$venv/bin/python" -m pip install --quiet -c constraints.txt -e ".$extra") >&2
  "$venv/bin/python" -m compileall -q "$root/spkgmm"
  "$venv/bin/python" -m spkgmm.steps.warm_up
}

command -v espeak-ng >/dev/null || install_espeak

wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
if ! grep -qsF -- "$wanted $extra" "$venv/.installed"; then
  build_venv
  echo "$wanted $extra" >"$venv/.installed"
fi
