#!/usr/bin/env bash
exec "$(dirname -- "$0")/launch.sh" utt2spk-to-spk2utt "$@"
