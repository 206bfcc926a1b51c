# shellcheck shell=bash
# Puts the spkgmm that made this recipe on the PATH. Edit this line if it moves.
export PATH=@SCRIPTS@:$PATH
